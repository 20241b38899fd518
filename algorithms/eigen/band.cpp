#include "algorithms/eigen/band.hpp"

#include "algorithms/eigen/slabs.hpp"
#include "algorithms/qr/qr.hpp"
#include "codelets/eigen/multiply_strip.hpp"
#include "codelets/eigen/two_sided_factors.hpp"
#include "codelets/qr/factor_qr.hpp"

namespace inlay {

using codelets::band_width;

// The next panel is updated and factored in a copy, while the strips are still being updated.
template <class T>
BandReduction<T>::BandReduction(Graph& graph, TiledMatrix<T> a, bool keeps_q)
    : graph_(graph),
      a_(std::move(a)),
      keeps_q_(keeps_q),
      tau_(blank_diagonal<T>(std::max<Index>(0, a_.rows() - band_width))) {
    constexpr Shape square{band_width, band_width};
    Tile<T> panel = copy_to_factor(graph, panel_at(0));
    for (Index first = 0; first + band_width < a_.rows(); first += band_width) {
        const Range rest{first + band_width, a_.rows()};
        const TiledMatrix<T> trailing = a_.sub(rest, rest);
        const auto r = graph.temporary<T>(panel.rank, square, Layout::column_major);
        const auto own_t = graph.temporary<T>(panel.rank, square, Layout::column_major);
        {
            const auto urgent = on_chain(graph, ceil_div(graph.core_count(), 4));
            graph.submit(codelets::FactorQr<T>{}, readwrite(panel), write(r), write(own_t));
        }
        const Tile<T> v = on_all_ranks(graph, panel);
        const Tile<T> t = on_all_ranks(graph, own_t);
        const Tile<T> next = copy_to_factor(graph, panel_at(rest.begin));
        const Tile<T> y = multiply(trailing, v);
        const auto factors = replica<T>(graph, {v.rows(), 3 * Index{band_width}});
        {
            const auto urgent = on_chain(graph, graph.core_count());
            graph.submit(codelets::TwoSidedFactors<T>{}, read(v), read(t), readwrite(y),
                         write(factors));
            if (!next.empty()) {
                subtract(factors, {band_width, rest.size()}, {0, band_width},
                         next.top(rest.size() - band_width));
            }
        }
        store_panel(first, panel, r);
        trailing.for_each_local_tile([&](const Tile<T>& slab, const Strip&, const Strip& its) {
            const Range cols = its.indices.hull();
            subtract(factors, {cols.begin, rest.size()}, cols, slab.below(cols.begin));
        });
        panel = next;
        if (keeps_q) take_tau(graph, t, tau_, first);
    }
}

template <class T>
TiledMatrix<T> BandReduction<T>::panel_at(Index first) const {
    if (first + band_width >= a_.rows()) return a_.col_range({});
    return a_.sub({first + band_width, a_.rows()}, {first, first + band_width});
}

template <class T>
void BandReduction<T>::store_panel(Index first, const Tile<T>& v, const Tile<T>& r) const {
    const Tile<T> panel = panel_at(first).only_tile();
    const Index top = std::min<Index>(panel.rows(), band_width);
    if (keeps_q_) move_entries(graph_, v, panel, Route::all_of(panel.shape()));
    graph_.submit(codelets::AddTriangle<T>{Triangle::upper}, read(r.top(top)),
                  readwrite(panel.top(top)));
}

/// The trailing matrix times V, on all ranks.
template <class T>
Tile<T> BandReduction<T>::multiply(const TiledMatrix<T>& trailing, const Tile<T>& v) const {
    return sum_over_slabs(
        graph_, trailing, v.shape(), [&](const Tile<T>& slab, Range cols, const Tile<T>& sum) {
            const Range rows{cols.begin, trailing.rows()};
            graph_.submit(codelets::MultiplyStrip<T>{}, read(slab.below(cols.begin)),
                          read(v.sub(rows, {0, band_width})),
                          readwrite(sum.sub(rows, {0, band_width})));
        });
}

/// The target is that part of the trailing matrix, or a copy of it.
template <class T>
void BandReduction<T>::subtract(const Tile<T>& factors, Range rows, Range cols,
                                const Tile<T>& target) const {
    graph_.submit(codelets::Gemm<T>{{-1, 1, false, is_complex<T>}},
                  read(factors.sub(rows, {0, 2 * Index{band_width}})),
                  read(factors.sub(cols, {band_width, factors.cols()}).transposed()),
                  readwrite(target));
}

template <class T>
Tile<T> BandReduction<T>::band() const {
    const auto all = graph_.temporary<T>(a_.owner_of(0, 0), {codelets::band_rows, a_.cols()},
                                         Layout::column_major);
    for (const Range& cols : a_.col_blocks()) {
        const Tile<T> strip = a_.below(cols.begin).col_range(cols).only_tile();
        const auto part =
            graph_.temporary<T>(strip.rank, {all.rows(), cols.size()}, Layout::column_major);
        graph_.submit(codelets::CopyDiagonal<T>{band_width}, read(strip), write(part.transposed()));
        move_entries(graph_, part, all.sub({0, all.rows()}, cols), Route::all_of(part.shape()));
    }
    return all;
}

template <class T>
void BandReduction<T>::apply_q(const TiledMatrix<T>& z) const {
    if (a_.rows() <= band_width) return;
    Qr<T>::multiply(graph_, Side::left, Op::none, a_.below(band_width), tau_.wait(graph_),
                    z.below(band_width));
}

#define INSTANTIATE(T) template class BandReduction<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
