#include "codelets/entrywise/copy.hpp"

#include <algorithm>

#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace {

template <class T, class Assign>
void copy_rectangle(Block<const T> from, Block<T> to, Assign assign) {
    if (to.row_major) {
        from = from.transposed();
        to = to.transposed();
    }
    if (!from.row_major) {
        for (Index col = 0; col < to.cols; ++col) {
            const T* source = &from(0, col);
            T* target = &to(0, col);
            for (Index row = 0; row < to.rows; ++row) assign(target[row], source[row]);
        }
        return;
    }
    // A band's source lines stay in cache while their entries are used up, column by column.
    constexpr Index band = 128;
    constexpr Index group = 4;
    for (Index first = 0; first < to.rows; first += band) {
        const Index last = std::min(to.rows, first + band);
        Index col = 0;
        for (; col + group <= to.cols; col += group) {
            for (Index row = first; row < last; ++row) {
                const T* source = from.data + row * from.ld + col;
                T* target = to.data + col * to.ld + row;
                for (Index i = 0; i < group; ++i) assign(target[i * to.ld], source[i]);
            }
        }
        for (; col < to.cols; ++col) {
            for (Index row = first; row < last; ++row) assign(to(row, col), from(row, col));
        }
    }
}

}  // namespace

template <class T>
void Copy<T>::cpu(Block<const T> from, Block<T> to) const {
    const auto copy_all = [&](auto assign) {
        Crew::divide(total_length(rows), [&](int /*part*/, Range mine) {
            for (const Run& col : cols) {
                for (Index first = 0; const Run& row : rows) {
                    const Index skipped = std::max<Index>(0, mine.begin - first);
                    const Index length = std::min(row.length, mine.end - first) - skipped;
                    first += row.length;
                    if (length <= 0) continue;
                    copy_rectangle(from.sub(row.from + skipped, col.from, length, col.length),
                                   to.sub(row.to + skipped, col.to, length, col.length), assign);
                }
            }
        });
    };
    if (merge == Merge::replace && !conjugate) {
        return copy_all([](T& target, T source) { target = source; });
    }
    copy_all([this](T& target, T source) {
        if (conjugate) source = inlay::conjugate(source);
        target = merge == Merge::add ? T(Compute<T>(target) + Compute<T>(source)) : source;
    });
}

INLAY_INSTANTIATE_WITH_NARROW(Copy);
template struct Copy<int>;

}  // namespace inlay::codelets
