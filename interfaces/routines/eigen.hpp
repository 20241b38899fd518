#pragma once

#include "algorithms/cholesky/cholesky_plan.hpp"
#include "algorithms/common/triangles.hpp"
#include "algorithms/eigen/eigen_plan.hpp"
#include "algorithms/eigen/generalized.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// As LAPACK's one-stage method counts them, whatever is done.
template <class T>
double eigen_flops(Shape a, Index vectors) {
    return flop_weight<T> * a.entries() * (4 * double(a.rows) / 3 + 2 * double(vectors));
}

inline void require_spectrum(const MatrixInfo& a, const Spectrum& spectrum) {
    require_square(a);
    const auto [first, end] = spectrum.places_among(a.rows);
    require(0 <= first && first <= end && end <= a.rows, "{}, so it has no eigenvalues [{}, {})", a,
            first, end);
    require(spectrum.kind != Spectrum::Kind::interval || spectrum.above < spectrum.up_to,
            "({}, {}] is no interval", spectrum.above, spectrum.up_to);
}

/// How many vectors Z may get.
inline Index vectors_in(Shape z, const Spectrum& spectrum) {
    return std::min(z.cols, spectrum.places_among(z.rows).size());
}
inline Index vectors_in(Shape a, const Spectrum& spectrum, Job job) {
    return job == Job::vectors ? vectors_in(a, spectrum) : 0;
}

inline void require_room_for_vectors(const MatrixInfo& a, const MatrixInfo& z,
                                     const Spectrum& spectrum) {
    if (z.cols == 0) return;
    require(z.rows == a.rows, "{} and {}: they must have as many rows", a, z);
    const Index wanted = spectrum.places_among(a.rows).size();
    require(spectrum.kind == Spectrum::Kind::interval || wanted <= z.cols,
            "{}, and {} eigenvectors are wanted", z, wanted);
}

inline void require_pencil(const MatrixInfo& a, const MatrixInfo& b) {
    require_square(a);
    require(a.shape() == b.shape(), "{} and {}: they must have one shape", a, b);
}

/// With the tiles of a B that is factored, and room for that and for the standard form.
inline Plan with_pencil(Plan plan, const Target& target, Triangle triangle, const MatrixInfo& b) {
    const Plan cholesky = plan_cholesky(target, triangle, b);
    plan.workspace = std::max({plan.workspace, cholesky.workspace, 2 * square_workspace(b)});
    return std::move(plan).with(cholesky.tilings.front());
}

/// A's eigenvalues, and in its place their vectors.
template <class T>
struct Heev {
    using Result = EigenStatus;
    static constexpr const char* name = "heev";
    static constexpr Roles operands{output<T>("A")};

    Job job = Job::vectors;
    Triangle triangle = Triangle::lower;
    std::span<Real<T>> values{};
    Spectrum spectrum{};
    static constexpr std::tuple parameters{
        agreed("job", &Heev::job), agreed("triangle", &Heev::triangle),
        vector("values", &Heev::values), agreed("spectrum", &Heev::spectrum)};

    [[nodiscard]] WrittenTriangles written_triangles() const {
        return job == Job::values ? WrittenTriangles{triangle} : WrittenTriangles{};
    }
    [[nodiscard]] double flops(Shape a) const {
        return eigen_flops<T>(a, vectors_in(a, spectrum, job));
    }
    void check(const MatrixInfo& a) const { require_spectrum(a, spectrum); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a) const {
        const Index vectors = vectors_in(a.shape(), spectrum, job);
        Plan plan = plan_eigen(target, a, vectors);
        plan.tilings = {vectors > 0 ? tiling_of_vectors(target, a, vectors, plan)
                                    : tiling_of_triangle(target, a, triangle)};
        return plan;
    }
    [[nodiscard]] EigenRequest<T> request(const TiledMatrix<T>& a, PanelWidth width) const {
        return {spectrum, values, job == Job::vectors ? a : a.col_range({}), width};
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth width) const {
        return [status = solve_standard(graph, triangle, a, request(a, width))] { return status; };
    }
};

/// The same with the vectors in Z.
template <class T>
struct Heevx {
    using Result = EigenStatus;
    static constexpr const char* name = "heevx";
    static constexpr Roles operands{input<T>("A"), output<T>("Z")};

    Triangle triangle = Triangle::lower;
    std::span<Real<T>> values{};
    Spectrum spectrum{};
    static constexpr std::tuple parameters{agreed("triangle", &Heevx::triangle),
                                           vector("values", &Heevx::values),
                                           agreed("spectrum", &Heevx::spectrum)};

