#include "codelets/stacks/transfer_items.hpp"

#include <bit>
#include <limits>

#include "codelets/batched/padded.hpp"

namespace inlay::codelets {
namespace stacks {
namespace {

/// As an integer, a size is ordered as it is, a NaN comes last, and the search is vectorised.
template <class R>
class LargestPart {
public:
    void take_in(R part) {
        bits_ = std::max(bits_, std::bit_cast<Bits>(part) & std::numeric_limits<Bits>::max());
    }
    void take_in(std::complex<R> entry) {
        take_in(entry.real());
        take_in(entry.imag());
    }
    [[nodiscard]] R value() const { return std::bit_cast<R>(bits_); }

private:
    using Bits = std::conditional_t<sizeof(R) == sizeof(float), std::int32_t, std::int64_t>;
    Bits bits_ = 0;
};

Range kept_rows(Kept kept, Index col, Index rows) {
    return {kept == Kept::lower ? std::min(col, rows) : 0, kept == Kept::nothing ? 0
                                                           : kept == Kept::upper
                                                               ? std::min(col + 1, rows)
                                                               : rows};
}

template <class T>
bool is_dense(const Block<T>& a) {
    return a.ld == (a.row_major ? a.cols : a.rows) || (a.row_major ? a.rows : a.cols) == 1;
}

template <class T>
double largest_part_of(const TransferItems<T>& step, Block<const T> a) {
    LargestPart<Real<T>> kept;
    LargestPart<Real<T>> rest;
    const Kept part = (a.row_major ? step.completion.transposed() : step.completion).kept;
    if (a.row_major) a = a.transposed();
    const auto search = [&](auto& largest, Index col, Index begin, Index end) {
        for (Index row = begin; row < end; ++row) largest.take_in(a.data[col * a.ld + row]);
    };
    const auto search_all = [&](auto& largest) {
        if (is_dense(a)) return search(largest, 0, 0, a.rows * a.cols);
        for (Index col = 0; col < a.cols; ++col) search(largest, col, 0, a.rows);
    };
    if (part == Kept::whole) {
        search_all(kept);
    } else {
        if (step.demands.finite_rest) search_all(rest);
        for (Index col = 0; col < a.cols; ++col) {
            const auto [begin, end] = kept_rows(part, col, a.rows);
            search(kept, col, begin, end);
        }
    }
    bool refused = !std::isfinite(rest.value());
    for (Index i = 0; step.demands.least_diagonal > 0 && i < std::min(a.rows, a.cols); ++i)
        refused |= step.demands.refuses_diagonal(a(i, i));
    return refused && !std::isnan(kept.value()) ? HUGE_VAL : kept.value();
}

template <class T>
void complete(const TransferItems<T>& step, Block<const T> from, Block<T> to) {
    const Completion completion = step.completion;
    if (completion.kept == Kept::whole && from.rows == to.rows && from.cols == to.cols &&
        !from.row_major && is_dense(from) && is_dense(to)) {
        for (Index i = 0; i < to.rows * to.cols; ++i) to.data[i] = from.data[i];
    } else {
        for (Index col = 0; col < to.cols; ++col) {
            T* const line = to.data + col * to.ld;
            const auto [begin, end] =
                kept_rows(completion.kept, col, col < from.cols ? from.rows : 0);
            for (Index row = begin; row < end; ++row) line[row] = from(row, col);
            for (const Range rest : {Range{0, begin}, Range{end, to.rows}}) {
                if (!completion.mirrors()) std::fill(line + rest.begin, line + rest.end, T(0));
                for (Index row = rest.begin; completion.mirrors() && row < rest.end; ++row)
                    line[row] = completion.mirror()(from(col, row));
            }
            if (col >= to.rows) continue;
            line[col] = completion.rest == Rest::identity
                            ? T(1)
                            : completion.mirror().on_diagonal(line[col]);
        }
    }
    if (is_complex<T> && step.conjugates)
        to.for_each([&](Index row, Index col) { to(row, col) = conjugate(to(row, col)); });
}

}  // namespace
}  // namespace stacks

template <class T>
void TransferItems<T>::cpu(BatchWorker /*on*/, Items<const T> from, Items<T> to,
                           Items<double> largest) const {
    by_columns(from, to, [&](const TransferItems& step, Items<const T> source, Items<T> target) {
        padded::for_each_item(from.count, [&](Index item) {
            if (!largest.empty()) *largest[item].data = stacks::largest_part_of(step, source[item]);
            if (!target.empty()) stacks::complete(step, source[item], target[item]);
        });
    });
}

void JudgeItems::cpu(BatchWorker on, Items<const double> largest) const {
    stacks::on_this_core(largest.count, Work{*this, largest, on.report});
}

INLAY_INSTANTIATE(TransferItems);

}  // namespace inlay::codelets
