#pragma once

#include <optional>

#include "interfaces/call/description.hpp"
#include "interfaces/memory/argument.hpp"

namespace inlay::detail {

/// Where one operand's items are, in the order of the call's. Of a list such as the pivots, each
/// item has a column. It keeps nothing for each item, but the pointers that it was given.
struct BatchOperand {
    struct Dimension {
        Index extent;
        Index step;  ///< In entries, or in `pointers`.
    };

    Argument first;
    std::vector<Dimension> dimensions{};  ///< The fastest first; none of extent 1.
    std::vector<const void*> pointers{};
    bool unread = false;
    std::optional<Triangle> written{};

    [[nodiscard]] Index item_bytes() const { return Index(first.local_bytes()); }
    [[nodiscard]] bool is_written() const { return first.mode != Mode::read && item_bytes() > 0; }
    [[nodiscard]] void* address(Index item) const;
    /// In entries, if it is the same from each item to the next.
    [[nodiscard]] std::optional<Index> stride() const;
};

/// A list for all of a batch's items.
struct BatchList {
    const char* name;
    const void* data;
    Index size;
    std::size_t entry_bytes;
    Mode mode;
    routines::Length length;
};

/// A call's operands, with their dimensions broadcast to those of its last output.
class BatchPlan {
public:
    struct Use {
        AddressRange addresses;
        Mode mode;
    };

    /// Throws if the dimensions do not go together.
    BatchPlan(const Engine& engine, std::span<const routines::Role> roles,
              std::span<const BatchView> batches);

    /// One that is written has a part for each item, and one that is read for each distinct item of
    /// the first matrix. Returns the length of a part.
    Index add_list(const Engine& engine, const BatchList& list);
    /// The last operand. It may be empty.
    void add_info(const Engine& engine, std::span<Index> info);
    void leave_unread(std::size_t operand) { operands_[operand].unread = true; }
    /// Their items become empty.
    void drop_unread_inputs();
    void limit_writing(const routines::WrittenTriangles& triangles);

    [[nodiscard]] Index count() const { return count_; }
    [[nodiscard]] std::size_t matrix_count() const { return matrix_count_; }
    [[nodiscard]] const std::vector<BatchOperand>& operands() const { return operands_; }
    [[nodiscard]] bool has_work() const;
    /// Unless the operands are regular and apart, each uses all the memory between its items.
    /// Throws if an item is null, or if one that is written overlaps any other.
    [[nodiscard]] std::vector<Use> checked_uses() const;

private:
    void add(const Engine& engine, BatchOperand operand, std::span<const Index> steps);
    void add_parts(const Engine& engine, const BatchList& list, Index length, bool of_each_item);
    [[nodiscard]] std::vector<Index> broadcast(const BatchView& batch, const char* name) const;
    [[nodiscard]] std::optional<std::vector<Use>> regular_uses() const;
    [[nodiscard]] AddressRange hull_of(const BatchOperand& operand) const;
    void require_apart(const BatchOperand& output, const AddressRange& hull,
                       std::span<const AddressRange> hulls) const;

    std::vector<Index> dims_;
    const char* leader_ = "";  // the operand whose dimensions those are
    Index count_ = 1;
    std::size_t matrix_count_;
    std::vector<Index> steps_of_first_;  // for each of `dims_`, from the last
    std::vector<BatchOperand> operands_;
};

}  // namespace inlay::detail
