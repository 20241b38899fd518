#include "interfaces/drop_in/scalapack/application_mpi.hpp"

#include <mpi.h>

#include <cstdio>
#include <cstdlib>

#include "interfaces/drop_in/common/next_library.hpp"
#include "interfaces/drop_in/common/settings.hpp"

namespace inlay::drop_in::scalapack {
namespace {

/// StarPU-MPI's thread polls, and must give way to a worker on its core.
[[gnu::constructor]] void prepare_mpi() {
    if (may_tile()) setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
}

/// Null unless that MPI is loaded.
void* in_inlays_mpi(const char* symbol) {
    for (const char* library : {INLAY_MPI_LIBRARIES}) {
        if (void* found = find_in_loaded(library, symbol)) return found;
    }
    return nullptr;
}

/// The answer of a function that takes no handle, or 0.
int ask_inlays_mpi(const char* symbol) {
    int answer = 0;
    if (auto* const ask = reinterpret_cast<int (*)(int*)>(in_inlays_mpi(symbol))) ask(&answer);
    return answer;
}

void tell_of_other_mpi() {
    static std::atomic_flag told;
    if (told.test_and_set()) return;
    std::fputs(
        "inlay: the program has another MPI than Inlay was built on, so calls go to ScaLAPACK\n",
        stderr);
}

/// Whether to start MPI with MPI_THREAD_MULTIPLE, whatever `caller` asks for.
bool raises_level(const void* caller) {
    const void* const in_use = find_loaded("PMPI_Query_thread", caller);
    if (in_use == nullptr || in_use != in_inlays_mpi("PMPI_Query_thread")) {
        tell_of_other_mpi();
        return false;
    }
    return may_tile() && std::getenv("OMPI_MPI_THREAD_LEVEL") == nullptr;
}

int init_thread(const char* symbol, const void* caller, int* argc, char*** argv, int required,
                int* provided) {
    auto* const next = reinterpret_cast<decltype(&MPI_Init_thread)>(find_next(symbol, caller));
    if (!raises_level(caller)) return next(argc, argv, required, provided);
    const int status = next(argc, argv, MPI_THREAD_MULTIPLE, provided);
    // Some programs stop unless they get the very level that they asked for.
    if (status == MPI_SUCCESS) *provided = std::min(*provided, required);
    return status;
}

int init(const char* symbol, const char* with_level, const void* caller, int* argc, char*** argv) {
    if (!raises_level(caller))
        return reinterpret_cast<decltype(&MPI_Init)>(find_next(symbol, caller))(argc, argv);
    int provided = 0;
    return init_thread(with_level, caller, argc, argv, MPI_THREAD_SINGLE, &provided);
}

}  // namespace

bool mpi_is_inlays() {
    static const bool is_inlays = ask_inlays_mpi("PMPI_Initialized") != 0;
    if (!is_inlays) tell_of_other_mpi();
    return is_inlays;
}

bool mpi_allows_threads() {
    static const bool allows = ask_inlays_mpi("PMPI_Query_thread") == MPI_THREAD_MULTIPLE;
    static std::atomic_flag told;
    if (!allows && !told.test_and_set()) {
        std::fputs("inlay: MPI was started without MPI_THREAD_MULTIPLE, so calls go to ScaLAPACK\n",
                   stderr);
    }
    return allows;
}

}  // namespace inlay::drop_in::scalapack

// Open MPI's Fortran bindings call the names with a P, as profilers do.
#define EXPORT(name)                                                                           \
    extern "C" [[gnu::visibility("default")]] int name(int* argc, char*** argv) {              \
        return inlay::drop_in::scalapack::init(#name, #name "_thread",                         \
                                               __builtin_return_address(0), argc, argv);       \
    }                                                                                          \
    extern "C" [[gnu::visibility("default")]] int name##_thread(int* argc, char*** argv,       \
                                                                int required, int* provided) { \
        return inlay::drop_in::scalapack::init_thread(                                         \
            #name "_thread", __builtin_return_address(0), argc, argv, required, provided);     \
    }
EXPORT(MPI_Init)
EXPORT(PMPI_Init)
#undef EXPORT
