#pragma once

#include <array>
#include <optional>
#include <string>

#include "perfmodels/model.hpp"

namespace inlay::host_blas {

/// The library and the kernel that it picked.
std::string description();

/// The value of OPENBLAS_CORETYPE that this processor needs, if OpenBLAS picked a generic kernel.
std::optional<std::string> better_kernel();

/// What a call from this thread would use. Empty for a library that does not say.
std::optional<int> threads();
/// For the whole process.
void set_threads(int count);

/// Looks for OpenMP runtimes and MKL among the loaded libraries, while no task is under way.
void find_thread_controls();

/// Keeps BLAS on the calling thread, for the libraries in which each thread has its own count.
class OneThreadHere {
public:
    static constexpr std::size_t most_libraries = 8;

    OneThreadHere();
    OneThreadHere(const OneThreadHere&) = delete;
    OneThreadHere& operator=(const OneThreadHere&) = delete;
    ~OneThreadHere();

private:
    std::array<int, most_libraries> counts_{};
};

/// The same for an OpenBLAS that has one count for the whole process.
class OneThreadEverywhere {
public:
    OneThreadEverywhere();
    OneThreadEverywhere(const OneThreadEverywhere&) = delete;
    OneThreadEverywhere& operator=(const OneThreadEverywhere&) = delete;
    ~OneThreadEverywhere();

private:
    int count_ = 0;
};

/// Ends OpenBLAS's own threads, as it does itself before a fork. Setting their count restarts them.
void stop_threads();
/// How many buffers they will take when they start again.
int buffers_for_restart();

/// The address space that each thread inside BLAS needs.
std::size_t buffer_bytes();
/// Has BLAS map it now, for this many threads at once.
void reserve_buffers(int count);

/// Times a small DGEMM on the calling thread; a few milliseconds.
DeviceRates measure_core();

}  // namespace inlay::host_blas
