#pragma once

#include <cfenv>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "runtime/graph/device_cache.hpp"
#include "runtime/graph/emulation.hpp"

namespace inlay {

/// How a graph runs its tasks. It is fixed when the graph is made.
struct GraphSetup {
    /// Without this, each rank makes the same calls in the same order, less those that concern only
    /// others.
    bool this_rank_alone = false;
    int rounding = FE_TONEAREST;
    std::optional<PanelMethod> panel_method{};  ///< By default, the engine's.
    /// About the most that one copy of an operand's part should take. It is the same on all ranks.
    double largest_copy = HUGE_VAL;
    /// For matrices that do not fit the GPUs. Graphs that follow one another may share one.
    std::shared_ptr<DeviceCache> cache{};
    /// The ranks find `cache_room` together as they make the graph. All must say the same here.
    bool ranks_compare_caches = false;
    /// With one, FP64 products are emulated where that pays.
    std::shared_ptr<Emulation> emulation{};
    /// In place of the engine's: one that runs each task as it is submitted, so that the graph has
    /// nothing to count or to wait for.
    Executor* executor = nullptr;
    /// Gets each wait for a value on the host, to make it.
    std::function<void(const std::function<void()>&)> around_waits{};
    /// With one, the graph is waited for after each stage that an algorithm names, to time it.
    std::function<void(const char* stage)> after_stage{};

    // These hold wherever no scope of the graph says otherwise.

    std::optional<Priority> priority{};  ///< With none, earlier tasks come first.
    Placement placement{};
    /// Submission waits while the live temporaries exceed this, until earlier work frees some.
    std::size_t workspace_limit = std::size_t{256} << 20;
    std::shared_ptr<Buffer> receives_after{};  ///< No message comes in before this is written.
    bool users_code = false;                   ///< The tasks' bodies are, or call, the user's code.
};

/// Gives a setting another value while it lives.
template <class T>
class [[nodiscard]] Scoped {
public:
    Scoped(T& setting, T value) : setting_(setting), outer_(std::exchange(setting, value)) {}
    Scoped(const Scoped&) = delete;
    Scoped& operator=(const Scoped&) = delete;
    ~Scoped() { setting_ = outer_; }

private:
    T& setting_;
    T outer_;
};

}  // namespace inlay
