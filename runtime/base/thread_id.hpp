#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace inlay {

/// gettid, which glibc has only from 2.30 on, and so not on Rocky 8.
inline pid_t thread_id() {
    return pid_t(syscall(SYS_gettid));
}

}  // namespace inlay
