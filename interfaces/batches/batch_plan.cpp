#include "interfaces/batches/batch_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/base/error.hpp"

namespace inlay::detail {
namespace {

constexpr std::array names{"A", "B", "C"};
constexpr int operand_c = 2;
constexpr Index most_items = (Index{1} << 31) - 1;

struct Piece {
    AddressRange addresses;
    int operand;
    Index item;
};

/// A sweep in the order of addresses, past the pieces that are still open.
void require_disjoint_outputs(std::vector<Piece>& pieces) {
    std::sort(pieces.begin(), pieces.end(),
              [](const Piece& a, const Piece& b) { return a.addresses.begin < b.addresses.begin; });
    std::array<std::vector<Piece>, 2> open;  // inputs and outputs
    for (const Piece& piece : pieces) {
        const int kind = piece.operand == operand_c ? 1 : 0;
        for (int other_kind = 1 - kind; other_kind < 2; ++other_kind) {
            std::erase_if(open[other_kind], [&](const Piece& other) {
                return other.addresses.end() <= piece.addresses.begin;
            });
            for (const Piece& other : open[other_kind]) {
                require(!piece.addresses.overlaps(other.addresses),
                        "item {} of {} overlaps item {} of {}, and C is written", piece.item,
                        names[piece.operand], other.item, names[other.operand]);
            }
        }
        if (open[kind].empty() || open[kind].back().addresses != piece.addresses)
            open[kind].push_back(piece);
    }
}

}  // namespace

BatchPlan::BatchPlan(const Engine& engine, const BatchView& a, const BatchView& b,
                     const BatchView& c)
    : batches_{&a, &b, &c} {
    broadcast();
    for (int operand = 0; operand < 3; ++operand) {
        const BatchView& batch = *batches_[operand];
        Argument& item = items_[operand] = {names[operand], batch.first,
                                            operand == operand_c ? Mode::readwrite : Mode::read};
        require(!item.distributed(), "a batch cannot be distributed");
        if (!batch.pointers.empty()) item.view.data = const_cast<void*>(batch.pointers.front());
        if (count_ > 0) item.resolve(engine);
        require(!item.view.conjugated || item.view.layout != c.first.layout,
                "an adjoint in a batch must be of a matrix with C's layout");
    }
    require(a.first.cols == b.first.rows &&
                items_[operand_c].shape() == Shape{a.first.rows, b.first.cols},
            "{}, {} and {}: they do not make a product", items_[0].described(),
            items_[1].described(), items_[2].described());
    if (items_[operand_c].shape().entries() == 0) count_ = 0;
}

void BatchPlan::broadcast() {
    const std::vector<Index>& wanted = batches_[operand_c]->dims;
    std::vector<Dimension> all;
    for (auto extent = wanted.rbegin(); extent != wanted.rend(); ++extent) {
        require(*extent >= 0 && (count_ == 0 || *extent <= most_items / count_),
                "a batch cannot be [{}]: the limit is {} items", fmt::join(wanted, ", "),
                most_items);
        count_ *= *extent;
        all.push_back({*extent, {}});
    }
    for (int operand = 0; operand < 3; ++operand) {
        const BatchView& batch = *batches_[operand];
        require(batch.dims.size() == batch.strides.size(), "{} has {} dimensions and {} strides",
                names[operand], batch.dims.size(), batch.strides.size());
        Index listed = 1;
        for (std::size_t i = 0; i < batch.dims.size(); ++i) {
            const Index extent = batch.dims.rbegin()[Index(i)];
            require(extent == 1 || (i < all.size() && extent == all[i].extent),
                    "the batch of {} is [{}], and does not broadcast to C's [{}]", names[operand],
                    fmt::join(batch.dims, ", "), fmt::join(wanted, ", "));
            if (extent != 1)
                all[i].steps[operand] =
                    batch.pointers.empty() ? batch.strides.rbegin()[Index(i)] : listed;
            listed *= extent;
        }
        require(batch.pointers.empty() || std::ssize(batch.pointers) == listed,
                "{} has {} pointers for {} items", names[operand], batch.pointers.size(), listed);
    }
    for (const Dimension& next : all) {
        if (next.extent == 1) continue;
        const auto continues = [&](int operand) {
            return next.steps[operand] ==
                   dimensions_.back().steps[operand] * dimensions_.back().extent;
        };
        if (!dimensions_.empty() && continues(0) && continues(1) && continues(2)) {
            dimensions_.back().extent *= next.extent;
        } else {
            dimensions_.push_back(next);
        }
    }
}

std::optional<std::vector<Argument>> BatchPlan::as_matrices() const {
    if (count_ == 0 || dimensions_.size() != 1) return {};
    std::vector<Argument> matrices;
    for (int operand = 0; operand < 3; ++operand) {
        const AddressRange one = items_[operand].addresses();
        const Index stride = dimensions_.front().steps[operand];
        const Index span = (one.end() - one.begin) / Index(items_[operand].view.entry_bytes);
        // An output's gaps may hold what others are writing, so they must not be copied back.
        const bool fits = operand == operand_c
                              ? stride >= span && one.end() - one.begin == one.length * one.lines
                              : stride >= span || stride == 0;
        if (one.empty() || !fits || !std::in_range<int>(std::max(span, stride)) ||
            !batches_[operand]->pointers.empty())
            return {};
        Argument& matrix = matrices.emplace_back(items_[operand]);
        matrix.view = {matrix.view.data,         span,
                       stride == 0 ? 1 : count_, std::max(span, stride),
                       Layout::column_major,     matrix.view.entry_bytes};
        matrix.local = matrix.shape();
        matrix.home.ld = matrix.view.ld;
    }
    const AddressRange output = matrices[operand_c].addresses();
    if (output.overlaps(matrices[0].addresses()) || output.overlaps(matrices[1].addresses()))
        return {};
    return matrices;
}

BatchPlan::Listing BatchPlan::list() const {
    Listing listing;
    std::vector<Piece> pieces;
    for (int operand = 0; operand < 3; ++operand) {
        const std::vector<const void*>& pointers = batches_[operand]->pointers;
        const View& view = items_[operand].view;
        AddressRange addresses = items_[operand].addresses();
        require(addresses.empty() || count_ == 0 ||
                    items_[operand].home.gpu == items_[operand_c].home.gpu,
                "{} and C must be in the same memory, as the batch is not a regular one",
                names[operand]);
        for (Index item = 0; item < count_; ++item) {
            Index offset = 0;
            Index rest = item;
            for (const auto& [extent, steps] : dimensions_) {
                offset += rest % extent * steps[operand];
                rest /= extent;
            }
            void* address = nullptr;
            if (!addresses.empty()) {
                address = pointers.empty() ? static_cast<std::byte*>(view.data) +
                                                 offset * Index(view.entry_bytes)
                                           : const_cast<void*>(pointers[offset]);
                require(address != nullptr, "item {} of {} is null", item, names[operand]);
                addresses.begin = AddressRange::address(address);
                pieces.push_back({addresses, operand, item});
            }
            listing.addresses[operand].push_back(address);
        }
    }
    require_disjoint_outputs(pieces);
    Index end = 0;
    for (const Piece& piece : pieces) end = std::max(end, piece.addresses.end());
    if (!pieces.empty()) {
        const Index begin = pieces.front().addresses.begin;
        listing.hull = {begin, end - begin, end - begin, 1};
    }
    return listing;
}

}  // namespace inlay::detail
