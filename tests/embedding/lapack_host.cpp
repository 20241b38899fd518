// A LAPACK program that knows nothing of Inlay. lapack_host.sh runs its tests one at a time.

#include <dlfcn.h>
#include <sys/mman.h>

#include <cfenv>
#include <fstream>
#include <random>

#include "tests/embedding/host.hpp"
#include "tests/embedding/lapack.hpp"

namespace inlay::test {
namespace {

bool solves(System& system) {
    const int n = system.n;
    std::vector<int> pivots(n);
    const int one = 1;
    int info = -1;
    dgesv_(&n, &one, system.a.data(), &n, pivots.data(), system.b.data(), &n, &info);
    return info == 0 && system.solved();
}

bool solves(int n) {
    System system(n);
    return solves(system);
}

bool engine_is_loaded() {
    std::ostringstream maps;
    maps << std::ifstream("/proc/self/maps").rdbuf();
    return maps.str().find("libinlay.so") != std::string::npos;
}

TEST(Host, Sizes) {
    EXPECT_TRUE(solves(8));
    EXPECT_TRUE(solves(49));
    EXPECT_FALSE(engine_is_loaded());
    EXPECT_TRUE(solves(50));
}

TEST(Host, Idle) {
    EXPECT_TRUE(solves(50));
    EXPECT_LT(idle_load(), 0.05);
}

TEST(Host, Threads) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([] {
            for (int n = 20; n < 30; ++n) EXPECT_TRUE(solves(n));
        });
    }
}

TEST(Host, Fork) {
    EXPECT_TRUE(solves(20));
    EXPECT_TRUE(holds_in_child([] { return solves(20) && solves(21) && solves(22); }));
    EXPECT_TRUE(solves(20));
}

TEST(Host, Exit) {
    // This runs after the engine has stopped.
    std::atexit([] {
        if (!solves(20)) _exit(1);
    });
    EXPECT_TRUE(solves(20));
}

