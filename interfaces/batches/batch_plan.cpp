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

}  // namespace

BatchPlan::BatchPlan(const Engine& engine, std::vector<Argument> items,
                     std::span<const BatchView> batches)
    : items_(std::move(items)) {
    broadcast(batches);
    for (std::size_t operand = 0; operand < items_.size(); ++operand) {
        const std::span pointers = batches[operand].pointers;
        pointers_.emplace_back(pointers.begin(), pointers.end());
        Argument& item = items_[operand];
        require(!item.distributed(), "a batch cannot be distributed");
        if (!pointers.empty()) item.view.data = const_cast<void*>(pointers.front());
        if (count_ > 0) item.resolve(engine);
    }
    if (items_.back().shape().entries() == 0) count_ = 0;
}

void BatchPlan::broadcast(std::span<const BatchView> batches) {
    const std::span wanted = batches.back().dims;
    std::vector<Dimension> all;
    for (auto extent = wanted.rbegin(); extent != wanted.rend(); ++extent) {
        require(*extent >= 0 && (count_ == 0 || *extent <= most_items / count_),
                "a batch cannot be [{}]: the limit is {} items", fmt::join(wanted, ", "),
                most_items);
        count_ *= *extent;
        all.push_back({*extent, std::vector<Index>(batches.size())});
    }
    for (std::size_t operand = 0; operand < batches.size(); ++operand) {
        const BatchView& batch = batches[operand];
        const char* const name = items_[operand].name;
        require(batch.dims.size() == batch.strides.size(), "{} has {} dimensions and {} strides",
                name, batch.dims.size(), batch.strides.size());
        Index listed = 1;
        for (std::size_t i = 0; i < batch.dims.size(); ++i) {
            const Index extent = batch.dims.rbegin()[Index(i)];
            require(extent == 1 || (i < all.size() && extent == all[i].extent),
                    "the batch of {} is [{}], and does not broadcast to {}'s [{}]", name,
                    fmt::join(batch.dims, ", "), items_.back().name, fmt::join(wanted, ", "));
            if (extent != 1)
                all[i].steps[operand] =
                    batch.pointers.empty() ? batch.strides.rbegin()[Index(i)] : listed;
            listed *= extent;
        }
        require(batch.pointers.empty() || std::ssize(batch.pointers) == listed,
                "{} has {} pointers for {} items", name, batch.pointers.size(), listed);
    }
    for (const Dimension& next : all) {
        if (next.extent == 1) continue;
        const auto continues = [&](Index step, Index of_last) {
            return step == of_last * dimensions_.back().extent;
        };
        if (!dimensions_.empty() &&
            std::ranges::equal(next.steps, dimensions_.back().steps, continues)) {
            dimensions_.back().extent *= next.extent;
        } else {
            dimensions_.push_back(next);
        }
    }
}

void* BatchPlan::address(std::size_t operand, Index item) const {
    const View& view = items_[operand].view;
    if (view.rows == 0 || view.cols == 0) return nullptr;
    Index offset = 0;
    for (const auto& [extent, steps] : dimensions_) {
        const Index later = item < extent ? 0 : item / extent;  // a division is slow
        offset += (item - later * extent) * steps[operand];
        item = later;
    }
    if (!pointers_[operand].empty()) return const_cast<void*>(pointers_[operand][offset]);
    return static_cast<std::byte*>(view.data) + offset * Index(view.entry_bytes);
}

std::vector<void*> BatchPlan::addresses(Range items) const {
    std::vector<void*> all;
    all.reserve(items_.size() * items.size());
    for (std::size_t operand = 0; operand < items_.size(); ++operand) {
        for (Index item = items.begin; item < items.end; ++item)
            all.push_back(address(operand, item));
    }
    return all;
}

Index BatchPlan::items_per_task(const Engine& engine) const {
    double bytes = 1;
    bool resident = true;
    for (const Argument& item : items_) {
        bytes += item.local_bytes();
        resident = resident && (item.on_gpu() || item.local_bytes() == 0);
    }
    if (resident) return std::max<Index>(1, count_);
    const double most_bytes = std::min<double>(32 << 20, double(engine.least_gpu_memory()) / 16);
    const double chunks = engine.gpu_count() > 0 ? 1 : 4 * engine.cpu_count();
    constexpr double least_bytes = 64 << 10;
    return 1 + Index(std::min(most_bytes, std::max(least_bytes, bytes * double(count_) / chunks)) /
                     bytes);
}

