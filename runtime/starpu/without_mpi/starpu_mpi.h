#pragma once
// The same for StarPU-MPI. See mpi.h.

#include <mpi.h>
#include <starpu.h>

#include <cstdint>

inline constexpr auto starpu_mpi_init_comm = MPI_Init_thread;
inline constexpr auto starpu_mpi_shutdown_comm = MPI_Finalize;

inline int starpu_mpi_irecv_detached_prio(starpu_data_handle_t /*data*/, int /*partner*/,
                                          std::int64_t /*tag*/, int /*priority*/,
                                          MPI_Comm /*ranks*/, void (* /*done*/)(void*),
                                          void* /*context*/) {
    return MPI_Irecv();
}
inline constexpr auto starpu_mpi_issend_detached_prio = starpu_mpi_irecv_detached_prio;
