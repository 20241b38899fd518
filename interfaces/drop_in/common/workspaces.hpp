#pragma once

#include "interfaces/drop_in/common/arguments.hpp"

namespace inlay::drop_in {

/// A call's `work`, `rwork` and `iwork`. Inlay uses none, but any call may be handed on. So the
/// next library answers a query, and a call must bring what that library needs.
class Workspaces {
public:
    enum class Of { entries, reals, integers };

    explicit Workspaces(Convention convention) : convention_(convention) {}

    /// The next library refuses a size below `least`, and takes `steps` columns or reflectors a
    /// block at a time.
    void add(Workspace workspace, Index least, Index steps = 0, Of of = Of::entries);

    [[nodiscard]] bool is_query() const;
    /// The number of the first size that is too small.
    [[nodiscard]] std::optional<int> too_small() const { return too_small_; }
    /// The number of a size whose least value overflows the caller's integers. Any size will do for
    /// Inlay then, and none for the next library.
    [[nodiscard]] std::optional<int> uncountable() const { return uncountable_; }
    /// Puts a size that will do into the first entry of each, after a query or a tiled call.
    void store_sizes(Type type) const;

private:
    struct Need {
        Workspace workspace;
        Index least;
        Index steps;
    };

    template <class T>
    void store_size(const Need& need) const;

    Convention convention_;
    std::array<std::optional<Need>, 3> needs_;  // by `Of`
    std::optional<int> too_small_;
    std::optional<int> uncountable_;
};

}  // namespace inlay::drop_in
