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

/// The bytes of an operand's items, or of each of their lines.
class Pieces {
public:
    Pieces(const BatchOperand& operand, Index items, bool by_lines)
        : operand_(&operand), like_(operand.first.addresses()), items_(items) {
        if (by_lines) in_an_item_ = std::exchange(like_.lines, 1);
        require(size() <= most_items,
                "the items of {} interleave, and have too many lines to check", operand.first.name);
    }

    [[nodiscard]] Index size() const { return items_ * in_an_item_; }
    [[nodiscard]] Index item(Index place) const { return number(place) / in_an_item_; }
    AddressRange operator[](Index place) const {
        AddressRange piece = like_;
        piece.begin = start_of(number(place));
        return piece;
    }

    void sort() {
        const auto numbers = std::views::iota(0, int(size()));
        const auto start = [this](int piece) { return start_of(piece); };
        if (std::ranges::is_sorted(numbers, {}, start)) return;
        by_address_.assign(numbers.begin(), numbers.end());
        std::ranges::sort(by_address_, {}, start);
    }
    /// Whether one begins before the last has ended, once they are sorted.
    [[nodiscard]] bool interleave() const {
        for (Index place = 1; place < size(); ++place) {
            if ((*this)[place].begin < (*this)[place - 1].end()) return true;
        }
        return false;
    }

private:
    [[nodiscard]] Index number(Index place) const {
        return by_address_.empty() ? place : by_address_[place];
    }
    [[nodiscard]] Index start_of(Index piece) const {
        if (in_an_item_ == 1) return AddressRange::address(operand_->address(piece));
        return AddressRange::address(operand_->address(piece / in_an_item_)) +
               piece % in_an_item_ * like_.pitch;
    }

    const BatchOperand* operand_;
    AddressRange like_;
    Index items_;
    Index in_an_item_ = 1;
    std::vector<int> by_address_;  // empty if they ascend as they are
};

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
    std::vector<Use> uses;
    for (std::size_t own = 0; own < operands_.size(); ++own) {
        const BatchOperand& operand = operands_[own];
        if (operand.is_written()) require_apart(operand, hulls[own], hulls);
        if (!hulls[own].empty())
            uses.push_back({hulls[own], operand.is_written() ? Mode::readwrite : Mode::read});
    }
    // A call's own uses must not wait for each other, so those that overlap become one.
    std::ranges::sort(uses, {}, [](const Use& use) { return use.addresses.begin; });
    std::vector<Use> joined;
    for (const Use& use : uses) {
        if (joined.empty() || !joined.back().addresses.overlaps(use.addresses)) {
            joined.push_back(use);
            continue;
        }
        joined.back().addresses = hull_around(joined.back().addresses, use.addresses);
        if (use.mode != Mode::read) joined.back().mode = use.mode;
    }
    return joined;
}

AddressRange BatchPlan::hull_of(const BatchOperand& operand) const {
    AddressRange bytes = operand.first.addresses();
    if (bytes.empty()) return {};
    AddressRange hull;
    Index highest = 0;
    const Index step = operand.stride() ? std::max<Index>(1, count_ - 1) : 1;
    for (Index item = 0; item < count_; item += step) {
        bytes.begin = AddressRange::address(operand.address(item));
        require(bytes.begin != 0, "item {} of {} is null", item, operand.first.name);
        hull = hull_around(hull, bytes);
        highest = std::max(highest, bytes.begin);
    }
    // To ask CUDA about every pointer would take longer than the call.
    for (const Index end : {hull.begin, highest}) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const gpu::Address there = gpu::locate(reinterpret_cast<const void*>(end));
        require(is_for_cores(there) != operand.first.on_gpu(),
                "the items of {} must all be on the host, or all on one GPU", operand.first.name);
    }
    return hull;
}

// Each piece is compared with those of the output that begin near it.
void BatchPlan::require_apart(const BatchOperand& output, const AddressRange& hull,
                              std::span<const AddressRange> hulls) const {
    const AddressRange one = output.first.addresses();
    const Index pitch =
        std::abs(output.stride().value_or(0)) * Index(output.first.view.entry_bytes);
    const auto overlaps_hull = [&](const AddressRange& other) { return other.overlaps(hull); };
    if (pitch >= one.end() - one.begin && std::ranges::count_if(hulls, overlaps_hull) == 1) return;

    Pieces written(output, count_, false);
    written.sort();
    const bool by_lines = written.interleave() && one.lines > 1;
    if (by_lines) (written = Pieces(output, count_, true)).sort();
    const auto places = std::views::iota(Index{0}, written.size());
    for (std::size_t i = 0; i < operands_.size(); ++i) {
        if (!overlaps_hull(hulls[i])) continue;
        const bool same = &operands_[i] == &output;
        const Pieces unsorted(operands_[i], count_, by_lines);
        const Pieces& used = same ? written : unsorted;
        for (Index turn = 0; turn < used.size(); ++turn) {
            const AddressRange piece = used[turn];
            const auto ends_before = [&](Index at) { return written[at].end() <= piece.begin; };
            Index at =
                same ? turn + 1
                     : Index(std::ranges::partition_point(places, ends_before) - places.begin());
            for (; at < written.size() && written[at].begin < piece.end(); ++at) {
                require(!written[at].overlaps(piece),
                        "item {0} of {1} overlaps item {2} of {3}, and {1} is written",
                        written.item(at), output.first.name, used.item(turn),
                        operands_[i].first.name);
            }
        }
    }
}

}  // namespace inlay::detail
