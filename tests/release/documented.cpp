// Runs the C and C++ blocks of the release's docs, which programs.sh has cut out as PAGE-N.inc.
// Each gets the variables that it names. With an argument, it runs the one that needs eight ranks.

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
#include "routines-1.inc"
    expect(ones.back(), 0.25);
}

void from_c() {
    Diagonal four(4);
    std::vector<double> ones(n, 1);
    double* const a = four.entries.data();
    double* const b = ones.data();
#include "embedding-1.inc"
    expect(ones.back(), 0.25);
}

void chained(const inlay::Runtime& runtime) {
    Diagonal two(2), four(4), empty(0), one(1);
    const auto a = two.view, b = four.view, c = empty.view, x = one.view;
#include "routines-2.inc"
    expect(one.last, 0.125);
}

void batched(const inlay::Runtime& runtime) {
    using inlay::view;
    std::vector<double> ones(64000, 1), products(64000);
    double *const a = ones.data(), *const b = ones.data(), *const c = products.data();
#include "routines-3.inc"
    expect(products.back(), 8);
}

#include "schedulers-1.types"

void own_tasks(const inlay::Runtime& runtime) {
    Diagonal two(2), three(3), empty(0);
    three.last = -3;
    const auto weights = two.view, input = three.view, output = empty.view;
#include "schedulers-1.inc"
    expect(empty.entries.front(), 6);
    expect(empty.last, 0);
}

void cholesky(const inlay::Runtime& runtime) {
    Diagonal four(4), one(1);
    const auto a = four.view, b = one.view;
#include "solvers-1.inc"
    expect(one.last, 0.25);
}

void qr(const inlay::Runtime& runtime) {
    constexpr inlay::Index m = n;
    Diagonal four(4), three(3);
    const auto a = four.view, c = three.view;
#include "solvers-2.inc"
    expect(four.last * three.last, 3);
}

void kept_factors(const inlay::Runtime& runtime) {
    Diagonal four(4), one(1);
    const auto a = four.view, b = one.view;
#include "solvers-3.inc"
    expect(one.last, 0.25);
    expect(rcond, 1);
    expect(sign * logarithm, n * std::log(4));
}

void mixed(const inlay::Runtime& runtime) {
    Diagonal four(4), two(2), one(1), three(3);
    const auto a = four.view, definite = two.view;
    const auto b = inlay::view(&one.last - (n - 1), n, 1, n);
    const auto c = inlay::view(&three.last - (n - 1), n, 1, n);
#include "solvers-4.inc"
    expect(one.last, 0.25);
    expect(three.last, 1.5);
}

void on_eight_ranks(MPI_Comm comm) {
    std::vector<double> entries(n * n);
    double* const local = entries.data();
    constexpr inlay::Index local_ld = n;
    {
        const inlay::Runtime earlier({.communicator = MPI_Comm_c2f(comm)});
        const auto a = inlay::view(local, n, n, local_ld, inlay::BlockCyclic{256, 256, 2, 4});
        inlay::fill(earlier, a, [](inlay::Index i, inlay::Index j) { return i == j ? 2.0 : 0.0; });
    }
#include "routines-4.inc"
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
}
