// How a call's cost grows.
//
//   inlay-growth-bench futures      the time for 1,000 and for 10,000 calls that are all alive
//   inlay-growth-bench workspace    the peak memory beside the operands, at odd shapes and widths
//   inlay-growth-bench tall         the same for a tall LU on one process column, under mpirun

#include <fmt/format.h>
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <complex>
#include <fstream>
#include <map>

#include "inlay/codelet.hpp"
#include "inlay/inlay.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::test {
namespace {

constexpr Index most_futures = 10'000;

using Start = std::function<Future<>(Index)>;

double median_seconds(Index count, const Start& start) {
    std::array<double, 5> rounds{};
    for (double& seconds : rounds) {
        const double begun = now();
        std::vector<Future<>> alive;
        alive.reserve(count);
        for (Index i = 0; i < count; ++i) alive.push_back(start(i));
        for (Future<>& future : alive) future.get();
        seconds = now() - begun;
    }
    std::sort(rounds.begin(), rounds.end());
    return rounds[2];
}

void time_futures() {
    const Runtime runtime;
    std::vector<double> inputs(16 * most_futures);
    std::vector<double> outputs(inputs.size());
    const auto own = [](std::vector<double>& all, Index i) { return view(&all[16 * i], 4, 4, 4); };
    const auto block = [](std::vector<double>& all, Index row) {
        return view(&all[row], 4, 4, 4 * most_futures);
    };
    const std::vector<std::pair<const char*, Start>> patterns{
        {"distinct matrices",
         [&](Index i) { return async::copy(runtime, own(inputs, i), own(outputs, i)); }},
        {"blocks of one array",
         [&](Index i) {
             return async::copy(runtime, block(inputs, 4 * i), block(outputs, 4 * i));
         }},
        {"one matrix",
         [&](Index) { return async::copy(runtime, own(inputs, 0), own(outputs, 0)); }},
        {"overlapping inputs",
         [&](Index i) {
             return async::copy(runtime, view(inputs.data(), 4, 4, 4 + i), own(outputs, i));
         }},
        {"overlapping outputs",
         [&](Index i) { return async::copy(runtime, own(inputs, 0), block(outputs, i)); }}};
    fmt::print("{:<22}{:>10}{:>10}{:>8}\n", "seconds for", "1,000", "10,000", "ratio");
    for (const auto& [name, start] : patterns) {
        const double few = median_seconds(most_futures / 10, start);
        const double many = median_seconds(most_futures, start);
        fmt::print("{:<22}{:>10.4f}{:>10.4f}{:>8.1f}\n", name, few, many, many / few);
    }
}

/// How far the call raises the memory in use, at its peak.
double growth_in(const std::function<void()>& call) {
    std::ofstream("/proc/self/clear_refs") << "5";  // the peak starts again
    const auto before = double(peak_resident_memory());
    call();
    return double(peak_resident_memory()) - before;
}

void measure_tall_lu() {
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading);
    {
        const Runtime runtime({.gpus = 0, .communicator = MPI_Comm_c2f(MPI_COMM_WORLD)});
        constexpr Index rows = 1 << 20;
        constexpr Index cols = 64;
        const Index most_rows =
            (rows / cols + runtime.rank_count() - 1) / runtime.rank_count() * cols;
        std::vector<double> share(most_rows * cols);
        const auto a = view(share.data(), rows, cols, most_rows,
                            BlockCyclic{cols, cols, runtime.rank_count(), 1});
        fill_random(runtime, a, {});
        std::vector<Index> pivots(cols);
        const double grown = growth_in([&] { getrf(runtime, a, pivots); });
        fmt::print("rank {} grew by {:.2f} shares\n", runtime.rank(),
                   grown / double(share.size() * sizeof(double)));
    }
    MPI_Finalize();
}

/// One call, in a process of its own so that the peak is its own.
class Trial {
public:
    explicit Trial(std::optional<Index> width) : runtime({.gpus = 0, .tile_width = width}) {}

    template <class T = double>
    Matrix<T> matrix(Index rows, Index cols) {
        const auto entries = std::make_shared<std::vector<T>>(rows * cols);
        for (Index i = 0; i < rows * cols; ++i)
            (*entries)[i] = T(float(i * 2654435761U % 1009) / 1009 - 0.5F);
        operands_.push_back(entries);
        bytes_ += double(entries->size() * sizeof(T));
        return view(entries->data(), rows, cols, rows);
    }

    /// `panel` is the bytes in one of LU's.
    void measure(const std::string& name, double panel, const std::function<void()>& call) const {
        const double begun = now();
        const double used = growth_in(call);
        const double limit = 0.15 * bytes_ + 3 * panel + (64 << 20);
        fmt::print("{:<44}{:>10.0f}{:>11.0f}{:>8.0f}{:>9.2f}  {}\n", name, bytes_ / 0x1p20,
                   used / 0x1p20, limit / 0x1p20, now() - begun, used <= limit ? "" : "OVER");
    }

