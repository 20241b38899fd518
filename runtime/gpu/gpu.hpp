#pragma once

// With peer_memory.hpp, all that the runtime asks of a GPU vendor. gpu_none.cpp stands in for CUDA.

#include <memory>
#include <string>
#include <vector>

#include "perfmodels/model.hpp"
#include "runtime/base/memory_pool.hpp"

namespace inlay {
/// In place of a GPU's number among a rank's: the host.
constexpr int no_gpu = -1;
}  // namespace inlay

namespace inlay::gpu {

#ifdef INLAY_WITH_CUDA
constexpr bool built_in = true;
#else
constexpr bool built_in = false;
#endif

struct Device {
    int id = 0;  ///< The vendor's ordinal in this process.
    std::string uuid;
    std::string name;
    std::string pci_address;
    DeviceRates rates;
    bool is_hopper = false;  ///< Its compute capability is 9.0.
};

struct Inventory {
    std::vector<Device> devices;
    std::string problem;  ///< Why there are none, or why some are left out.
    int counted = 0;      ///< By CUDA, and so by StarPU, even where they cannot be used.
};

/// Lists up to `most` devices, which is StarPU's limit, without making a context on any.
Inventory inventory(int most = 64);
/// Opens the device and returns its free memory. Throws where Inlay cannot use it.
std::size_t open(const Device& device);
std::string library_versions();
/// The rates, with GEMM's in each precision as timed on the device. It takes under a second.
DeviceRates measure(const Device& device, DeviceRates rates);
/// In bytes a second.
struct CopyRates {
    double memory = 0;  ///< Read and written within the device.
    double bus = 0;     ///< To or from pinned host memory, whichever is slower.
};
/// It takes about a second and a half.
CopyRates measure_copies(const Device& device);
/// For a thread that may drive an MPI's transfers from GPU memory.
void make_current(const Device& device);

MemoryPool::Source memory_source(const Device& device);
/// Host memory that kernels reach at the same address.
MemoryPool::Source mapped_memory_source(const Device& device);
/// Page-locks host memory if the system allows; transfers work either way.
bool pin(void* data, std::size_t bytes);
void unpin(void* data);

struct Address {
    enum class Kind { pageable, pinned, managed, device };
    Kind kind = Kind::pageable;
    int device = 0;
    /// False of a GPU's memory, and of managed memory where a core that touches it beside a kernel
    /// gets a fault, as under WSL 2.
    bool open_to_cores = true;
};
/// It does not start a driver that nothing else in the process has loaded.
Address locate(const void* data);
/// Marks the present end of a caller's stream. The result waits for the work before the mark. For
/// the default stream, it marks that of each GPU that has been opened, and of each of `devices`.
std::function<void()> mark(void* callers_stream, const std::vector<int>& devices);
void copy_to_host(void* target, const void* source, std::size_t bytes);

/// Runs `work` with this device current. If the caller's is another, it runs on a new thread: to
/// select the caller's again would open a context there, which takes half a gigabyte.
void on_device(int device, const std::function<void()>& work);

/// A worker's stream, with its library handles. The vendor's header defines it for codelets.
class Stream;
using StreamPtr = std::shared_ptr<Stream>;
/// The scratch memory that a stream starts with: 2048 x 2048 doubles.
constexpr std::size_t usual_scratch = std::size_t{32} << 20;

/// A CUDA body clears this if it has gone another way than its cost describes. Its model then
/// learns nothing from its time.
inline thread_local bool task_is_a_fair_sample = true;

/// Called on the worker's thread, with its stream. Work on an urgent stream overtakes the others'.
StreamPtr make_worker_stream(void* worker_stream, bool urgent);
/// Says, once the stream has passed this point, when it did, on the clock of now().
using Stamp = std::function<double()>;
Stamp stamp(Stream& stream);
/// The present end of a stream's work. So many of one stream may be unreached at a time.
struct Milestone {
    static constexpr int most = 8;
    /// On a thread whose current GPU is the stream's. Throws if the GPU has failed.
    std::function<bool()> is_reached;
    /// On any thread. It leaves a failure for `is_reached` to report.
    std::function<void()> await;
};
Milestone milestone(Stream& stream);
/// In bytes, of one of CUDA's 2-D copies. The next two take any.
constexpr std::size_t largest_pitch = (std::size_t{1} << 31) - 1;
void clear(Stream& stream, void* data, std::size_t pitch, std::size_t width, std::size_t lines);
/// Between any two memories. It may return before the copy has ended.
void copy_lines(Stream& stream, void* target, std::size_t target_pitch, const void* source,
                std::size_t source_pitch, std::size_t width, std::size_t lines);
/// Returns when all that is queued on it has ended.
void wait_for(Stream& stream);
/// Makes the worker's task end only when all that it queued on the stream has.
void end_task(Stream& stream);

}  // namespace inlay::gpu
