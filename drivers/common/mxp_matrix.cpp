#include "drivers/common/mxp_matrix.hpp"

#include "codelets/entrywise/hpl_generator.hpp"

namespace inlay::driver {

MxpMatrix::MxpMatrix(Graph& graph, Index order, Method method)
    : order_(order), shifts_(order, std::sqrt(order)), shifts_of_moduli_(order) {
    const bool dominant = method == Method::mxp_dominant;
    if (dominant) shifts_ = product(graph, true, Column(order), {Column(order, 1)}).front();
    codelets::HplSequence diagonal(0, 0, order);
    const codelets::HplSequence::Leap to_next(order + 1);
    for (Index i = 0; i < order; ++i) {
        const double entry = diagonal.next(to_next);
        if (dominant) shifts_[i] = shifts_[i] - std::abs(entry) - entry;
        shifts_of_moduli_[i] = std::abs(entry + shifts_[i]) - std::abs(entry);
    }
}

// Nothing has to be fetched, so the workers share out whole rows, wherever their factors lie.
ColumnsOf<double> MxpMatrix::product(Graph& graph, bool of_moduli, const Column& diagonal,
                                     const ColumnsOf<double>& x) const {
    const Range own = own_share(graph, order_);
    const Index workers = graph.has_gpus() ? graph.gpu_count() : graph.core_count();
    const ColumnSums<double> sums({order_, std::ssize(x)});
    for (Index col = 0; col < std::ssize(x) && !own.empty(); ++col) {
        const auto factors =
            columns_tile<double>(graph, graph.rank(), {&x[col], 1}, Range{0, order_});
        for (int worker = 0; const Range rows : cut_up(own, ceil_div(own.size(), workers))) {
            const auto placed =
                graph.with_placement(Placement::on_gpu(graph.has_gpus() ? worker++ : no_gpu));
            const auto part = replica<double>(graph, {rows.size(), 1});
            graph.submit(codelets::MultiplyHpl{rows.begin, of_moduli}, read(factors), write(part));
            sums.add(graph, part, rows, Range{col, col + 1});
        }
    }
    ColumnsOf<double> all = sums.total(graph);
    for (std::size_t col = 0; col < x.size(); ++col) {
        for (Index i = 0; i < order_; ++i) all[col][i] += diagonal[i] * x[col][i];
    }
    return all;
}

ColumnsOf<double> MxpMatrix::times(Graph& graph, const ColumnsOf<double>& x) const {
    return product(graph, false, shifts_, x);
}

ColumnsOf<double> MxpMatrix::moduli_times(Graph& graph, const ColumnsOf<double>& weights) const {
    return product(graph, true, shifts_of_moduli_, weights);
}

void MxpMatrix::round_into(Graph& graph, const Column& scales, const TiledMatrix<float>& b) const {
    const ColumnsOf<double> both{scales, shifts_};
    std::map<Index, Tile<double>> by_strip;
    b.for_each_local_tile([&](const Tile<float>& tile, const Strip& row, const Strip& col) {
        Tile<double>& own = by_strip[row.number];
        if (own.empty()) own = columns_tile<double>(graph, tile.rank, both, row.indices);
        graph.submit(codelets::RoundHpl{{row.indices, col.indices.hull().begin, order_}}, read(own),
                     write(tile));
    });
}

}  // namespace inlay::driver
