#include "algorithms/eigen/band.hpp"

#include "algorithms/eigen/eigen_plan.hpp"
#include "algorithms/qr/qr.hpp"
#include "codelets/eigen/multiply_strip.hpp"
#include "codelets/eigen/two_sided_factors.hpp"
#include "codelets/entrywise/scale.hpp"
#include "codelets/qr/factor_qr.hpp"

namespace inlay {
namespace {

using codelets::band_width;

/// Calls `visit(tile, its columns)` for this rank's strips of a square, from the diagonal down.
template <class T, class Visit>
void for_each_lower_strip(const TiledMatrix<T>& a, Visit visit) {
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip& /*rows*/, const Strip& cols) {
        visit(tile.below(cols.indices.hull().begin), cols.indices.hull());
    });
}

}  // namespace

// The next panel is updated and factored in a copy, while the strips are still being updated.
template <class T>
BandReduction<T>::BandReduction(Graph& graph, TiledMatrix<T> a, bool keeps_q)
    : graph_(graph),
      a_(std::move(a)),
      keeps_q_(keeps_q),
      tau_(blank_diagonal<T>(std::max<Index>(0, a_.rows() - band_width))) {
    const auto on_chain = [&](int cores) { return graph.with_priority(Priority{1, true, cores}); };
    constexpr Shape square{band_width, band_width};
    Tile<T> panel = copy_of_panel(0);
    for (Index first = 0; first + band_width < a_.rows(); first += band_width) {
        const Range rest{first + band_width, a_.rows()};
        const TiledMatrix<T> trailing = a_.sub(rest, rest);
        const auto r = graph.temporary<T>(panel.rank, square, Layout::column_major);
        const auto own_t = graph.temporary<T>(panel.rank, square, Layout::column_major);
        {
            const auto urgent = on_chain(ceil_div(graph.core_count(), 4));
            graph.submit(codelets::FactorQr<T>{}, readwrite(panel), write(r), write(own_t));
        }
        const Tile<T> v = on_all_ranks(graph, panel);
        const Tile<T> t = on_all_ranks(graph, own_t);
        const Tile<T> next = copy_of_panel(rest.begin);
        const Tile<T> y = multiply(trailing, v);
        const auto factors = replica<T>(graph, {v.rows(), 3 * Index{band_width}});
        {
            const auto urgent = on_chain(graph.core_count());
            graph.submit(codelets::TwoSidedFactors<T>{}, read(v), read(t), readwrite(y),
                         write(factors));
            if (!next.empty()) {
                subtract(factors, {band_width, rest.size()}, {0, band_width},
                         next.top(rest.size() - band_width));
            }
        }
        store_panel(first, panel, r);
        for_each_lower_strip(trailing, [&](const Tile<T>& strip, Range cols) {
            subtract(factors, {cols.begin, rest.size()}, cols, strip);
        });
        panel = next;
        if (!keeps_q) continue;
        tau_.take_in(graph, t, [first](std::vector<T>& all, Block<const T> found) {
            for (Index i = 0; i < std::min(found.rows, std::ssize(all) - first); ++i)
                all[first + i] = found(i, i);
        });
    }
}

template <class T>
TiledMatrix<T> BandReduction<T>::panel_at(Index first) const {
    return a_.sub({first + band_width, a_.rows()}, {first, first + band_width});
}

/// Rows of zeros make the last one square. Its surplus reflectors then do nothing.
template <class T>
Tile<T> BandReduction<T>::copy_of_panel(Index first) const {
    if (first + band_width >= a_.rows()) return {};
    const Tile<T> panel = panel_at(first).only_tile();
    const auto copy = graph_.temporary<T>(
        panel.rank, {std::max<Index>(panel.rows(), band_width), band_width}, Layout::column_major);
    graph_.submit(codelets::Scale<T>{0}, write(copy.below(panel.rows())));
    move_entries(graph_, panel, copy, Route::all_of(panel.shape()));
    return copy;
}

template <class T>
void BandReduction<T>::store_panel(Index first, const Tile<T>& v, const Tile<T>& r) const {
    const Tile<T> panel = panel_at(first).only_tile();
    const Index top = std::min<Index>(panel.rows(), band_width);
    if (keeps_q_) move_entries(graph_, v, panel, Route::all_of(panel.shape()));
    graph_.submit(codelets::AddTriangle<T>{Triangle::upper}, read(r.top(top)),
                  readwrite(panel.top(top)));
}

/// The trailing matrix times V, on all ranks. Each worker adds its strips' parts to a sum of its
/// own.
template <class T>
Tile<T> BandReduction<T>::multiply(const TiledMatrix<T>& trailing, const Tile<T>& v) const {
    const Index lanes = graph_.has_gpus() ? tuning::sums_on_a_gpu : graph_.core_count();
    std::vector<Tile<T>> sums;
    const auto add_sum = [&](int gpu) {
        sums.push_back(replica<T>(graph_, v.shape(), gpu));
        graph_.submit(codelets::Scale<T>{0}, write(sums.back()));
    };
    std::map<int, Index> strips_so_far;
    std::map<std::pair<int, Index>, std::size_t> sum_of_lane;
    for_each_lower_strip(trailing, [&](const Tile<T>& strip, Range cols) {
        // The strips get shorter, so they are dealt back and forth.
        const int gpu = strip.buffer->preferred_gpu();
        const Index turn = strips_so_far[gpu]++ % (2 * lanes);
        const auto [sum, is_new] =
            sum_of_lane.try_emplace({gpu, std::min(turn, 2 * lanes - 1 - turn)}, sums.size());
        if (is_new) add_sum(gpu);
        const Range rows{cols.begin, trailing.rows()};
        graph_.submit(codelets::MultiplyStrip<T>{}, read(strip), read(v.sub(rows, {0, band_width})),
                      readwrite(sums[sum->second].sub(rows, {0, band_width})));
    });
    if (sums.empty()) add_sum(no_gpu);
    for (std::size_t step = 1; step < sums.size(); step *= 2) {
        for (std::size_t i = 0; i + step < sums.size(); i += 2 * step)
            add_to(graph_, sums[i + step], sums[i]);
    }
    add_up_over_ranks(graph_, sums.front());
    return sums.front();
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
