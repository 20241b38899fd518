// A ScaLAPACK program with no thought of threads, on 4 ranks, linked with the drop-in. It compares
// the drop-in's results with ScaLAPACK's own where netlib's testers do not go.

#include <dlfcn.h>
#include <mpi.h>

#include "tests/embedding/host.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Int = const int*;
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridmap(int* context, int* ranks, int ld, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);
void pdgetrf_(Int m, Int n, double* a, Int ia, Int ja, Int desca, int* pivots, int* info);
void pdgetrs_(const char* op, Int n, Int nrhs, double* a, Int ia, Int ja, Int desca, int* pivots,
              double* b, Int ib, Int jb, Int descb, int* info);
void pdgesv_(Int n, Int nrhs, double* a, Int ia, Int ja, Int desca, int* pivots, double* b, Int ib,
             Int jb, Int descb, int* info);
void pdposv_(const char* triangle, Int n, Int nrhs, double* a, Int ia, Int ja, Int desca, double* b,
             Int ib, Int jb, Int descb, int* info);
void pdsygst_(Int type, const char* triangle, Int n, double* a, Int ia, Int ja, Int desca,
              double* b, Int ib, Int jb, Int descb, double* scale, int* info);
void pzheev_(const char* job, const char* triangle, Int n, void* a, Int ia, Int ja, Int desca,
             double* w, void* z, Int iz, Int jz, Int descz, void* work, Int lwork, double* rwork,
             Int lrwork, int* info);
void pdsygvx_(Int type, const char* job, const char* range, const char* triangle, Int n, double* a,
              Int ia, Int ja, Int desca, double* b, Int ib, Int jb, Int descb, const double* vl,
              const double* vu, Int il, Int iu, const double* abstol, int* m, int* nz, double* w,
              const double* orfac, double* z, Int iz, Int jz, Int descz, double* work, Int lwork,
              int* iwork, Int liwork, int* ifail, int* iclustr, double* gap, int* info);
void pzgesvd_(const char* left, const char* right, Int m, Int n, void* a, Int ia, Int ja, Int desca,
              double* s, void* u, Int iu, Int ju, Int descu, void* vt, Int ivt, Int jvt, Int descvt,
              void* work, Int lwork, double* rwork, int* info);
void pdgemm_(const char* op_a, const char* op_b, Int m, Int n, Int k, const double* alpha,
             double* a, Int ia, Int ja, Int desca, double* b, Int ib, Int jb, Int descb,
             const double* beta, double* c, Int ic, Int jc, Int descc);
}
// NOLINTEND(readability-identifier-naming)

