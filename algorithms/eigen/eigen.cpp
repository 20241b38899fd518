#include "algorithms/eigen/eigen.hpp"

#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/eigen/band.hpp"
#include "algorithms/eigen/divide_and_conquer.hpp"
#include "algorithms/eigen/eigen_plan.hpp"
#include "codelets/eigen/vendor_heev.hpp"

namespace inlay {
namespace {

/// Its tiles are whole columns, and go round all the ranks.
template <class T>
TiledMatrix<T> matrix_of_slabs(Graph& graph, Shape shape, Index width) {
    const std::vector<int> ranks = all_ranks(graph);
    const auto owners =
        deal_blocks(ceil_div(shape.cols, width), std::vector<double>(ranks.size(), 1));
    return graph.matrix<T>({Axis(shape.rows, uncut, 1), Axis(shape.cols, width, 1, owners),
                            ProcessGrid(1, int(ranks.size()), ranks)},
                           Layout::column_major);
}

/// The standard problem, in a copy of A's triangle whose norm is near 1.
template <class T>
class StandardProblem {
public:
    StandardProblem(Graph& graph, const TiledMatrix<T>& lower, const EigenRequest<T>& request)
        : graph_(graph),
          request_(request),
          a_(matrix_of_slabs<T>(graph, lower.shape(), request.width.value_or(lower.rows()))) {
        scale(graph, 0, a_);
        Triangles<T>::copy(graph, Triangle::lower, lower, a_, OnDiagonal::real_parts);
    }

    Index solve() {
        const double largest = largest_part(graph_, a_);
        if (std::isinf(largest)) return give_nans();
        constexpr int harmless = 16;
        if (largest > 0 && std::abs(std::ilogb(largest)) > harmless)
            exponent_ = std::ilogb(largest);
        for (const int half : {exponent_ / 2, exponent_ - exponent_ / 2})  // the whole may overflow
            scale(graph_, std::ldexp(Real<T>(1), -half), a_);
        return request_.width ? solve_in_stages(*request_.width) : solve_by_vendor();
    }

private:
    Index solve_in_stages(Index width) {
        const Index n = a_.rows();
        const bool vectors = !request_.vectors.empty();
        const auto room = graph_.with_workspace(std::size_t(eigen_temporaries(
            n, sizeof(T), {graph_.core_count(), graph_.gpu_count()}, graph_.ranks().size())));

        const BandReduction<T> band(graph_, a_, vectors);
        graph_.end_stage("band");
        const TridiagonalReduction<T> tridiagonal(graph_, band.band(), vectors);
        graph_.end_stage("bulges");
        const DivideAndConquer spectrum(
            graph_, tridiagonal.matrix(),
            {largest_leaf(width), std::numeric_limits<Real<T>>::epsilon() / 2, vectors});
        const Range wanted = deliver(spectrum.values());
        graph_.end_stage("eigenvalues");
        const TiledMatrix<T> target = request_.vectors_for(wanted.size());
        if (target.empty()) return wanted.size();

        const bool in_place = graph_.ranks().size() == 1 &&
                              target.layout() == Layout::column_major &&
                              target.row_strips().size() == 1;
        const TiledMatrix<T> z = in_place ? target
                                          : matrix_of_slabs<T>(graph_, target.shape(),
                                                               slab_width(target.shape(), width));
        spectrum.form_vectors(wanted.begin, z);
        graph_.end_stage("tridiagonal's vectors");
        tridiagonal.apply_q(z);
        graph_.end_stage("bulges' reflectors");
        band.apply_q(z);
        if (!in_place) copy(graph_, z, target);
        graph_.end_stage("band's reflectors");
        return wanted.size();
    }

    Index solve_by_vendor() {
        const codelets::VendorHeev<T> heev{!request_.vectors.empty()};
        const Tile<T> a = a_.only_tile();
        const Index n = a.rows();
        const auto values = graph_.temporary<Real<T>>(a.rank, {n + 1, 1}, Layout::column_major);
        const auto work =
            graph_.temporary<T>(a.rank, heev.workspace(n, graph_.has_gpus()), Layout::column_major);
        graph_.submit(heev, readwrite(a), write(values), write(work));
        const HostValue found(std::vector<Real<T>>(n + 1));
        found.take_in(graph_, on_all_ranks(graph_, values), [](auto& all, auto column) {
            std::copy_n(column.data, column.rows, all.data());
        });
        const std::vector<Real<T>>& all = found.wait(graph_);
        if (const int info = heev.info_in(all.back()); info != 0)
            throw SharedError(Fault::task, fmt::format("the vendor's heevd gave info = {}", info));
        const Range wanted = deliver({all.begin(), all.end() - 1});
        if (const TiledMatrix<T> z = request_.vectors_for(wanted.size()); !z.empty())
            copy(graph_, a_.col_range({wanted.begin, wanted.begin + z.cols()}), z);
        return wanted.size();
    }

    /// Gives the caller those of the scaled matrix's eigenvalues that it wants, and returns their
    /// places.
    Range deliver(const std::vector<double>& scaled) const {
        std::vector<Real<T>> values(scaled.size());
        std::ranges::transform(scaled, values.begin(),
                               [&](double value) { return Real<T>(std::ldexp(value, exponent_)); });
        const auto count_up_to = [&](double bound) -> Index {
            if (bound == -HUGE_VAL) return 0;  // a value may have overflowed to that
            return std::ranges::count_if(values, [&](double value) { return value <= bound; });
        };
        const Spectrum& asked = request_.spectrum;
        const Range wanted = asked.kind == Spectrum::Kind::interval
                                 ? Range{count_up_to(asked.above), count_up_to(asked.up_to)}
                                 : asked.places_among(a_.rows());
        std::copy_n(values.begin() + wanted.begin, wanted.size(), request_.values.begin());
        return wanted;
    }

    /// No interval can be said to be empty then.
    Index give_nans() const {
        constexpr Real<T> nan = std::numeric_limits<Real<T>>::quiet_NaN();
        const Index count = request_.spectrum.places_among(a_.rows()).size();
        for (const Real<T> factor : {Real<T>(0), nan})
            scale(graph_, factor, request_.vectors_for(count));
        std::fill_n(request_.values.begin(), count, nan);
        return count;
    }

    Graph& graph_;
    const EigenRequest<T>& request_;
    TiledMatrix<T> a_;
    int exponent_ = 0;  // the copy is A over this power of two
};

}  // namespace

template <class T>
EigenStatus solve_standard(Graph& graph, Triangle triangle, const TiledMatrix<T>& a,
                           const EigenRequest<T>& request) {
    if (request.spectrum.places_among(a.rows()).empty()) return {};
    const Index found =
        StandardProblem<T>(graph, triangle == Triangle::lower ? a : a.adjoint(), request).solve();
    return {request.vectors.empty() ? 0 : found - request.vectors_for(found).cols(), found};
}

#define INSTANTIATE(T)                                                           \
    template EigenStatus solve_standard(Graph&, Triangle, const TiledMatrix<T>&, \
                                        const EigenRequest<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
