#include "interfaces/batches/batch_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "runtime/base/error.hpp"

namespace inlay::detail {
namespace {

constexpr Index most_items = (Index{1} << 31) - 1;

AddressRange hull_around(const AddressRange& a, const AddressRange& b) {
    if (b.empty()) return a;
    const Index begin = a.empty() ? b.begin : std::min(a.begin, b.begin);
    const Index length = (a.empty() ? b.end() : std::max(a.end(), b.end())) - begin;
    return {begin, length, length, 1};
}

bool has_entries(const BatchView& batch) {
    return batch.first.rows != 0 && batch.first.cols != 0;
}

std::size_t leading_operand(std::span<const routines::Role> roles,
                            std::span<const BatchView> batches) {
    for (std::size_t i = roles.size(); i-- > 0;) {
        if (roles[i].mode != Mode::read && has_entries(batches[i])) return i;
    }
    return std::size_t(std::ranges::find_if(batches, has_entries) - batches.begin()) % roles.size();
}

}  // namespace

void* BatchOperand::address(Index item) const {
    if (first.local.rows == 0 || first.local.cols == 0) return nullptr;
    Index offset = 0;
    for (const auto& [extent, step] : dimensions) {
        const Index later = item < extent ? 0 : item / extent;  // a division is slow
        offset += (item - later * extent) * step;
        item = later;
    }
    if (!pointers.empty()) return const_cast<void*>(pointers[offset]);
    return static_cast<std::byte*>(first.view.data) + offset * Index(first.view.entry_bytes);
}

std::optional<Index> BatchOperand::stride() const {
    if (item_bytes() == 0 || dimensions.empty()) return 0;
    if (dimensions.size() > 1 || (!pointers.empty() && dimensions.front().step != 0)) return {};
    return dimensions.front().step;
}

BatchPlan::BatchPlan(const Engine& engine, std::span<const routines::Role> roles,
                     std::span<const BatchView> batches)
    : matrix_count_(roles.size()) {
    const std::size_t leader = leading_operand(roles, batches);
    leader_ = roles[leader].name;
    dims_.assign(batches[leader].dims.begin(), batches[leader].dims.end());
    for (const Index extent : dims_) {
        require(extent >= 0 && (count_ == 0 || extent <= most_items / count_),
                "a batch cannot be [{}]: the limit is {} items", fmt::join(dims_, ", "),
                most_items);
        count_ *= extent;
    }
    for (std::size_t i = 0; i < roles.size(); ++i) {
        const BatchView& batch = batches[i];
        BatchOperand operand{{roles[i].name, batch.first, roles[i].mode, roles[i].type}};
        require(!operand.first.distributed(), "a batch cannot be distributed");
        const std::vector<Index> steps = broadcast(batch, roles[i].name);
        if (i == 0) steps_of_first_ = steps;
        operand.pointers.assign(batch.pointers.begin(), batch.pointers.end());
        if (!batch.pointers.empty()) operand.first.view.data = const_cast<void*>(batch.pointers[0]);
        add(engine, std::move(operand), steps);
    }
}

std::vector<Index> BatchPlan::broadcast(const BatchView& batch, const char* name) const {
    require(batch.dims.size() == batch.strides.size(), "{} has {} dimensions and {} strides", name,
            batch.dims.size(), batch.strides.size());
    std::vector<Index> steps(dims_.size());
    Index listed = 1;
    for (Index i = 0; i < std::ssize(batch.dims); ++i) {
        const Index extent = batch.dims.rbegin()[i];
        const bool matches = i < std::ssize(dims_) && extent == dims_.rbegin()[i];
        if (!matches && extent != 1 && !has_entries(batch)) return steps;
        require(matches || extent == 1,
                "the batch of {} is [{}], and does not broadcast to {}'s [{}]", name,
                fmt::join(batch.dims, ", "), leader_, fmt::join(dims_, ", "));
        if (extent != 1) steps[i] = batch.pointers.empty() ? batch.strides.rbegin()[i] : listed;
        listed *= extent;
    }
    require(batch.pointers.empty() || std::ssize(batch.pointers) == listed,
            "{} has {} pointers for {} items", name, batch.pointers.size(), listed);
    return steps;
}

void BatchPlan::add(const Engine& engine, BatchOperand operand, std::span<const Index> steps) {
    auto& folded = operand.dimensions;
    for (Index i = 0; i < std::ssize(steps); ++i) {
        const Index extent = dims_.rbegin()[i];
        if (extent == 1) continue;
        if (!folded.empty() && steps[i] == folded.back().step * folded.back().extent) {
            folded.back().extent *= extent;
        } else {
            folded.push_back({extent, steps[i]});
        }
    }
    if (count_ > 0) operand.first.resolve(engine);
    operands_.push_back(std::move(operand));
}

Index BatchPlan::add_list(const Engine& engine, const BatchList& list) {
    using routines::Length;
    const bool written = list.mode != Mode::read;
    Index parts = 1;
    for (Index i = 0; i < std::ssize(dims_); ++i)
        parts *= written || steps_of_first_[i] != 0 ? dims_.rbegin()[i] : 1;
    Index length = std::max<Index>(0, operands_.front().first.info().steps());
    if (count_ == 0 || (list.length == Length::steps_or_none && list.size == 0)) {
        length = 0;
    } else if (list.length == Length::any) {
        require(list.size % parts == 0, "{} has {} entries, which {} items cannot share", list.name,
                list.size, parts);
        length = list.size / parts;
    }
    require(list.size >= length * parts, "{} needs {} entries for each of {} items, and has {}",
            list.name, length, parts, list.size);
    add_parts(engine, list, length, written);
    return length;
}

void BatchPlan::add_info(const Engine& engine, std::span<Index> info) {
    require(info.empty() || std::ssize(info) >= count_,
            "info needs an entry for each of {} items, and has {}", count_, info.size());
    add_parts(engine, {"info", info.data(), std::ssize(info), sizeof(Index), Mode::write, {}},
              info.empty() ? 0 : 1, true);
}

void BatchPlan::add_parts(const Engine& engine, const BatchList& list, Index length,
                          bool of_each_item) {
    std::vector<Index> steps(dims_.size());
    for (Index i = 0, next = length; i < std::ssize(dims_); ++i) {
        if (of_each_item || steps_of_first_[i] != 0)
            steps[i] = std::exchange(next, next * dims_.rbegin()[i]);
    }
    const View part{const_cast<void*>(list.data), length,          1, std::max<Index>(1, length),
                    Layout::column_major,         list.entry_bytes};
    add(engine, {.first = {list.name, part, list.mode}, .unread = list.mode == Mode::write}, steps);
}

void BatchPlan::drop_unread_inputs() {
    for (BatchOperand& operand : operands_) {
        Argument& first = operand.first;
        if (operand.unread && first.mode == Mode::read)
            first = {first.name, first.view.sub({}, {}), first.mode, first.type};
    }
}

void BatchPlan::limit_writing(const routines::WrittenTriangles& triangles) {
    const auto* next = triangles.begin();
    for (BatchOperand& operand : std::span(operands_).first(matrix_count_)) {
        if (operand.first.mode != Mode::read) operand.written = *next++;
    }
}

bool BatchPlan::has_work() const {
    return count_ > 0 && std::ranges::any_of(operands_, &BatchOperand::is_written);
}

std::optional<std::vector<BatchPlan::Use>> BatchPlan::regular_uses() const {
    std::vector<Use> uses;
    for (const BatchOperand& operand : operands_) {
        const AddressRange one = operand.first.addresses();
        if (one.empty()) continue;
        const std::optional<Index> stride = operand.stride();
        if (!stride) return {};
        const Index span = one.end() - one.begin;
        const Index pitch = *stride * Index(operand.first.view.entry_bytes);
        const bool is_one = count_ == 1 || (pitch == 0 && !operand.is_written());
        if (pitch < span && !is_one) return {};
        const bool sets_all = operand.unread && span == operand.item_bytes();
        const Use use{is_one          ? one
                      : pitch == span ? AddressRange{one.begin, span * count_, span * count_, 1}
                                      : AddressRange{one.begin, span, pitch, count_},
                      !operand.is_written() ? Mode::read
                      : sets_all            ? Mode::write
                                            : Mode::readwrite};
        for (const Use& earlier : uses) {
            const bool written = use.mode != Mode::read || earlier.mode != Mode::read;
            if (written && use.addresses.overlaps(earlier.addresses)) return {};
        }
        uses.push_back(use);
    }
    return uses;
}

std::vector<BatchPlan::Use> BatchPlan::checked_uses() const {
    if (!has_work()) return {};
    if (auto uses = regular_uses()) return std::move(*uses);
    std::vector<AddressRange> hulls;
    hulls.reserve(operands_.size());
    for (const BatchOperand& operand : operands_) hulls.push_back(hull_of(operand));
    AddressRange all;
    for (std::size_t output = 0; output < operands_.size(); ++output) {
        for (std::size_t other = 0; other < operands_.size(); ++other) {
            if (operands_[output].is_written() && hulls[other].overlaps(hulls[output]))
                require_apart(operands_[output], operands_[other]);
        }
        all = hull_around(all, hulls[output]);
    }
    return {{all, Mode::readwrite}};
}

AddressRange BatchPlan::hull_of(const BatchOperand& operand) const {
    AddressRange bytes = operand.first.addresses();
    if (bytes.empty()) return {};
    AddressRange hull;
    const Index step = operand.stride() ? std::max<Index>(1, count_ - 1) : 1;
    for (Index item = 0; item < count_; item += step) {
        bytes.begin = AddressRange::address(operand.address(item));
        require(bytes.begin != 0, "item {} of {} is null", item, operand.first.name);
        hull = hull_around(hull, bytes);
    }
    return hull;
}

// Each item is compared with those of the output that begin near it.
void BatchPlan::require_apart(const BatchOperand& output, const BatchOperand& other) const {
    AddressRange written = output.first.addresses();
    const Index span = written.end() - written.begin;
    const bool same = &other == &output;
    if (same && output.stride().value_or(0) * Index(output.first.view.entry_bytes) >= span) return;

    const auto start_of = [&](int item) { return AddressRange::address(output.address(item)); };
    const auto places = std::views::iota(0, int(count_));
    std::vector<int> by_address;  // empty if they ascend as they are
    if (!std::ranges::is_sorted(places, {}, start_of)) {
        by_address.assign(places.begin(), places.end());
        std::ranges::sort(by_address, {}, start_of);
    }
    const auto item_at = [&](int place) { return by_address.empty() ? place : by_address[place]; };
    AddressRange used = other.first.addresses();
    const auto ends_before = [&](int place) {
        return start_of(item_at(place)) + span <= used.begin;
    };
    for (const int turn : places) {
        const int item = item_at(turn);
        used.begin = AddressRange::address(other.address(item));
        int place =
            same ? turn + 1
                 : int(std::ranges::partition_point(places, ends_before) - places.begin());
        for (; place < count_ && start_of(item_at(place)) < used.end(); ++place) {
            written.begin = start_of(item_at(place));
            require(!written.overlaps(used),
                    "item {0} of {1} overlaps item {2} of {3}, and {1} is written", item_at(place),
                    output.first.name, item, other.first.name);
        }
    }
}

}  // namespace inlay::detail