TEST(Host, ExitWhileAnotherThreadCalls) {
    EXPECT_TRUE(solves(20));
    auto& system = *new System(1500);
    std::thread([&system] { solves(system); }).detach();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

/// It returns from `main` while another thread is in the first call, and an exit handler may join
/// that thread. Or a third thread calls `exit`, with the libraries already loaded. MOMENT seeds
/// which, and when: up to MOMENTS_SPAN_MS after the call has begun.
TEST(Host, ExitDuringTheFirstCall) {
    std::mt19937 random(std::stoi(std::getenv("MOMENT")));
    const double span = 1e3 * std::stod(std::getenv("MOMENTS_SPAN_MS"));
    const bool by_main = random() % 5 != 0;
    const double share = std::pow(std::uniform_real_distribution()(random), by_main ? 1 : 4);
    const std::chrono::duration<double, std::micro> delay(span * share);
    const bool joined = by_main && random() % 3 == 0;

    if (!by_main) {
        ASSERT_NE(dlopen(std::getenv("BACKEND"), RTLD_LAZY), nullptr);
    }

    static std::atomic<bool> began = false;
    auto& system = *new System(200);
    static std::jthread caller([&system] {
        began = true;
        if (!solves(system)) _exit(1);
    });
    if (!joined) caller.detach();
    while (!began) std::this_thread::yield();
    std::this_thread::sleep_for(delay);
    if (!by_main) std::thread([] { std::exit(0); }).join();
}

/// Each attempt is a process in which the first call is under way when it forks.
TEST(Host, ForkDuringTheFirstCall) {
    using namespace std::chrono_literals;
    for (int attempt = 0; attempt < 4; ++attempt) {
        EXPECT_TRUE(holds_in_child([&] {
            std::atomic<bool> done = false;
            const std::jthread first([&] { done = solves(60); });
            std::this_thread::sleep_for(attempt * 300us);
            bool all_solve = true;
            while (!done)
                all_solve = holds_in_child([] {
                                _exit(solves(200) ? 0 : 1);
                                return false;
                            }) &&
                            all_solve;
            return all_solve;
        }));
    }
}

TEST(Host, Rounding) {
    const int one = 1;
    const int two = 2;
    const std::array row{1.0, 0x1p-60};
    const std::array ones{1.0, 1.0};
    const double zero = 0;
    double sum = 0;
    for (const int mode : {FE_UPWARD, FE_TONEAREST}) {
        std::fesetround(mode);
        dgemm_("N", "N", &one, &one, &two, ones.data(), row.data(), &one, ones.data(), &two, &zero,
               &sum, &one);
        EXPECT_EQ(sum > 1, mode == FE_UPWARD);
    }
}

TEST(Host, FewThreads) {
    ASSERT_NE(dlopen(std::getenv("BACKEND"), RTLD_LAZY), nullptr);  // another user may not read it
    limit_threads(1);
    EXPECT_TRUE(solves(50));
}

/// It prints how many threads the first tiled call leaves.
TEST(Host, Workers) {
    const int before = thread_count();
    EXPECT_TRUE(solves(600));
    idle_load();  // the kernel lists a thread for a moment after it is joined
    std::printf("%d new threads\n", thread_count() - before);
}

TEST(Host, Overlap) {
    const int one = 1;
    const double alpha = 0;
    const double beta = 2;
    double entry = 3;
    dgemm_("N", "N", &one, &one, &one, &alpha, &entry, &one, &entry, &one, &beta, &entry, &one);
    EXPECT_EQ(entry, 6);
}

// LAPACK wants a block of 32 rows for each column, and MKL one row. No float holds either.
TEST(Host, WorkspaceQuery) {
    const int m = 100;
    const int n = (1 << 24) + 1;
    const int query = -1;
    float answer = 0;
    int info = -1;
    sgeqrf_(&m, &n, nullptr, &m, nullptr, &answer, &query, &info);
    EXPECT_EQ(info, 0);
    const bool is_mkl = dlsym(RTLD_DEFAULT, "MKL_Get_Max_Threads") != nullptr;
    EXPECT_GE(double(answer), (is_mkl ? 1.0 : 32.0) * n);
}

// LAPACK's own answers are 0, a float that no integer holds, and an overflow.
TEST(Host, WorkspaceAnswersAreTaken) {
    for (const int n : {0, (1 << 26) - 1, (1 << 26) + 1}) {
        const int one = 1;
        const int query = -1;
        float answer = 0;
        int info = -1;
        sgeqrf_(&one, &n, nullptr, &one, nullptr, &answer, &query, &info);
        EXPECT_EQ(info, 0);
        EXPECT_GE(double(answer), std::max(1, n));
        EXPECT_LE(double(answer), std::numeric_limits<int>::max());
    }
}

// LAPACK's own count wraps round, so it would take a small workspace and write beyond it.
TEST(Host, UncountableWorkspaceIsRefused) {
    const int n = 45001;
    const int query = -1;
    double work = 0;
    int iwork = 0;
    int info = -1;
    dsyevd_("V", "L", &n, nullptr, &n, nullptr, &work, &query, &iwork, &query, &info);
    EXPECT_EQ(info, 0);
    EXPECT_GE(work, 1);
    EXPECT_EQ(iwork, 3 + 5 * n);
    const int lwork = int(work);
    const int liwork = iwork;
    dsyevd_("V", "L", &n, nullptr, &n, nullptr, &work, &lwork, &iwork, &liwork, &info);
    EXPECT_EQ(info, -8);
}

/// Inlay gives so small a matrix to LAPACK's zheevd, and that call must not come back.
TEST(Host, EigenOutputs) {
    using testing::ElementsAre;
    using Complex = std::complex<double>;
    const int n = 2;
    const double abstol = 0;
    std::array<Complex, 4> a{2, Complex(0, 1), NAN, 2};
    std::array<Complex, 4> z{};
    std::array<double, 2> w{};
    std::array<int, 4> support{};
    std::vector<Complex> work(100);
    std::vector<double> rwork(48);
    std::vector<int> iwork(20);
    int found = -1;
    int info = -1;
    const auto call = [&](int lwork, int lrwork, int liwork) {
        zheevr_("V", "A", "L", &n, a.data(), &n, nullptr, nullptr, nullptr, nullptr, &abstol,
                &found, w.data(), z.data(), &n, support.data(), work.data(), &lwork, rwork.data(),
                &lrwork, iwork.data(), &liwork, &info);
        return std::tuple(info, rwork[0], iwork[0]);
    };
    EXPECT_EQ(call(1, 1, -1), std::tuple(0, 48, 20));
    work[0] = rwork[0] = iwork[0] = 0;
    EXPECT_EQ(call(100, 48, 20), std::tuple(0, 48, 20));
    EXPECT_GE(work[0].real(), 2 * n);
    EXPECT_EQ(found, 2);
    EXPECT_THAT(w, ElementsAre(DoubleNear(1, 1e-15), DoubleNear(3, 1e-15)));
    EXPECT_THAT(support, ElementsAre(1, 2, 1, 2));
    EXPECT_NEAR(std::abs(z[1] / z[0] + Complex(0, 1)), 0, 1e-15);
}

/// Z has just the one column that the interval needs, and no page follows it.
TEST(Host, EigenvectorsOfAnInterval) {
    const int n = 3;
    const auto page = std::size_t(getpagesize());
    auto* const pages = static_cast<std::byte*>(
        mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
    double* const z = reinterpret_cast<double*>(pages + page) - n;
    for (const double corner : {16, -16}) {
        std::array<double, 9> a{4, 0, 0, 0, 8, 0, 0, 0, 48};
        std::array<double, 9> b{4, 0, 0, 0, 4, 0, 0, 0, corner};
        const int type = 1, lwork = 8 * n;
        const double above = 1, up_to = 2, abstol = 0;
        std::array<double, lwork> work{};
        std::array<int, 15> iwork{};
        std::array<double, n> w{};
        std::array failures{7, 7, 7};
        int found = -1;
        int info = -1;
        dsygvx_(&type, "V", "V", "U", &n, a.data(), &n, b.data(), &n, &above, &up_to, nullptr,
                nullptr, &abstol, &found, w.data(), z, &n, work.data(), &lwork, iwork.data(),
                failures.data(), &info);
        EXPECT_EQ(std::pair(info, found), corner > 0 ? std::pair(0, 1) : std::pair(n + 3, 0));
        if (info != 0) continue;
        EXPECT_EQ(std::tuple(w[0], std::abs(z[1]), b[8], failures[0]), std::tuple(2, 0.5, 4, 0));
    }
    munmap(pages, 2 * page);
}

// Netlib's LAPACK may never return from these.
TEST(Host, SvdOfNanOrInfinityIsAnError) {
    const int n = 3, one = 1, lwork = 99;
    const double rcond = -1;
    for (const double bad : {NAN, INFINITY}) {
        std::array<double, 9> a{1, 1, 1, 1, bad, 1, 1, 1, 1}, u{}, vt{};
        std::array<double, n> s{}, b{};
        std::array<double, lwork> work{};
        std::array<int, 24> iwork{};
        int rank = -1;
        std::array<int, 3> infos{};
        dgesdd_("A", &n, &n, a.data(), &n, s.data(), u.data(), &n, vt.data(), &n, work.data(),
                &lwork, iwork.data(), infos.data());
        dgesvd_("A", "N", &n, &n, a.data(), &n, s.data(), u.data(), &n, nullptr, &one, work.data(),
                &lwork, &infos[1]);
        dgelss_(&n, &n, &one, a.data(), &n, b.data(), &n, s.data(), &rcond, &rank, work.data(),
                &lwork, &infos[2]);
        EXPECT_THAT(infos, testing::ElementsAre(-4, 1, 1));
        EXPECT_THAT(s, Each(testing::IsNan()));
    }
}

/// Netlib's tester does not look at A. Its last row here is padding.
TEST(Host, SvdLeavesItsVectorsInA) {
    const int m = 3, n = 2, lda = 4, one = 1, lwork = 99;
    const double rcond = 0.5;
    std::array<double, 8> a{0, 1, 0, 7, 0, 0, 4, 7};
    std::array<double, m> b{1, 2, 8};
    std::array<double, n> s{};
    std::array<double, lwork> work{};
    int rank = -1;
    int info = -1;
    dgelss_(&m, &n, &one, a.data(), &lda, b.data(), &m, s.data(), &rcond, &rank, work.data(),
            &lwork, &info);
    EXPECT_EQ(std::pair(info, rank), std::pair(0, 1));
    EXPECT_THAT((std::array{s[0], s[1], b[0], b[1], a[0], std::abs(a[1]), a[3], std::abs(a[4]),
                            a[5], a[7]}),
                testing::Pointwise(DoubleNear(1e-14), {4, 1, 0, 2, 0, 1, 7, 1, 0, 7}));
}

// No float holds the size of cgelsd's rwork here, and LAPACK rounds it down.
TEST(Host, WorkspaceOfLeastSquares) {
    const int n = 25, nrhs = 700'001, query = -1;
    const float rcond = -1;
    std::complex<float> work = 0;
    float rwork = 0;
    int iwork = 0, rank = 0, info = -1;
    cgelsd_(&n, &n, &nrhs, nullptr, &n, nullptr, &n, nullptr, &rcond, &rank, &work, &query, &rwork,
            &iwork, &info);
    EXPECT_EQ(info, 0);
    EXPECT_GE(double(work.real()), n * (2.0 + nrhs));
    EXPECT_GE(double(rwork), (10 + 50 + 8 + 1) * n + (75.0 + n + 2) * nrhs);
}

TEST(Host, UncountableWorkspaceOfSvdIsRefused) {
    const int n = 30000, lwork = 1000;
    int info = 0;
    dgesdd_("S", &n, &n, nullptr, &n, nullptr, nullptr, &n, nullptr, &n, nullptr, &lwork, nullptr,
            &info);
    EXPECT_EQ(info, -12);
}

/// As LAPACK's dlatdf does, which takes that vector for one that A nearly annuls.
TEST(Host, EstimateLeavesItsVectorInTheWorkspace) {
    const int n = 2;
    const std::array a{1.0, 0.0, 0.0, 0.25};
    const double norm = 1;
    std::array<double, 8> work{};
    std::array<int, n> iwork{};
    double rcond = 0;
    int info = -1;
    dgecon_("I", &n, a.data(), &n, &norm, &rcond, work.data(), iwork.data(), &info);
    EXPECT_EQ(std::tuple(info, rcond, work[n], work[n + 1]), std::tuple(0, 0.25, 0, 4));
}

/// Inlay lacks dgesvx. That calls dgetrf, which Inlay has, and dgerfs, which it lacks too.
TEST(Host, MissedRoutine) {
    System system(50);
    const int n = system.n;
    const int one = 1;
    std::vector<double> factors(system.a.size()), b = system.b, work(std::size_t{4} * n);
    std::vector<int> pivots(n), iwork(n);
    char equilibrated = 0;
    double rcond = 0, ferr = 0, berr = 0;
    int info = -1;
    dgesvx_("N", "N", &n, &one, system.a.data(), &n, factors.data(), &n, pivots.data(),
            &equilibrated, nullptr, nullptr, b.data(), &n, system.b.data(), &n, &rcond, &ferr,
            &berr, work.data(), iwork.data(), &info);
    EXPECT_EQ(info, 0);
    EXPECT_TRUE(system.solved());
}

/// Its threads are in their calls at the same time, for nearly all of the run.
TEST(Host, OverlappingCalls) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([] {
            const int n = 600;
            const double one = 1;
            const std::vector<double> a(std::size_t{n} * n, 1);
            std::vector<double> c(a.size());
            for (int call = 0; call < 5; ++call)
                dgemm_("N", "N", &n, &n, &n, &one, a.data(), &n, a.data(), &n, &one, c.data(), &n);
            EXPECT_EQ(c.back(), 5 * n);
        });
    }
}

}  // namespace
}  // namespace inlay::test
