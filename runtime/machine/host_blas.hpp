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

/// BLIS's count of threads, and then those of its five loops.
using BlisCounts = std::array<int, 6>;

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
    std::array<int, most_libraries> levels_{};
    std::optional<BlisCounts> of_blis_;
};

/// The same for an OpenBLAS or a BLIS that has one count for the whole process.
class OneThreadEverywhere {
public:
    /// Beside the workers, OpenBLAS's own threads are ended if they hold too many of its buffers.
    explicit OneThreadEverywhere(bool beside_workers = true);
    OneThreadEverywhere(const OneThreadEverywhere&) = delete;
    OneThreadEverywhere& operator=(const OneThreadEverywhere&) = delete;
    ~OneThreadEverywhere();
};

/// Ends OpenBLAS's own threads, as it does itself before a fork. Setting their count restarts them.
void stop_threads();
/// How many buffers they will take when they start again.
int buffers_for_restart();

/// How many of these threads may be inside BLAS at once. OpenBLAS has a fixed table of buffers, and
/// its own threads keep up to half. Where the process is Inlay's, they are ended during calls.
int admit_callers(int wanted, bool owns_process);
/// The address space that each thread inside BLAS needs.
std::size_t buffer_bytes();
/// Has BLAS map it now, for this many threads at once, and for a restart of its own.
void reserve_buffers(int count);

/// Times a small DGEMM on the calling thread; a few milliseconds.
DeviceRates measure_core();

}  // namespace inlay::host_blas