    [[nodiscard]] double flops(Shape a, Shape z) const {
        return eigen_flops<T>(a, vectors_in(z, spectrum));
    }
    void check(const MatrixInfo& a, const MatrixInfo& z) const {
        require_spectrum(a, spectrum);
        require_room_for_vectors(a, z, spectrum);
    }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& z) const {
        const Index vectors = vectors_in(z.shape(), spectrum);
        Plan plan = plan_eigen(target, a, vectors);
        plan.tilings = {tiling_in_squares(target, a), tiling_of_vectors(target, z, vectors, plan)};
        return plan;
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& z,
                PanelWidth width) const {
        return [status = solve_standard<T>(graph, triangle, a, {spectrum, values, z, width})] {
            return status;
        };
    }
};

/// A becomes the matrix of the standard problem, from B's Cholesky factor.
template <class T>
struct Hegst {
    using Result = void;
    static constexpr const char* name = "hegst";
    static constexpr Roles operands{output<T>("A"), input<T>("B")};

    Pencil pencil = Pencil::ax_bx;
    Triangle triangle = Triangle::lower;
    static constexpr std::tuple parameters{agreed("pencil", &Hegst::pencil),
                                           agreed("triangle", &Hegst::triangle)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] double flops(Shape a, Shape /*b*/) const {
        return flop_weight<T> * a.entries() * double(a.rows);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_pencil(a, b); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        return {.tilings = {tiling_of_triangle(target, a, triangle), tiling_in_squares(target, b)},
                .workspace = 2 * square_workspace(a)};
    }
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        Generalized<T>::make_standard(graph, pencil, triangle, a, b);
    }
};

/// The eigenvalues of a pencil, and in A's place their vectors.
template <class T>
struct Hegv {
    using Result = EigenStatus;
    static constexpr const char* name = "hegv";
    static constexpr Roles operands{output<T>("A"), output<T>("B")};

    Pencil pencil = Pencil::ax_bx;
    Job job = Job::vectors;
    Triangle triangle = Triangle::lower;
    std::span<Real<T>> values{};
    Spectrum spectrum{};
    static constexpr std::tuple parameters{
        agreed("pencil", &Hegv::pencil), agreed("job", &Hegv::job),
        agreed("triangle", &Hegv::triangle), vector("values", &Hegv::values),
        agreed("spectrum", &Hegv::spectrum)};

    [[nodiscard]] WrittenTriangles written_triangles() const {
        return {standard().written_triangles().front(), triangle};
    }
    [[nodiscard]] Heev<T> standard() const { return {job, triangle, values, spectrum}; }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        const auto vectors = double(vectors_in(a, spectrum, job));
        return standard().flops(a) +
               flop_weight<T> * b.entries() * (4 * double(b.rows) / 3 + vectors);
    }
    void check(const MatrixInfo& a, const MatrixInfo& b) const {
        require_pencil(a, b);
        standard().check(a);
    }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        return with_pencil(standard().plan(target, a), target, triangle, b);
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                PanelWidth width) const {
        return [status = Generalized<T>::solve(graph, pencil, triangle, a, b,
                                               standard().request(a, width))] { return status; };
    }
};

/// The same with the vectors in Z.
template <class T>
struct Hegvx {
    using Result = EigenStatus;
    static constexpr const char* name = "hegvx";
    static constexpr Roles operands{output<T>("A"), output<T>("B"), output<T>("Z")};

    Pencil pencil = Pencil::ax_bx;
    Triangle triangle = Triangle::lower;
    std::span<Real<T>> values{};
    Spectrum spectrum{};
    static constexpr std::tuple parameters{
        agreed("pencil", &Hegvx::pencil), agreed("triangle", &Hegvx::triangle),
        vector("values", &Hegvx::values), agreed("spectrum", &Hegvx::spectrum)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle, triangle}; }
    [[nodiscard]] Heevx<T> standard() const { return {triangle, values, spectrum}; }
    [[nodiscard]] double flops(Shape a, Shape b, Shape z) const {
        const auto vectors = double(vectors_in(z, spectrum));
        return standard().flops(a, z) +
               flop_weight<T> * b.entries() * (4 * double(b.rows) / 3 + vectors);
    }
    void check(const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& z) const {
        require_pencil(a, b);
        standard().check(a, z);
    }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                            const MatrixInfo& z) const {
        Plan plan = standard().plan(target, a, z);
        const Tiling of_z = plan.tilings.back();
        plan.tilings = {tiling_of_triangle(target, a, triangle)};
        return with_pencil(std::move(plan), target, triangle, b).with(of_z);
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                const TiledMatrix<T>& z, PanelWidth width) const {
        return [status = Generalized<T>::solve(graph, pencil, triangle, a, b,
                                               {spectrum, values, z, width})] { return status; };
    }
};

}  // namespace inlay::routines
