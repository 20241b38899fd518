#include "algorithms/qr/block_reflector.hpp"

#include <bit>

#include "algorithms/common/movement.hpp"
#include "algorithms/common/trailing_update.hpp"
#include "algorithms/common/triangles.hpp"
#include "algorithms/common/tuning.hpp"
#include "codelets/blas/trmm.hpp"
#include "codelets/qr/factor_qr.hpp"
#include "codelets/qr/form_triangle.hpp"
#include "codelets/qr/inner_products.hpp"

namespace inlay {
namespace {

/// With the panel's row strips, in the process column of its first entry.
template <class T>
TiledMatrix<T> temporary_panel(Graph& graph, const TiledMatrix<T>& panel) {
    const int column = panel.col_strips().front().process;
    std::vector<Strip> rows = panel.row_strips();
    std::vector<int> ranks;
    for (const int process : processes_of(rows)) ranks.push_back(panel.owner(process, column));
    for (Strip& row : rows)
        row.process =
            int(std::ranges::find(ranks, panel.owner(row.process, column)) - ranks.begin());
    return graph.temporary_matrix<T>({Axis(std::move(rows)), Axis(panel.cols(), panel.cols(), 1),
                                      ProcessGrid(int(ranks.size()), 1, ranks)},
                                     Layout::column_major);
}

}  // namespace

template <class T>
BlockReflector<T>::BlockReflector(Graph& graph, const TiledMatrix<T>& panel)
    : graph_(graph),
      v_(temporary_panel(graph, panel)),
      t_(temporary_beside(graph, panel, {panel.cols(), panel.cols()})) {}

template <class T>
BlockReflector<T> BlockReflector<T>::by_factoring(Graph& graph, const TiledMatrix<T>& panel,
                                                  bool is_applied) {
    BlockReflector made(graph, panel);
    const TiledMatrix<T> r = temporary_beside(graph, panel, made.t_.shape());
    if (panel.row_strips().size() == 1) {
        copy(graph, panel, made.v_);
        graph.submit(codelets::FactorQr<T>{is_applied}, readwrite(made.v_.only_tile()),
                     write(r.only_tile()), write(made.t_.only_tile()));
    } else {
        made.factor_by_strips(panel, r.only_tile());
    }
    copy(graph, made.v_, panel);
    Triangles<T>::copy(graph, Triangle::upper, r, panel.row_range(panel.all_cols()));
    return made;
}

// TSQR. Each strip's rows below the top square are reduced to their R, where they lie. These are
// stacked under the top square, and the stack has the panel's R and T. A strip's rows of V are its
// own Q times its rows of the stack's V.
template <class T>
void BlockReflector<T>::factor_by_strips(const TiledMatrix<T>& panel, const Tile<T>& r) const {
    const Index width = panel.cols();
    const Range all = panel.all_cols();
    const auto temporary = [&](int rank, Index rows) {
        return graph_.temporary<T>(rank, {rows, width}, Layout::column_major);
    };
    const auto is_reduced = [&](const Strip& strip) { return strip.indices.size() > 2 * width; };
    const TiledMatrix<T> below = v_.below(width);
    const std::vector<Strip> strips = below.row_strips();
    std::vector<Range> places{all};
    for (const Strip& strip : strips) {
        const Index first = places.back().end;
        places.push_back({first, first + (is_reduced(strip) ? width : strip.indices.size())});
    }

    const Tile<T> stack = temporary(r.rank, places.back().end);
    collect_into(graph_, panel, all, all, stack.top(width));
    std::vector<std::pair<Tile<T>, Tile<T>>> own_reflectors(strips.size());
    for (std::size_t i = 0; i < strips.size(); ++i) {
        const Tile<T> place = stack.sub(places[i + 1], all);
        if (!is_reduced(strips[i])) {
            collect_into(graph_, panel.below(width), strips[i].indices, all, place);
            continue;
        }
        const int rank = below.owner(strips[i].process, 0);
        auto& [v, t] =
            own_reflectors[i] = {temporary(rank, strips[i].indices.size()), temporary(rank, width)};
        const Tile<T> own_r = temporary(rank, width);
        collect_into(graph_, panel.below(width), strips[i].indices, all, v);
        graph_.submit(codelets::FactorQr<T>{}, readwrite(v), write(own_r), write(t));
        move_entries(graph_, own_r, place, Route::all_of(place.shape()));
    }
    graph_.submit(codelets::FactorQr<T>{}, readwrite(stack), write(r), write(t_.only_tile()));

    deposit(graph_, stack.top(width), v_, all, all);
    for (std::size_t i = 0; i < strips.size(); ++i) {
        const Tile<T> target = below.tile(strips[i], below.col_strips().front());
        const Tile<T> rows = send_to(graph_, stack.sub(places[i + 1], all), target.rank);
        Route route = Route::all_of(rows.shape());
        if (is_reduced(strips[i])) {
            const auto& [v, t] = own_reflectors[i];
            const Tile<T> weights = temporary(target.rank, width);
            graph_.submit(codelets::InnerProducts<T>{}, read(v.top(width)), read(rows),
                          write(weights));
            graph_.submit(codelets::Trmm<T>{Triangle::upper}, read(t), readwrite(weights));
            graph_.submit(codelets::Gemm<T>{{-1, 0}}, read(v), read(weights), write(target));
            route.merge = Merge::add;
        }
        move_entries(graph_, rows, target, route);
    }
}

template <class T>
BlockReflector<T> BlockReflector<T>::stored_in(Graph& graph, const TiledMatrix<T>& panel,
                                               std::span<const T> tau) {
    BlockReflector made(graph, panel);
    const TiledMatrix<T>& v = made.v_;
    copy(graph, panel, v);
    Triangles<T>::clear(graph, Triangle::upper, OnDiagonal::ones, v.row_range(v.all_cols()));
    const Tile<T> gram =
        made.project(made.rows_beside(v), v, v.row_strips(), v.col_strips().front());
    graph.submit(codelets::FormTriangle<T>{{tau.begin(), tau.end()}}, readwrite(gram),
                 write(made.t_.only_tile()));
    return made;
}

/// For each of C's row strips, V's same rows, on the ranks that have that strip.
template <class T>
std::vector<Tile<T>> BlockReflector<T>::rows_beside(const TiledMatrix<T>& c) const {
    const std::vector<Strip> cols = c.col_strips();
    std::vector<Tile<T>> parts;
    for (const Strip& row : c.row_strips())
        parts.push_back(fetch(graph_, v_, row.indices, v_.all_cols(), owners_along(c, row, cols)));
    return parts;
}

/// V^H times a column strip of C, summed on the rank that has the strip's first rows. The sum goes
/// by halves, so that its error hardly grows with the number of row strips.
template <class T>
Tile<T> BlockReflector<T>::project(std::span<const Tile<T>> v_rows, const TiledMatrix<T>& c,
                                   std::span<const Strip> rows, const Strip& col) const {
    if (const std::size_t half = rows.size() / 2; half > 0) {
        Tile<T> sum = project(v_rows.first(half), c, rows.first(half), col);
        add_to(graph_, project(v_rows.subspan(half), c, rows.subspan(half), col), sum);
        return sum;
    }
    const Tile<T> tile = c.tile(rows.front(), col);
    auto own = graph_.temporary<T>(tile.rank, {v_.cols(), tile.cols()}, Layout::column_major);
    graph_.submit(codelets::InnerProducts<T>{}, read(v_rows.front()), read(tile), write(own));
    return own;
}

template <class T>
void BlockReflector<T>::apply(Op op, const TiledMatrix<T>& c, const PriorityAt& priority_at) const {
    if (c.empty()) return;
    const std::vector<Strip> rows = c.row_strips();
    const std::vector<Tile<T>> v_rows = rows_beside(c);
    // The guard would refuse V's triangle, and all rows with it.
    const Index apart = graph_.emulation() ? std::min(v_.cols(), v_rows.front().rows()) : 0;
    std::vector<UpdateOperand<T>> v_parts(v_rows.begin(), v_rows.end());
    v_parts.front() = UpdateOperand<T>(v_rows.front().below(apart));
    // GEMM conjugates T as it goes.
    const bool by_gemm =
        graph_.has_gpus() && graph_.ranks().size() == 1 && v_.cols() <= tuning::widest_t_by_gemm;
    const TiledMatrix<T> t = op == Op::none ? t_ : by_gemm ? t_.transposed() : t_.adjoint();
    const Tile<T> triangle =
        fetch(graph_, t, t.all_rows(), t.all_cols(), owners_along(c, rows.front(), c.col_strips()));
    const auto times_t = [&](const Tile<T>& x) {
        if (!by_gemm) {
            graph_.submit(codelets::Trmm<T>{op == Op::none ? Triangle::upper : Triangle::lower},
                          read(triangle), readwrite(x));
            return x;
        }
        auto product = graph_.temporary<T>(x.rank, x.shape(), Layout::column_major);
        graph_.submit(codelets::Gemm<T>{{1, 0, is_complex<T> && op != Op::none}}, read(triangle),
                      read(x), write(product));
        return product;
    };
    // `project` holds a sum for each level of its tree.
    const double of_one_sum =
        graph_.largest_copy() / sizeof(T) / double(std::bit_width(rows.size()));
    const auto most_weights = Index(std::min<double>(1 << 22, of_one_sum));
    for (const Strip& strip : c.local_col_strips()) {
        const auto of_column = graph_.with_priority(
            priority_at ? priority_at(strip.indices.hull().begin) : graph_.priority());
        for (const Strip& col : strip.pieces(std::max(v_.cols(), most_weights / v_.cols()))) {
            const Tile<T> weights = share(graph_, times_t(project(v_rows, c, rows, col)),
                                          owners_along(c.transposed(), col, rows));
            graph_.submit(codelets::Gemm<T>{{-1, 1}}, read(v_rows.front().top(apart)),
                          read(weights), readwrite(c.tile(rows.front(), col).top(apart)));
            for (std::size_t i = 0; i < rows.size(); ++i)
                submit_product(graph_, {-1, 1}, v_parts[i], weights,
                               c.tile(rows[i], col).below(i == 0 ? apart : 0));
        }
    }
}

template class BlockReflector<float>;
template class BlockReflector<double>;
template class BlockReflector<std::complex<float>>;
template class BlockReflector<std::complex<double>>;

}  // namespace inlay
