#include "tests/support/spies.hpp"

#include <dlfcn.h>
#include <starpu_mpi.h>

#include <random>
#include <thread>

namespace {

namespace spies = inlay::test::spies;

template <class Function>
Function* original(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" int starpu_task_submit(starpu_task* task) {
    static const auto submit = original<decltype(starpu_task_submit)>("starpu_task_submit");
    thread_local std::minstd_rand chance;
    ++spies::tasks;
    if (spies::hesitant && chance() % 8 == 0)
        std::this_thread::sleep_for(std::chrono::microseconds(50));
    return submit(task);
}

extern "C" int starpu_mpi_issend_detached_prio(starpu_data_handle_t data_handle, int dest,
                                               starpu_mpi_tag_t data_tag, int prio, MPI_Comm comm,
                                               void (*callback)(void*), void* arg) {
    static const auto send =
        original<decltype(starpu_mpi_issend_detached_prio)>("starpu_mpi_issend_detached_prio");
    ++spies::messages_sent;
    if (data_tag > spies::largest_tag) spies::largest_tag = data_tag;
    return send(data_handle, dest, data_tag, prio, comm, callback, arg);
}

#define OVERLAPS "_ZNK5inlay6detail12AddressRange8overlapsERKS1_"
bool counted_overlaps(const void* range, const void* other) asm(OVERLAPS);
bool counted_overlaps(const void* range, const void* other) {
    static const auto overlaps = original<decltype(counted_overlaps)>(OVERLAPS);
    ++spies::comparisons;
    return overlaps(range, other);
}

#define SERVES "_ZNK5inlay6detail12Registration6servesERKNS0_8ArgumentERKNS0_6TilingE"
bool counted_serves(const void* known, const void* argument, const void* tiling) asm(SERVES);
bool counted_serves(const void* known, const void* argument, const void* tiling) {
    static const auto serves = original<decltype(counted_serves)>(SERVES);
    ++spies::comparisons;
    return serves(known, argument, tiling);
}
