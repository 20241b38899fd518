#pragma once
// The application's MPI may be another than Inlay's. So this library links none, which would take
// the place of the application's, and uses none of MPI's handles.

namespace inlay::drop_in::scalapack {

/// Whether the application has started the MPI that Inlay was built on. It says so once if not.
bool mpi_is_inlays();
/// Whether that runs with MPI_THREAD_MULTIPLE. It says so once if not.
bool mpi_allows_threads();

}  // namespace inlay::drop_in::scalapack
