// Runs the C and C++ blocks that programs.sh has cut out of a manual. Each gets the variables that
// it names. With an argument, it runs the one that needs eight ranks.

#include <inlay/inlay.h>
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <inlay/graph.hpp>
#include <inlay/inlay.hpp>
#include <source_location>
#include <vector>

// The manual of 0.1 has fewer blocks.
#if __has_include("routines-eigen-and-mdspan.cpp")
#define SINCE_0_2
#include <Eigen/Core>
#endif

namespace {

constexpr inlay::Index n = 600;
constexpr inlay::Index lda = n;

void expect(double value, double wanted,
            std::source_location where = std::source_location::current()) {
    if (std::abs(value - wanted) <= 1e-12 * std::abs(wanted)) return;
    std::fprintf(stderr, "line %u: %g, and not %g\n", where.line(), value, wanted);
    std::exit(1);
}

/// A multiple of the identity.
struct Diagonal {
    explicit Diagonal(double value) {
        for (inlay::Index i = 0; i < n; ++i) entries[i * n + i] = value;
    }
    std::vector<double> entries = std::vector<double>(n * n);
    inlay::Matrix<double> view = inlay::view(entries.data(), n, n, n);
    double& last = entries.back();
};

void first_program() {
    Diagonal four(4);
    std::vector<double> ones(n, 1);
    double* const data = four.entries.data();
    double* const rhs = ones.data();
#include "routines.cpp"
    expect(ones.back(), 0.25);
}

void from_c() {
    Diagonal four(4);
    std::vector<double> ones(n, 1);
    double* const a = four.entries.data();
    double* const b = ones.data();
#include "embedding-the-c-interface.c"
    expect(ones.back(), 0.25);
}

void chained(const inlay::Runtime& runtime) {
    Diagonal two(2), four(4), empty(0), one(1);
    const auto a = two.view, b = four.view, c = empty.view, x = one.view;
#include "routines-asynchronous-calls.cpp"
    expect(one.last, 0.125);
}

void batched(const inlay::Runtime& runtime) {
    using inlay::view;
    std::vector<double> ones(64000, 1), products(64000);
    double *const a = ones.data(), *const b = ones.data(), *const c = products.data();
#include "routines-batches.cpp"
    expect(products.back(), 8);
}

#include "codelet.hpp"

void own_tasks(const inlay::Runtime& runtime) {
    Diagonal two(2), three(3), empty(0);
    three.last = -3;
    const auto weights = two.view, input = three.view, output = empty.view;
#include "schedulers-your-own-tasks.cpp"
    expect(empty.entries.front(), 6);
    expect(empty.last, 0);
}

void cholesky(const inlay::Runtime& runtime) {
    Diagonal four(4), one(1);
    const auto a = four.view, b = one.view;
#include "solvers-cholesky.cpp"
    expect(one.last, 0.25);
}

void qr(const inlay::Runtime& runtime) {
    constexpr inlay::Index m = n;
    Diagonal four(4), three(3);
    const auto a = four.view, c = three.view;
#include "solvers-qr-and-least-squares.cpp"
    expect(four.last * three.last, 3);
}

void kept_factors(const inlay::Runtime& runtime) {
    Diagonal four(4), one(1);
    const auto a = four.view, b = one.view;
#include "solvers-keeping-a-factorization.cpp"
    expect(one.last, 0.25);
    expect(rcond, 1);
    expect(sign * logarithm, n * std::log(4));
}

void mixed(const inlay::Runtime& runtime) {
    Diagonal four(4), two(2), one(1), three(3);
    const auto a = four.view, definite = two.view;
    const auto b = inlay::view(&one.last - (n - 1), n, 1, n);
    const auto c = inlay::view(&three.last - (n - 1), n, 1, n);
#include "solvers-mixed-precision.cpp"
    expect(one.last, 0.25);
    expect(three.last, 1.5);
}

#ifdef SINCE_0_2
void failed_items(const inlay::Runtime& runtime) {
    using inlay::view;
    std::vector<double> twos(64000), sides(8000, 6);
    for (int i = 0; i < 8000; ++i) twos[8 * i + i % 8] = 2;
    double *const a = twos.data(), *const b = sides.data();
#include "routines-pivots-and-failed-items.cpp"
    expect(sides.back(), 3);
}

void from_eigen(const inlay::Runtime& runtime) {
#include "routines-eigen-and-mdspan.cpp"
    expect(1 + 1e-6 * (b.array() - 1).abs().maxCoeff(), 1);
}

void indefinite(const inlay::Runtime& runtime) {
    Diagonal four(-4), one(1);
    const auto a = four.view, b = one.view;
#include "solvers-symmetric-indefinite-systems.cpp"
    expect(one.last, -0.25);
}

void eigenvalues(const inlay::Runtime& runtime) {
    Diagonal four(4), three(3), two(2), vectors(0);
    two.last = 0.5;
    const auto a = four.view, b = three.view, c = two.view, z = vectors.view.sub({0, n}, {0, 10});
#include "solvers-eigenvalues.cpp"
    expect(double(status.found), 1);
    expect(w[0], 0.5);
}

void singular_values(const inlay::Runtime& runtime) {
    constexpr inlay::Index m = n;
    Diagonal four(-4), left(0), right(0), factor(0), one(1);
    const auto a = four.view, u = left.view, vh = right.view, p = factor.view, b = one.view;
#include "solvers-singular-values.cpp"
    expect(left.last, -1);
    expect(factor.last, 4);
#include "solvers-least-squares-of-any-rank.cpp"
    expect(double(status.rank), n);
    expect(one.last, -0.25);
}

void condition(const inlay::Runtime& runtime) {
    Diagonal four(4);
    four.last = 1;
    const auto a = four.view;
    std::vector<inlay::Index> pivots(n);
#include "solvers-condition-numbers.cpp"
    expect(rcond, 0.25);
}
#endif

void on_eight_ranks(MPI_Comm comm) {
    std::vector<double> entries(n * n);
    double* const local = entries.data();
    constexpr inlay::Index local_ld = n;
    {
        const inlay::Runtime earlier({.communicator = MPI_Comm_c2f(comm)});
        const auto a = inlay::view(local, n, n, local_ld, inlay::BlockCyclic{256, 256, 2, 4});
        inlay::fill(earlier, a, [](inlay::Index i, inlay::Index j) { return i == j ? 2.0 : 0.0; });
    }
#include "routines-distributed-matrices.cpp"
    expect(inlay::norm(runtime, inlay::Norm::max, b), (n + 6) / 2.0);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc > 1) {
        int provided = 0;
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
        on_eight_ranks(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
    first_program();
    from_c();
    const inlay::Runtime runtime;
    for (auto* block : {chained, batched, own_tasks, cholesky, qr, kept_factors, mixed})
        block(runtime);
#ifdef SINCE_0_2
    for (auto* block :
         {failed_items, from_eigen, indefinite, eigenvalues, singular_values, condition})
        block(runtime);
#endif
}