    const Runtime runtime;

private:
    std::vector<std::shared_ptr<void>> operands_;
    double bytes_ = 0;
};

void in_child(std::optional<Index> width, const std::function<void(Trial&)>& body) {
    std::fflush(stdout);
    if (const pid_t child = fork(); child != 0) return void(waitpid(child, nullptr, 0));
    Trial trial(width);
    body(trial);
    std::fflush(stdout);
    _exit(0);
}

void measure_shape(Shape shape, std::optional<Index> width) {
    using Pair = std::complex<float>;
    const auto [m, n] = shape;
    const Index order = std::min(m, n);
    const auto name = [&](const char* routine) {
        return fmt::format("{} {} x {}, width {}", routine, shape.rows, shape.cols,
                           width ? std::to_string(*width) : "auto");
    };
    constexpr Index widest_by_default = 384;
    const double panel = 8 * Shape{m, std::min(order, width.value_or(widest_by_default))}.entries();
    in_child(width, [&](Trial& trial) {
        const auto a = trial.matrix(shape.rows, shape.cols);
        std::vector<Index> pivots(order);
        trial.measure(name("getrf"), panel, [&] { getrf(trial.runtime, a, pivots); });
    });
    in_child(width, [&](Trial& trial) {
        const auto a = trial.matrix(shape.rows, shape.cols);
        std::vector<double> tau(order);
        trial.measure(name("geqrf"), panel, [&] { geqrf(trial.runtime, a, tau); });
    });
    in_child(width, [&](Trial& trial) {
        if (shape.rows != shape.cols) return;
        const auto a = trial.matrix(order, order);
        fill(trial.runtime, a, [order](Index i, Index j) { return i == j ? double(order) : 0.5; });
        trial.measure(name("potrf"), panel, [&] { potrf(trial.runtime, Triangle::upper, a); });
        std::vector<Index> pivots(order, order);
        trial.measure(name("getri"), panel, [&] { getri(trial.runtime, a, pivots); });
    });
    in_child(width, [&](Trial& trial) {
        const auto a = trial.matrix<float>(shape.rows, shape.cols);
        const std::vector<Index> pivots{shape.rows};
        trial.measure(name("fills, norms, laswp"), 0, [&] {
            fill(trial.runtime, a, [](Index, Index) { return 1.0F; });
            fill_random(trial.runtime, a, {});
            for (const Norm kind : {Norm::max, Norm::one, Norm::infinity})
                norm(trial.runtime, kind, a);
            laswp(trial.runtime, a, pivots);
        });
    });
    in_child(width, [&](Trial& trial) {
        const auto a = trial.matrix<Pair>(shape.cols, shape.rows);
        const auto b = trial.matrix<std::complex<double>>(shape.rows, shape.cols);
        trial.measure(name("copy of adjoint"), 0, [&] { copy(trial.runtime, a.adjoint(), b); });
    });
    in_child(width, [&](Trial& trial) {
        const auto a = trial.matrix<Pair>(shape.cols, shape.rows);
        const auto b = trial.matrix<Pair>(shape.cols, 2);
        const auto c = trial.matrix<Pair>(2, shape.rows);
        trial.measure(name("gemm of adjoint"), 0,
                      [&] { gemm(trial.runtime, 1, a.adjoint(), b, 0, c.transposed()); });
    });
    in_child(width, [&](Trial& trial) {
        const auto a = trial.matrix<float>(order, order);
        const auto b = trial.matrix<float>(shape.rows, shape.cols);
        const Side side = shape.rows == order ? Side::left : Side::right;
        trial.measure(name("trsm"), 0,
                      [&] { trsm(trial.runtime, side, Triangle::lower, Diagonal::unit, 1, a, b); });
    });
}

void measure_workspace() {
    fmt::print("{:<44}{:>10}{:>11}{:>8}{:>9}\n", "MiB", "operands", "workspace", "limit",
               "seconds");
    for (const Shape shape :
         {Shape{3, 10'000'000}, {10'000'000, 3}, {100, 300'000}, {300'000, 100}, {4000, 4000}}) {
        for (const auto width : {std::optional<Index>(), {1}, {4096}}) measure_shape(shape, width);
    }
}

}  // namespace
}  // namespace inlay::test

int main(int argc, char** argv) {
    const std::string_view what = argc == 2 ? argv[1] : "";
    const std::map<std::string_view, void (*)()> benchmarks{
        {"futures", inlay::test::time_futures},
        {"workspace", inlay::test::measure_workspace},
        {"tall", inlay::test::measure_tall_lu}};
    if (!benchmarks.contains(what)) {
        fmt::print(stderr, "usage: inlay-growth-bench futures|workspace|tall\n");
        return 2;
    }
    benchmarks.at(what)();
}