void BatchPlan::leave_unread(std::size_t operand) {
    Argument& item = items_[operand];
    item.view.rows = item.view.cols = 0;
    item.local = {};
}

std::optional<std::vector<Argument>> BatchPlan::as_matrices() const {
    if (count_ == 0 || dimensions_.size() != 1) return {};
    std::vector<Argument> matrices = items_;
    for (std::size_t operand = 0; operand < items_.size(); ++operand) {
        Argument& matrix = matrices[operand];
        const AddressRange one = matrix.addresses();
        const Index stride = dimensions_.front().steps[operand];
        const Index span = (one.end() - one.begin) / Index(matrix.view.entry_bytes);
        // An output's gaps may hold what others are writing, so they must not be copied back.
        const bool fits = matrix.mode != Mode::read
                              ? stride >= span && one.end() - one.begin == one.length * one.lines
                              : stride >= span || stride == 0;
        if (one.empty() || !fits || !std::in_range<int>(std::max(span, stride)) ||
            !pointers_[operand].empty())
            return {};
        matrix.view = {matrix.view.data,         span,
                       stride == 0 ? 1 : count_, std::max(span, stride),
                       Layout::column_major,     matrix.view.entry_bytes};
        matrix.local = matrix.shape();
        matrix.home.ld = matrix.view.ld;
        for (const Argument& earlier : std::span(matrices).first(operand)) {
            const bool written = matrix.mode != Mode::read || earlier.mode != Mode::read;
            if (written && matrix.addresses().overlaps(earlier.addresses())) return {};
        }
    }
    return matrices;
}

AddressRange BatchPlan::check_as_lists() const {
    if (count_ == 0) return {};
    std::vector<AddressRange> hulls(items_.size());
    for (std::size_t operand = 0; operand < items_.size(); ++operand)
        hulls[operand] = hull_of(operand);
    AddressRange all;
    for (std::size_t operand = 0; operand < items_.size(); ++operand) {
        if (items_[operand].mode != Mode::read) require_apart(operand, hulls);
        all = hull_around(all, hulls[operand]);
    }
    return all;
}

AddressRange BatchPlan::hull_of(std::size_t operand) const {
    const Argument& first = items_[operand];
    AddressRange bytes = first.addresses();
    if (bytes.empty()) return {};
    require(first.home.gpu == items_.back().home.gpu,
            "{} and {} must be in the same memory, as the batch is not a regular one", first.name,
            items_.back().name);
    AddressRange hull;
    for (Index item = 0; item < count_; ++item) {
        bytes.begin = AddressRange::address(address(operand, item));
        require(bytes.begin != 0, "item {} of {} is null", item, first.name);
        hull = hull_around(hull, bytes);
    }
    return hull;
}

// Each item is compared with those of the output that begin near it.
void BatchPlan::require_apart(std::size_t output, std::span<const AddressRange> hulls) const {
    const auto start_of = [&](int item) { return AddressRange::address(address(output, item)); };
    const auto places = std::views::iota(0, int(count_));
    std::vector<int> by_address;  // empty if they ascend as they are
    if (!std::ranges::is_sorted(places, {}, start_of)) {
        by_address.assign(places.begin(), places.end());
        std::ranges::sort(by_address, {}, start_of);
    }
    const auto item_at = [&](int place) { return by_address.empty() ? place : by_address[place]; };
    AddressRange written = items_[output].addresses();
    const Index span = written.end() - written.begin;

    for (std::size_t operand = 0; operand < items_.size(); ++operand) {
        if (!hulls[operand].overlaps(hulls[output])) continue;
        AddressRange other = items_[operand].addresses();
        const auto ends_before = [&](int place) {
            return start_of(item_at(place)) + span <= other.begin;
        };
        for (const int turn : places) {
            const int item = item_at(turn);
            other.begin = AddressRange::address(address(operand, item));
            int place =
                operand == output
                    ? turn + 1
                    : int(std::ranges::partition_point(places, ends_before) - places.begin());
            for (; place < count_ && start_of(item_at(place)) < other.end(); ++place) {
                written.begin = start_of(item_at(place));
                require(!written.overlaps(other),
                        "item {0} of {1} overlaps item {2} of {3}, and {1} is written",
                        item_at(place), items_[output].name, item, items_[operand].name);
            }
        }
    }
}

}  // namespace inlay::detail
