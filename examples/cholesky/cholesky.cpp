// A tiled Cholesky factorization, on any number of ranks: cholesky [N [NB [rows]]].
// INLAY_SCHED, INLAY_TRACE and INLAY_DAG choose its policy and record it.

#include <cblas.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <inlay/graph.hpp>
#include <inlay/inlay.hpp>
#include <string_view>

using namespace inlay;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dpotrf_(const char*, const int&, double*, const int&, int&, std::size_t);

// A tile has its matrix's layout.
auto order_of(Block<const double> tile) {
    return tile.row_major ? CblasRowMajor : CblasColMajor;
}

struct Factor {
    static constexpr const char* name = "potrf";
    static Cost cost(Shape a) { return {.flops = a.entries() * double(a.rows) / 3}; }
    static void cpu(Block<double> a) {
        int info = 0;
        // To LAPACK, a row-major lower triangle is an upper one.
        dpotrf_(a.row_major ? "U" : "L", int(a.rows), a.data, int(a.ld), info, 1);
        if (info != 0) throw std::runtime_error("the matrix is not positive definite");
        a.for_each([&](Index row, Index col) {
            if (row < col) a(row, col) = 0;
        });
    }
};

struct Solve {
    static constexpr const char* name = "solve_right";
    static Cost cost(Shape l, Shape b) { return {.flops = l.entries() * double(b.rows)}; }
    static void cpu(Block<const double> l, Block<double> b) {
        cblas_dtrsm(order_of(b), CblasRight, CblasLower, CblasTrans, CblasNonUnit, b.rows, b.cols,
                    1, l.data, l.ld, b.data, b.ld);
    }
};

struct Update {
    static constexpr const char* name = "update";
    static Cost cost(Shape a, Shape /*b*/, Shape c) {
        return {.flops = 2 * c.entries() * double(a.cols)};
    }
    static void cpu(Block<const double> a, Block<const double> b, Block<double> c) {
        cblas_dgemm(order_of(c), CblasNoTrans, CblasTrans, c.rows, c.cols, a.cols, -1, a.data, a.ld,
                    b.data, b.ld, 1, c.data, c.ld);
    }
};

void cholesky(const Runtime& runtime, const Matrix<double>& matrix, Index nb) {
    TaskGraph graph(runtime);
    const auto a = graph.tiles(matrix, nb);
    for (Index k = 0; k < a.cols(); ++k) {
        graph.set_priority(int(-k));  // the columns that are needed soonest come first
        graph.submit(Factor{}, readwrite(a(k, k)));
        for (Index i = k + 1; i < a.rows(); ++i)
            graph.submit(Solve{}, read(a(k, k)), readwrite(a(i, k)));
        for (Index j = k + 1; j < a.cols(); ++j) {
            graph.set_priority(int(-j));
            for (Index i = j; i < a.rows(); ++i)
                graph.submit(Update{}, read(a(i, k)), read(a(j, k)), readwrite(a(i, j)));
        }
    }
    graph.run();
}

int main(int argc, char** argv) {
    const Index n = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 2000;
    const Index nb = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 256;
    const bool by_rows = argc > 3 && std::string_view(argv[3]) == "rows";
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
    double error = 1;
    try {
        const Runtime runtime({.communicator = MPI_Comm_c2f(MPI_COMM_WORLD)});
        const BlockCyclic spread{nb, nb, 1, runtime.rank_count()};
        const auto a = distributed<double>(runtime, n, n, spread);
        const auto stored = distributed<double>(runtime, n, n, spread);
        const auto l = by_rows ? stored.transposed() : stored;
        const auto entry = [](Index i, Index j) { return 1 / (1 + double(std::abs(i - j))); };
        fill(runtime, a, entry);
        fill(runtime, l, [&](Index i, Index j) { return i >= j ? entry(i, j) : 0; });
        cholesky(runtime, l, nb);
        gemm(runtime, -1, l, l.transposed(), 1, a);
        error = norm(runtime, Norm::max, a);
        if (runtime.rank() == 0) std::printf("largest entry of A - L L': %.1e\n", error);
    } catch (const Error& failure) {
        std::fprintf(stderr, "%s\n", failure.what());
    }
    MPI_Finalize();
    return error < 1e-12 ? 0 : 1;
}
