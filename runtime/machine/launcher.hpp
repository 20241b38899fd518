#pragma once
// What those who started this process, or bound its threads, say of it.

#include <filesystem>
#include <vector>

namespace inlay {

/// Whether Open MPI bound this rank, which has this many cores, only by its own default. MPI must
/// have been started.
bool bound_by_launcher_default(int cores);

/// For each OpenMP runtime that is loaded, the hardware threads of each of its places, in order.
std::vector<std::vector<std::vector<int>>> open_mp_places();

/// The processes that a launcher has started on this node, whether or not they use MPI.
struct Siblings {
    int place = 0;  ///< This process's, among them.
    int count = 1;
    /// They all see the GPUs that the launcher sees. Otherwise each may have been given its own.
    bool see_launchers_gpus = true;
    int gpus_of_job = 0;  ///< On this node, if the launcher says so.
};
/// `root` is where /proc is found.
Siblings launched_siblings(const std::filesystem::path& root = "/");

}  // namespace inlay
