#pragma once

#include <array>
#include <optional>

#include "inlay/routines.hpp"
#include "interfaces/memory/argument.hpp"

namespace inlay::detail {

/// The items of a batched product, once their dimensions are broadcast. Operands 0, 1 and 2 are
/// A, B and C.
class BatchPlan {
public:
    /// Throws if the batches do not go together.
    BatchPlan(const Engine& engine, const BatchView& a, const BatchView& b, const BatchView& c);

    [[nodiscard]] Index count() const { return count_; }
    /// The first item.
    [[nodiscard]] const Argument& item(int operand) const { return items_[operand]; }

    /// Makes the inner dimension 0, so that A and B are not read.
    void drop_inputs() {
        items_[0].view.cols = items_[0].local.cols = items_[1].view.rows = items_[1].local.rows = 0;
    }

    /// Each batch as a matrix with an item in each column, where they are regular enough.
    [[nodiscard]] std::optional<std::vector<Argument>> as_matrices() const;

    struct Listing {
        std::array<std::vector<void*>, 3> addresses;
        AddressRange hull;
    };
    /// Throws if an item is null, or one of C overlaps any other.
    [[nodiscard]] Listing list() const;

private:
    struct Dimension {
        Index extent;
        std::array<Index, 3> steps;  // in entries, or in a list of pointers
    };
    void broadcast();

    std::array<const BatchView*, 3> batches_;
    std::array<Argument, 3> items_;
    std::vector<Dimension> dimensions_;  // the fastest first; none of extent 1
    Index count_ = 1;
};

}  // namespace inlay::detail