#define ORIGINAL(routine) \
    reinterpret_cast<decltype(routine)*>(dlsym(dlopen(INLAY_SCALAPACK_FILE, RTLD_LAZY), #routine))

namespace inlay::test {
namespace {

using testing::Pointwise;
constexpr int order = 23;

struct Grid {
    /// `ranks` are by columns. Collective over all ranks, of which some may be left out.
    Grid(int grid_rows, std::vector<int> ranks) {
        Cblacs_get(-1, 0, &context);
        Cblacs_gridmap(&context, ranks.data(), grid_rows, grid_rows, int(ranks.size()) / grid_rows);
        Cblacs_gridinfo(context, &rows, &cols, &row, &col);
    }
    Grid(const Grid&) = delete;
    Grid& operator=(const Grid&) = delete;
    ~Grid() {
        if (row >= 0) Cblacs_gridexit(context);
    }

    int context = -1, rows = -1, cols = -1, row = -1, col = -1;
};

/// Its first block is on the grid's last process.
struct Spread {
    template <class Entry>
    Spread(const Grid& grid, int row_block, int col_block, Entry entry)
        : descriptor{1,         grid.context,  order,         order, row_block,
                     col_block, grid.rows - 1, grid.cols - 1, order} {
        const auto mine = [](int block, int processes, int me) {
            std::vector<int> indices;
            for (int i = 0; i < order; ++i) {
                if ((i / block + processes - 1) % processes == me) indices.push_back(i);
            }
            return indices;
        };
        rows = mine(row_block, grid.rows, grid.row);
        const auto cols = mine(col_block, grid.cols, grid.col);
        for (std::size_t j = 0; j < cols.size(); ++j) {
            for (std::size_t i = 0; i < rows.size(); ++i)
                local[i + j * order] = entry(rows[i], cols[j]);
        }
    }

    std::array<int, 9> descriptor;
    std::vector<int> rows;
    std::vector<double> local = std::vector<double>(std::size_t{order} * order, -7);
    std::vector<int> pivots = std::vector<int>(std::size_t{2} * order);
};

double entry(int row, int col) {
    return std::sin(1.0 + row * row * 3 + col * col * 7 + row * col);
}

void expect_same(const Spread& ours, const Spread& theirs, int first_pivot = order) {
    EXPECT_THAT(ours.local, Pointwise(DoubleNear(1e-9), theirs.local));
    for (std::size_t i = 0; i < ours.rows.size(); ++i) {
        if (ours.rows[i] < first_pivot) continue;
        EXPECT_EQ(ours.pivots[i], theirs.pivots[i]) << "row " << ours.rows[i];
    }
}

/// ScaLAPACK's own pdgesv would call the drop-in's pdgetrf.
void original_gesv(Int n, Int nrhs, double* a, Int ia, Int ja, Int desca, int* pivots, double* b,
                   Int ib, Int jb, Int descb, int* info) {
    ORIGINAL(pdgetrf_)(n, n, a, ia, ja, desca, pivots, info);
    ORIGINAL(pdgetrs_)("N", n, nrhs, a, ia, ja, desca, pivots, b, ib, jb, descb, info);
}

/// On a sub-matrix that starts a block down and a block to the right.
void compare_solves(const Grid& grid) {
    if (grid.row < 0) return;
    const int block = 3, start = 1 + block, n = order - block, nrhs = 5, column = 7;
    const auto run = [&](auto* gesv, auto* getrs) {
        Spread a(grid, block, block, entry);
        Spread b(grid, block, 2, entry);
        int info = -1;
        gesv(&n, &nrhs, a.local.data(), &start, &start, a.descriptor.data(), a.pivots.data(),
             b.local.data(), &start, &column, b.descriptor.data(), &info);
        EXPECT_EQ(info, 0);
        getrs("T", &n, &nrhs, a.local.data(), &start, &start, a.descriptor.data(), a.pivots.data(),
              b.local.data(), &start, &column, b.descriptor.data(), &info);
        EXPECT_EQ(info, 0);
        return std::pair(a, b);
    };
    const auto ours = run(pdgesv_, pdgetrs_);
    const auto theirs = run(original_gesv, ORIGINAL(pdgetrs_));
    expect_same(ours.first, theirs.first, block);
    expect_same(ours.second, theirs.second);
}

TEST(Scalapack, GridsOfAnyRanksMayAlternateAndBeReplaced) {
    const Grid all(2, {0, 1, 2, 3});
    compare_solves(all);
    for (const auto& [rows, ranks] :
         {std::pair{1, std::vector{3, 1}}, {2, {2, 0}}, {1, {2}}, {4, {3, 2, 1, 0}}}) {
        compare_solves(Grid(rows, ranks));
        compare_solves(all);
    }
    const Grid left(2, {0, 1});
    const Grid right(1, {2, 3});
    compare_solves(left);
    compare_solves(right);
}

TEST(Scalapack, EveryRankLearnsOfASingularMatrix) {
    const Grid grid(2, {0, 1, 2, 3});
    Spread a(grid, 4, 4,
             [](int row, int col) { return row == col && col != 5 && col != 8 ? 1 : 0; });
    const int one = 1;
    int info = 0;
    pdgetrf_(&order, &order, a.local.data(), &one, &one, a.descriptor.data(), a.pivots.data(),
             &info);
    EXPECT_EQ(info, 6);
}

TEST(Scalapack, RefusesWhatScalapackRefuses) {
    const Grid grid(2, {0, 1, 2, 3});
    struct Case {
        int a_row_block, b_row_block, a_start, b_start;
    };
    // Blocks that are not square, unlike blocks, B on other processes, and a start inside a block.
    for (const Case& with : {Case{3, 5, 1, 1}, {5, 2, 1, 1}, {5, 5, 1, 6}, {5, 5, 2, 2}}) {
        for (const bool cholesky : {false, true}) {
            const auto info_of = [&](auto* gesv, auto* posv) {
                Spread a(grid, with.a_row_block, 5, [](int i, int j) { return i == j ? 2 : 0; });
                Spread b(grid, with.b_row_block, 4, entry);
                const int n = 3, one = 1, start = with.a_start, row = with.b_start;
                int info = 0;
                if (cholesky) {
                    posv("L", &n, &one, a.local.data(), &start, &start, a.descriptor.data(),
                         b.local.data(), &row, &one, b.descriptor.data(), &info);
                } else {
                    gesv(&n, &one, a.local.data(), &start, &start, a.descriptor.data(),
                         a.pivots.data(), b.local.data(), &row, &one, b.descriptor.data(), &info);
                }
                return info;
            };
            const int ours = info_of(pdgesv_, pdposv_);
            EXPECT_LT(ours, 0);
            EXPECT_EQ(ours, info_of(ORIGINAL(pdgesv_), ORIGINAL(pdposv_)));
        }
    }
}

TEST(Scalapack, MultipliesUnlikeBlocksAndHandsOnWhatStartsInsideOne) {
    const Grid grid(2, {0, 1, 2, 3});
    for (const int start : {7, 2}) {
        const auto run = [&](auto* gemm) {
            Spread a(grid, 2, 3, entry);
            Spread b(grid, 6, 1, entry);
            Spread c(grid, 3, 6, entry);
            const int m = 11, n = 16, k = 13;
            const double alpha = 2, beta = -1;
            gemm("T", "N", &m, &n, &k, &alpha, a.local.data(), &start, &start, a.descriptor.data(),
                 b.local.data(), &start, &start, b.descriptor.data(), &beta, c.local.data(), &start,
                 &start, c.descriptor.data());
            return c;
        };
        const Spread ours = run(pdgemm_);
        expect_same(ours, run(ORIGINAL(pdgemm_)));
    }
}

/// B is U^T U, for the U that is 2 on and above the diagonal.
double definite_entry(int row, int col) {
    return 4 * (1 + std::min(row, col));
}

/// Its other triangle is B's.
double factor_entry(int row, int col) {
    return row <= col ? 2 : definite_entry(row, col);
}

TEST(ScalapackEigen, StandardFormOfBIsTheIdentity) {
    const Grid grid(2, {0, 1, 2, 3});
    const int one = 1;
    Spread a(grid, 3, 3, definite_entry);
    Spread b(grid, 3, 3, factor_entry);
    double scale = 0;
    int info = -1;
    pdsygst_(&one, "U", &order, a.local.data(), &one, &one, a.descriptor.data(), b.local.data(),
             &one, &one, b.descriptor.data(), &scale, &info);
    EXPECT_EQ(std::pair(info, scale), std::pair(0, 1.0));
    expect_same(a, Spread(grid, 3, 3, [](int row, int col) {
                    return row > col ? definite_entry(row, col) : row == col ? 1 : 0;
                }));
}

/// With the workspace that a query gives, and with one entry less on one process.
TEST(ScalapackEigen, NeedsScalapacksWorkspace) {
    const Grid grid(2, {0, 1, 2, 3});
    const int one = 1;
    const Spread real(grid, 3, 3, [](int row, int col) { return row == col ? order - row : 0; });
    for (const char* job : {"N", "V"}) {
        std::vector<std::complex<double>> a(real.local.begin(), real.local.end());
        std::vector<std::complex<double>> z(a.size()), work(a.size());
        std::vector<double> w(order), rwork(a.size());
        const int* const descriptor = real.descriptor.data();
        const auto info_with = [&](int lwork, int lrwork) {
            int info = -1;
            pzheev_(job, "L", &order, a.data(), &one, &one, descriptor, w.data(), z.data(), &one,
                    &one, *job == 'V' ? descriptor : nullptr, work.data(), &lwork, rwork.data(),
                    &lrwork, &info);
            return info;
        };
        EXPECT_EQ(info_with(-1, -1), 0);
        const int lwork = int(work[0].real()), lrwork = int(rwork[0]);
        EXPECT_EQ(info_with(lwork - grid.row * grid.col, lrwork), -14);
        EXPECT_EQ(info_with(lwork, lrwork), 0);
        for (int i = 0; i < order; ++i) EXPECT_NEAR(w[i], i + 1, 1e-13);
    }
}

TEST(ScalapackEigen, FillsAllOutputs) {
    const Grid grid(2, {0, 1, 2, 3});
    for (const int bad_col : {-1, 8}) {
        Spread a(grid, 3, 3, definite_entry);
        Spread b(grid, 3, 3,
                 [&](int row, int col) { return col == bad_col ? 0 : definite_entry(row, col); });
        Spread z = a;
        const int one = 1, first = 3, last = 7, size = 9999;
        const double none = 0;
        int found = -1, formed = -1, info = -1;
        std::vector<double> w(order), work(size), gaps(4);
        std::vector<int> iwork(size), failures(order, 7), clusters(8, 7);
        const int* const descriptor = a.descriptor.data();
        pdsygvx_(&one, "V", "I", "U", &order, a.local.data(), &one, &one, descriptor,
                 b.local.data(), &one, &one, descriptor, &none, &none, &first, &last, &none, &found,
                 &formed, w.data(), &none, z.local.data(), &one, &one, descriptor, work.data(),
                 &size, iwork.data(), &size, failures.data(), clusters.data(), gaps.data(), &info);
        if (bad_col >= 0) {
            EXPECT_EQ(std::pair(info, failures[0]), std::pair(16, bad_col + 1));
            continue;
        }
        EXPECT_EQ(std::tuple(info, found, formed), std::tuple(0, 5, 5));
        EXPECT_THAT(std::vector(w.begin(), w.begin() + 5), Each(DoubleNear(1, 1e-12)));
        EXPECT_THAT(std::vector(failures.begin(), failures.begin() + 5), Each(0));
        EXPECT_THAT(clusters, Each(0));
        EXPECT_THAT(gaps, Each(-1));
        EXPECT_EQ(std::pair(work[0], iwork[0]), std::pair(1.0 * size, size));
        expect_same(b, Spread(grid, 3, 3, factor_entry));
    }
}

/// Netlib's tester has no complex type, and no wide matrix. Each call is made with the workspace
/// that a query gives, and with one entry less on one process.
TEST(ScalapackSvd, NeedsScalapacksWorkspace) {
    using Entries = std::vector<std::complex<double>>;
    const Grid grid(2, {0, 1, 2, 3});
    const int one = 1, m = 11;
    const Spread real(grid, 3, 3, [&](int row, int col) { return col == 2 * row ? m - row : 0; });
    const int* const descriptor = real.descriptor.data();
    // Row i of the vectors has its one entry in column `step` i.
    const auto expect_vectors = [&](const Entries& vectors, int step) {
        Spread sizes = real;
        std::ranges::transform(vectors, sizes.local.begin(), [](auto x) { return std::abs(x); });
        Spread expected(grid, 3, 3, [&](int row, int col) { return row < m && col == step * row; });
        std::ranges::replace(expected.local, -7, 0);
        expect_same(sizes, expected);
    };
    for (const auto& [left, right] : {std::pair{'N', 'N'}, {'V', 'N'}, {'N', 'V'}, {'V', 'V'}}) {
        Entries a(real.local.begin(), real.local.end()), u(a.size()), vt(a.size()), work(a.size());
        for (auto& each : a) each *= std::complex(0.6, 0.8);
        std::vector<double> s(m), rwork(a.size());
        const auto info_with = [&](int lwork) {
            int info = -1;
            pzgesvd_(&left, &right, &m, &order, a.data(), &one, &one, descriptor, s.data(),
                     u.data(), &one, &one, left == 'V' ? descriptor : nullptr, vt.data(), &one,
                     &one, right == 'V' ? descriptor : nullptr, work.data(), &lwork, rwork.data(),
                     &info);
            return info;
        };
        EXPECT_EQ(info_with(-1), 0);
        const int lwork = int(work[0].real());
        EXPECT_EQ(info_with(lwork - grid.row * grid.col), -19);
        EXPECT_EQ(info_with(lwork), 0);
        for (int i = 0; i < m; ++i) EXPECT_NEAR(s[i], m - i, 1e-13);
        if (left == 'V') expect_vectors(u, 1);
        if (right == 'V') expect_vectors(vt, 2);
    }
}

}  // namespace
}  // namespace inlay::test

int main(int argc, char** argv) {
    testing::InitGoogleMock(&argc, argv);
    int provided = -1;
    if (std::getenv("FUNNELED") == nullptr) {
        MPI_Init(&argc, &argv);
    } else if (MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
               provided != MPI_THREAD_FUNNELED) {
        return 1;
    }
    const int status = RUN_ALL_TESTS();
    MPI_Finalize();
    return status;
}
