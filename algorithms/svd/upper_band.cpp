// A step clears a panel's columns by I - V T V^H, and then its rows by I - W S W^H. Write A2 and V2
// for the parts below those rows. With Z = (V T)^H A and Y = (A2 - V2 Z) conj(W S), both reflectors
// make one update: A2 = A2 - [V2 Y] [Z^T W]^T. So a step reads A three times, and writes it once.

#include "algorithms/svd/upper_band.hpp"

#include "algorithms/eigen/slabs.hpp"
#include "algorithms/qr/qr.hpp"
#include "codelets/eigen/bulges.hpp"
#include "codelets/qr/factor_qr.hpp"
#include "codelets/qr/inner_products.hpp"

namespace inlay {

using codelets::band_width;

namespace {

constexpr Range first_half{0, band_width};
constexpr Range second_half{band_width, 2 * Index{band_width}};
constexpr Index bulge_room = codelets::rows_above(codelets::BandKind::triangular);

template <class T>
Tile<T> columns_of(const Tile<T>& tile, Range cols) {
    return tile.sub({0, tile.rows()}, cols);
}

}  // namespace

template <class T>
UpperBandReduction<T>::UpperBandReduction(Graph& graph, TiledMatrix<T> a, bool keeps_reflectors)
    : graph_(graph),
      a_(std::move(a)),
      keeps_reflectors_(keeps_reflectors),
      band_(graph.temporary<T>(a_.owner_of(0, 0), {bulge_room + codelets::band_rows, a_.cols()},
                               Layout::column_major)),
      left_tau_(blank_diagonal<T>(a_.cols())),
      right_tau_(blank_diagonal<T>(std::max<Index>(0, a_.cols() - band_width))) {
    graph.submit(codelets::Scale<T>{0}, write(band_));
    Tile<T> panel = copy_of_panel(0);
    for (const Range cols : cut_up(a_.all_cols(), band_width)) {
        const Tile<T> v = panel;
        const auto r = graph.temporary<T>(v.rank, {v.cols(), v.cols()}, Layout::column_major);
        const Tile<T> t = factor(v, r, int(ceil_div(graph.core_count(), 4)));
        if (cols.end < a_.cols()) {
            panel = step(cols, on_all_ranks(graph, v), t, r);
        } else {
            store_band(cols, r, {});
        }
        if (!keeps_reflectors) continue;
        deposit(graph, v, a_, Range{cols.begin, a_.rows()}, cols);
        take_tau(graph, t, left_tau_, cols.begin);
    }
}

template <class T>
Tile<T> UpperBandReduction<T>::copy_of_panel(Index first) const {
    return copy_to_factor(
        graph_, a_.below(first).col_range({first, std::min(a_.cols(), first + band_width)}));
}

/// Returns T, on all ranks.
template <class T>
Tile<T> UpperBandReduction<T>::factor(const Tile<T>& panel, const Tile<T>& r, int cores) const {
    const auto t = graph_.temporary<T>(panel.rank, r.shape(), Layout::column_major);
    const auto urgent = on_chain(graph_, cores);
    graph_.submit(codelets::FactorQr<T>{}, readwrite(panel), write(r), write(t));
    return on_all_ranks(graph_, t);
}

/// All that follows the QR of these columns. It returns the next panel, which is updated in a copy
/// so that it can be factored while the slabs are still being updated.
template <class T>
Tile<T> UpperBandReduction<T>::step(Range cols, const Tile<T>& v, const Tile<T>& t,
                                    const Tile<T>& r) const {
    const Range rest{cols.end, a_.cols()};
    const TiledMatrix<T> a2 = a_.below(cols.end).col_range(rest);
    Tile<T> next = copy_of_panel(cols.end);
    const Tile<T> rows = copy_to_factor(graph_, a_.sub(cols, rest).transposed());
    const Tile<T> w = rows.top(rest.size());

    const Tile<T> own_zw = project(a_.below(cols.begin).col_range(rest), times_triangle(v, t));
    const auto of_rows = graph_.temporary<T>(rows.rank, r.shape(), Layout::column_major);
    {
        const auto urgent = on_chain(graph_, graph_.core_count());
        graph_.submit(codelets::Gemm<T>{{-1, 1}}, read(columns_of(own_zw, first_half)),
                      read(v.top(band_width).transposed()), readwrite(w));
    }
    const Tile<T> s = factor(rows, of_rows, graph_.core_count());
    move_entries(graph_, w, columns_of(own_zw, second_half), Route::all_of(w.shape()));

    const Tile<T> zw = on_all_ranks(graph_, own_zw);
    const Tile<T> vy = left_factors(a2, v.below(band_width), zw, s);
    const auto update = [&](Range of_a2, const Tile<T>& target) {
        graph_.submit(codelets::Gemm<T>{{-1, 1}}, read(vy),
                      read(columns_of(zw.transposed(), of_a2)), readwrite(target));
    };
    {
        const auto urgent = on_chain(graph_, graph_.core_count());
        update({0, next.cols()}, next);
    }
    a2.for_each_local_tile([&](const Tile<T>& slab, const Strip& /*rows*/, const Strip& its) {
        const Range all = its.indices.hull();
        update(all, slab);
        if (!keeps_reflectors_) return;
        const Tile<T> own_w = zw.sub(all, second_half).transposed();
        move_entries(graph_, own_w, a_.sub(cols, rest).col_range(all).only_tile(),
                     Route::all_of(own_w.shape()));
    });
    store_band(cols, r, of_rows);
    if (keeps_reflectors_) take_tau(graph_, s, right_tau_, cols.begin);
    return next;
}

template <class T>
Tile<T> UpperBandReduction<T>::times_triangle(const Tile<T>& v, const Tile<T>& t) const {
    const auto urgent = on_chain(graph_, graph_.core_count());
    Tile<T> product = replica<T>(graph_, v.shape());
    graph_.submit(codelets::Gemm<T>{{1, 0}}, read(v), read(t), write(product));
    return product;
}

/// Z^T with room for W beside it, on the rank that has A's first columns.
template <class T>
Tile<T> UpperBandReduction<T>::project(const TiledMatrix<T>& a, const Tile<T>& vt) const {
    Tile<T> zw =
        graph_.temporary<T>(a.owner_of(0, 0), {a.cols(), second_half.end}, Layout::column_major);
    const Strip rows = a.row_strips().front();
    for (const Strip& cols : a.col_strips()) {
        const Tile<T> slab = a.tile(rows, cols);
        const auto z =
            graph_.temporary<T>(slab.rank, {band_width, slab.cols()}, Layout::column_major,
                                slab.is_local() ? slab.buffer->preferred_gpu() : no_gpu);
        graph_.submit(codelets::InnerProducts<T>{}, read(vt), read(slab), write(z));
        move_entries(graph_, z, zw.sub(cols.indices.hull(), first_half).transposed(),
                     Route::all_of(z.shape()));
    }
    return zw;
}

/// [V2 Y], on all ranks.
template <class T>
Tile<T> UpperBandReduction<T>::left_factors(const TiledMatrix<T>& a2, const Tile<T>& v2,
                                            const Tile<T>& zw, const Tile<T>& s) const {
    Tile<T> vy = replica<T>(graph_, {v2.rows(), second_half.end});
    move_entries(graph_, v2, columns_of(vy, first_half), Route::all_of(v2.shape()));
    const Tile<T> ws = times_triangle(columns_of(zw, second_half), s);
    if constexpr (is_complex<T>) {
        Route conjugating = Route::all_of(ws.shape());
        conjugating.conjugate = true;
        move_entries(graph_, ws, ws, conjugating);
    }
    const Tile<T> weights = replica<T>(graph_, s.shape());
    const Tile<T> y = columns_of(vy, second_half);
    graph_.submit(codelets::Gemm<T>{{1, 0}}, read(columns_of(zw, first_half).transposed()),
                  read(ws), write(weights));
    graph_.submit(codelets::Gemm<T>{{-1, 0}}, read(v2), read(weights), write(y));
    const auto add_slab = [&](const Tile<T>& slab, Range cols, const Tile<T>& sum) {
        graph_.submit(codelets::Gemm<T>{{1, 1}}, read(slab), read(ws.sub(cols, first_half)),
                      readwrite(sum));
    };
    const Tile<T> sum = sum_over_slabs(graph_, a2, y.shape(), add_slab);
    const auto urgent = on_chain(graph_, graph_.core_count());
    add_to(graph_, sum, y);
    return vy;
}

/// These columns of B^T are the transposed R of the step's columns, over the R of its rows.
template <class T>
void UpperBandReduction<T>::store_band(Range cols, const Tile<T>& of_columns,
                                       const Tile<T>& of_rows) const {
    const auto stack = graph_.temporary<T>(band_.rank, {cols.size() + of_rows.rows(), cols.size()},
                                           Layout::column_major);
    move_entries(graph_, of_columns.transposed(), stack.top(cols.size()),
                 Route::all_of(of_columns.shape()));
    if (!of_rows.empty())
        move_entries(graph_, of_rows, stack.below(cols.size()), Route::all_of(of_rows.shape()));
    graph_.submit(codelets::CopyDiagonal<T>{band_width}, read(stack),
                  write(columns_of(band_.below(bulge_room), cols).transposed()));
}

template <class T>
void UpperBandReduction<T>::apply_q(const TiledMatrix<T>& z) const {
    Qr<T>::multiply(graph_, Side::left, Op::none, a_, left_tau_.wait(graph_), z);
}

template <class T>
void UpperBandReduction<T>::apply_p(const TiledMatrix<T>& z) const {
    if (a_.cols() <= band_width) return;
    Qr<T>::multiply(graph_, Side::left, Op::none, a_.transposed().below(band_width),
                    right_tau_.wait(graph_), z.below(band_width));
}

#define INSTANTIATE(T) template class UpperBandReduction<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
