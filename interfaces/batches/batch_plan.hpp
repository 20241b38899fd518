#pragma once

#include <optional>

#include "inlay/routines.hpp"
#include "interfaces/memory/argument.hpp"

namespace inlay::detail {

/// Where the items of a call's batches are, once their dimensions are broadcast to those of the
/// last operand. It keeps nothing for each item, but a list's pointers.
class BatchPlan {
public:
    /// `items` are the batches' first ones. Throws if the dimensions do not go together.
    BatchPlan(const Engine& engine, std::vector<Argument> items,
              std::span<const BatchView> batches);

    [[nodiscard]] Index count() const { return count_; }
    [[nodiscard]] const std::vector<Argument>& first_items() const { return items_; }
    [[nodiscard]] void* address(std::size_t operand, Index item) const;
    /// Those of these items of each operand in turn.
    [[nodiscard]] std::vector<void*> addresses(Range items) const;
    /// A GPU takes what it holds in one task. Otherwise there are enough to keep all workers busy.
    [[nodiscard]] Index items_per_task(const Engine& engine) const;

    /// Makes an input's items empty.
    void leave_unread(std::size_t operand);

    /// Each batch as a matrix with an item in each column, where they are regular enough.
    [[nodiscard]] std::optional<std::vector<Argument>> as_matrices() const;
    /// Otherwise they are lists. This gives all the memory between their items, and throws if one
    /// is null, or if one that is written overlaps any other.
    [[nodiscard]] AddressRange check_as_lists() const;

private:
    struct Dimension {
        Index extent;
        std::vector<Index> steps;  // for each operand, in entries or in a list of pointers
    };
    void broadcast(std::span<const BatchView> batches);
    [[nodiscard]] AddressRange hull_of(std::size_t operand) const;
    void require_apart(std::size_t output, std::span<const AddressRange> hulls) const;

    std::vector<Argument> items_;
    std::vector<std::vector<const void*>> pointers_;
    std::vector<Dimension> dimensions_;  // the fastest first; none of extent 1
    Index count_ = 1;
};

}  // namespace inlay::detail
