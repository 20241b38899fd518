#include "algorithms/svd/decomposition.hpp"

#include "algorithms/blas/gemm.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/eigen/slabs.hpp"
#include "algorithms/svd/svd_plan.hpp"
#include "codelets/svd/polar_svd.hpp"
#include "codelets/svd/vendor_svd.hpp"

namespace inlay {
namespace {

/// cuSOLVER's reflectors are not, where a column's squares underflow. Its values are then wrong
/// too.
template <class T>
bool is_unitary(Graph& graph, const TiledMatrix<T>& v, const TiledMatrix<T>& work) {
    Triangles<T>::set_identity(graph, work);
    gemm<T, T>(graph, 1, v.adjoint(), v, -1, work);
    const double allowed =
        10 * std::sqrt(double(v.cols())) * std::numeric_limits<Real<T>>::epsilon();
    return largest_part(graph, work) <= allowed || !graph.has_entries();
}

}  // namespace

template <class T>
Decomposition<T>::Decomposition(Graph& graph, const TiledMatrix<T>& a, PanelWidth width,
                                Index vectors)
    : graph_(graph), shape_(a.shape()), width_(width) {
    const MatrixInfo info{"A", a.rows(), a.cols(), sizeof(T), sizeof(Real<T>), a.layout(), shape_};
    if (!width && !vendors_svd(graph.engine(), info, vectors, graph.ranks().size() > 1).on_gpu) {
        decompose_by_lapack(a, vectors);
        return;
    }
    const int exponent = scale_into_range(graph, a, exponent_near_one).value_or(0);
    if (width || !decompose_by_cusolver(a, vectors)) {
        width_ = width.value_or(round_up(a.cols(), codelets::band_width));
        decompose_in_stages(a, *width_, vectors > 0);
    }
    for (double& value : values_) value = std::ldexp(value, exponent);
}

template <class T>
void Decomposition<T>::decompose_in_stages(const TiledMatrix<T>& a, Index width,
                                           bool keeps_vectors) {
    const auto room = make_room_for_stages<T>(graph_, a.rows());
    const UpperBandReduction<T> band(graph_, a, keeps_vectors);
    graph_.end_stage("band");
    const BulgeChase<T> bidiagonal(graph_, codelets::BandKind::triangular, band.band(),
                                   keeps_vectors);
    graph_.end_stage("bulges");
    // LAPACK's QR iteration on a bidiagonal leaf grows as the cube of its order.
    const bool may_be_short =
        graph_.has_gpus() && graph_.ranks().size() == 1 && a.cols() <= tuning::widest_inline;
    const Index leaf =
        std::min(largest_leaf(width) / 4, may_be_short ? tuning::largest_short_svd_leaf : width);
    const DivideAndConquer solved(
        graph_, bidiagonal.matrix(),
        {true, leaf, std::numeric_limits<Real<T>>::epsilon() / 2, keeps_vectors});
    graph_.end_stage("singular values");
    values_ = solved.values();
    if (keeps_vectors) stages_.emplace(Stages{band, bidiagonal, solved});
}

template <class T>
void Decomposition<T>::decompose_by_lapack(const TiledMatrix<T>& a, Index vectors) {
    const auto [m, n] = shape_;
    const Tile<T> tile = a.only_tile();
    const auto values = graph_.temporary<Real<T>>(tile.rank, {n, 1}, Layout::column_major);
    if (vectors == 0) {
        graph_.submit(codelets::VendorSvd<T>{}, readwrite(tile), write(values));
    } else {
        const TiledMatrix<T> u = matrix_of_slabs<T>(graph_, {m, vectors > n ? m : n}, m);
        const TiledMatrix<T> vh = matrix_of_slabs<T>(graph_, {n, n}, n);
        graph_.submit(codelets::VendorSvd<T>{}, readwrite(tile), write(values),
                      write(u.only_tile()), write(vh.only_tile()));
        from_vendor_ = {u, vh.transposed()};
    }
    const std::vector<Real<T>> found = entries_of_replica(graph_, on_all_ranks(graph_, values));
    values_.assign(found.begin(), found.end());
}

template <class T>
bool Decomposition<T>::decompose_by_cusolver(const TiledMatrix<T>& a, Index vectors) {
    using Codelet = codelets::PolarSvd<T>;
    const auto [m, n] = shape_;
    const TiledMatrix<T> u = matrix_of_slabs<T>(graph_, {m, vectors > n ? m : n}, m);
    const TiledMatrix<T> v = matrix_of_slabs<T>(graph_, {n, n}, n);
    const Shape room = Codelet::workspace(shape_);
    const TiledMatrix<T> work = matrix_of_slabs<T>(graph_, room, room.cols);
    const auto values = replica<Real<T>>(graph_, {n, 1});
    graph_.submit(Codelet{}, read(a.only_tile()), write(values), write(u.only_tile()),
                  write(v.only_tile()), write(work.only_tile()));
    const std::vector<Real<T>> found = entries_of_replica(graph_, values);
    if (graph_.has_entries() && !Codelet::is_accurate(found.front(), found.back())) return false;
    if (!is_unitary(graph_, v, work.sub(v.all_rows(), v.all_cols()))) return false;
    values_.assign(found.begin(), found.end());
    from_vendor_ = {u, v.conjugate()};
    return true;
}

// The chase took B^T to a lower bidiagonal, so its P belongs to the right side, and its Q to the
// left.
template <class T>
void Decomposition<T>::form(Side side, const TiledMatrix<T>& target) const {
    if (target.empty()) return;
    const bool left = side == Side::left;
    if (!width_)
        return copy(graph_, from_vendor_.at(left ? 0 : 1).col_range(target.all_cols()), target);
    const Stages& stages = stages_.value();
    const auto room = make_room_for_stages<T>(graph_, shape_.rows);
    form_in_slabs(graph_, target, *width_, [&](const TiledMatrix<T>& z) {
        const Index n = shape_.cols;
        const TiledMatrix<T> top = z.sub({0, n}, {0, std::min(n, z.cols())});
        surround_with_identity(graph_, z, n);
        stages.solved.form_vectors(left ? codelets::Vectors::left : codelets::Vectors::right, 0,
                                   top);
        graph_.end_stage("bidiagonal's vectors");
        left ? stages.bidiagonal.apply_q(top) : stages.bidiagonal.apply_p(top);
        graph_.end_stage("bulges' reflectors");
        left ? stages.band.apply_q(z) : stages.band.apply_p(z);
    });
    graph_.end_stage("band's reflectors");
}

template <class T>
TiledMatrix<T> Decomposition<T>::formed(Side side, Index count) const {
    const Shape shape{side == Side::left ? shape_.rows : shape_.cols, count};
    TiledMatrix<T> vectors =
        matrix_of_slabs<T>(graph_, shape, width_ ? slab_width(shape, *width_) : count);
    form(side, vectors);
    return vectors;
}

#define INSTANTIATE(T) template class Decomposition<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
