#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/base/block.hpp"
#include "runtime/base/window.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/trace/recorder.hpp"

struct _starpu_data_state;  // NOLINT(bugprone-reserved-identifier): StarPU's handle type

namespace inlay {

/// Memory that belongs to the caller.
struct Home {
    void* data = nullptr;
    Index ld = 1;
    int gpu = no_gpu;        ///< Among the engine's GPUs.
    bool packed = false;     ///< A matrix's tiles lie one after another, and `ld` is not used.
    bool lent = false;       ///< Though it is on one GPU, its tiles are dealt to them all.
    bool untracked = false;  ///< StarPU never sees it, as its tasks run inline.
};

/// What one strided copy can move. If it is slanted, each column starts one row lower than the
/// last.
struct Patch {
    Range rows;  ///< Of its first column.
    Range cols;
    bool slanted = false;
};
using FindPatches = std::function<std::vector<Patch>()>;

/// A column-major array that StarPU tracks and moves as one datum. Tasks and messages share in
/// its ownership, so it is destroyed only when nothing uses it.
class Buffer : public sched::Data {
public:
    enum class Life { lasting, temporary };

    /// What StarPU keeps for each, measured with the limits that scripts/build-starpu sets.
    static constexpr std::size_t handle_bytes = 24 << 10;

    /// Memory is taken where a task first writes, and nowhere else until one reads it there. With
    /// no GPU it is taken now, and a lack of it throws: StarPU would wait for it for ever.
    Buffer(Shape shape, std::size_t entry_bytes, Life life, int preferred_gpu,
           std::function<void()> on_release = {});
    Buffer(Shape shape, std::size_t entry_bytes, Home home, int preferred_gpu,
           std::function<void()> on_release = {});
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    virtual ~Buffer();

    /// What a buffer of this shape takes, with the padding that aligns its columns.
    static std::size_t bytes_for(Shape shape, std::size_t entry_bytes);

    [[nodiscard]] _starpu_data_state* handle() const { return handle_; }
    /// Of a buffer with no handle.
    [[nodiscard]] const Block<std::byte>& untracked() const { return untracked_; }
    [[nodiscard]] Index id() const override { return id_; }
    [[nodiscard]] std::size_t bytes() const override { return bytes_; }
    [[nodiscard]] bool valid_in(sched::Memory memory) const override;
    [[nodiscard]] bool on_its_way_to(sched::Memory memory) const override;
    [[nodiscard]] std::size_t entry_bytes() const { return entry_bytes_; }
    [[nodiscard]] int preferred_gpu() const { return preferred_gpu_; }
    /// Where the caller's memory that it wraps is: on a GPU, or `no_gpu`.
    [[nodiscard]] std::optional<int> home() const { return home_; }
    [[nodiscard]] bool at_home_on_gpu() const { return home_.value_or(no_gpu) != no_gpu; }

    [[nodiscard]] bool is_tile() const { return place.first >= 0; }

    /// Records an access, and returns the mode that the buffer as a whole needs for it: writing
    /// to a part must keep the rest, and there is nothing to keep before the first write.
    Mode note_access(Mode mode, const Window& window);
    /// Whether it has entries, or a task that writes them has been submitted.
    [[nodiscard]] bool written() const { return written_; }
    /// Returns once no copy to a GPU is pending. One may outlast the task that it was meant for.
    void await_prefetches() const;
    /// Whether memory is allocated for it there, even if the copy is stale.
    [[nodiscard]] bool has_room_on(sched::Memory memory) const;
    /// Whether it has memory there that no task or transfer is using.
    [[nodiscard]] bool can_leave(int gpu) const;
    /// Frees that memory, after saving the only copy on the host. False if it is in use.
    bool evict_from(int gpu) const;
    virtual void evict_from_gpus();
    /// From now on, a copy to the caller's memory writes only these. Once, before any such copy.
    void limit_copies_home(FindPatches patches) const;
    /// Whether anything has written to it since this was last asked.
    bool take_modified() { return modified_.exchange(false); }

    /// A staged buffer is a copy of entries that StarPU does not see. These submit the copying.
    struct Stage {
        std::function<void()> load;
        std::function<void()> store;
    };
    void stage(Stage stage) { stage_ = std::move(stage); }
    [[nodiscard]] bool staged() const { return bool(stage_.load); }
    /// Loads a staged buffer that has no entries, unless this access replaces them all.
    void prepare_for(Mode mode, const Window& window);
    /// Stores a staged buffer if it has changed. Its memory is freed after the work submitted on
    /// it.
    void unload();

    std::pair<Index, Index> place{-1, -1};  ///< Its row and column among its matrix's tiles.
    LastUsers users;                        ///< The Recorder's.

protected:
    /// For an executor that keeps track of the copies itself. StarPU never sees it.
    Buffer(Shape shape, std::size_t entry_bytes, int preferred_gpu,
           std::function<void()> on_release);

private:
    void unregister();
    [[nodiscard]] bool covered_by(const Window& window) const;

    static inline std::atomic<Index> made_so_far = 0;

    Index id_ = made_so_far++;
    _starpu_data_state* handle_ = nullptr;
    Block<std::byte> untracked_{};
    Shape shape_;
    std::size_t entry_bytes_;
    std::size_t bytes_;
    int preferred_gpu_;
    std::optional<int> home_;
    void* own_memory_ = nullptr;
    bool written_ = false;
    std::atomic<bool> modified_ = false;
    bool loading_ = false;
    bool loaded_ = false;
    Stage stage_;
    std::function<void()> on_release_;
};

/// The shape of the column-major store behind a tile of this shape and layout.
inline Shape stored_shape(Shape shape, Layout layout) {
    return layout == Layout::row_major ? Shape{shape.cols, shape.rows} : shape;
}

}  // namespace inlay
