#include "algorithms/eigen/eigen.hpp"

#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/eigen/band.hpp"
#include "algorithms/eigen/divide_and_conquer.hpp"
#include "algorithms/eigen/slabs.hpp"
#include "codelets/eigen/vendor_heev.hpp"

namespace inlay {
namespace {

/// The standard problem, in a copy of A's triangle whose norm is near 1.
template <class T>
class StandardProblem {
public:
    StandardProblem(Graph& graph, const TiledMatrix<T>& lower, const EigenRequest<T>& request)
        : graph_(graph),
          request_(request),
          given_(lower),
          a_(matrix_of_slabs<T>(graph, lower.shape(), request.width.value_or(lower.rows()))) {}

    Index solve() {
        const std::optional<int> exponent = copy_and_scale();
        if (!exponent) return give_nans();
        exponent_ = *exponent;
        return request_.width ? solve_in_stages(*request_.width) : solve_by_vendor();
    }

private:
    std::optional<int> copy_and_scale() {
        scale(graph_, 0, a_);
        Triangles<T>::copy(graph_, Triangle::lower, given_, a_, OnDiagonal::real_parts);
        return scale_into_range(graph_, a_, request_.width ? exponent_near_one : 0);
    }

    Index solve_in_stages(Index width) {
        const Index n = a_.rows();
        const bool vectors = !request_.vectors.empty();
        const auto room = make_room_for_stages<T>(graph_, n);

        const BandReduction<T> band(graph_, a_, vectors);
        graph_.end_stage("band");
        const BulgeChase<T> tridiagonal(graph_, codelets::BandKind::hermitian, band.band(),
                                        vectors);
        graph_.end_stage("bulges");
        const DivideAndConquer spectrum(
            graph_, tridiagonal.matrix(),
            {false, largest_leaf(width), std::numeric_limits<Real<T>>::epsilon() / 2, vectors});
        const Range wanted = deliver(spectrum.values());
        graph_.end_stage("eigenvalues");
        const TiledMatrix<T> target = request_.vectors_for(wanted.size());
        if (target.empty()) return wanted.size();

        form_in_slabs(graph_, target, width, [&](const TiledMatrix<T>& z) {
            spectrum.form_vectors(codelets::Vectors::eigen, wanted.begin, z);
            graph_.end_stage("tridiagonal's vectors");
            tridiagonal.apply_p(z);
            graph_.end_stage("bulges' reflectors");
            band.apply_q(z);
        });
        graph_.end_stage("band's reflectors");
        return wanted.size();
    }

    Index solve_by_vendor() {
        codelets::VendorHeev<T> heev{!request_.vectors.empty()};
        const Tile<T> a = a_.only_tile();
        const Index n = a.rows();
        const auto values = graph_.temporary<Real<T>>(a.rank, {n + 1, 1}, Layout::column_major);
        const auto work =
            graph_.temporary<T>(a.rank, heev.workspace(n, graph_.has_gpus()), Layout::column_major);
        const auto attempt = [&] {
            graph_.submit(heev, readwrite(a), write(values), write(work));
            return entries_of_replica(graph_, on_all_ranks(graph_, values));
        };
        std::vector<Real<T>> all = attempt();
        if (heev.info_in(all.back()) != 0) {
            copy_and_scale();
            heev.dithers = true;
            all = attempt();
        }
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
        const Index count = request_.spectrum.places_among(a_.rows()).size();
        fill_with_nans(graph_, request_.vectors_for(count));
        std::fill_n(request_.values.begin(), count, std::numeric_limits<Real<T>>::quiet_NaN());
        return count;
    }

    Graph& graph_;
    const EigenRequest<T>& request_;
    TiledMatrix<T> given_;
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
