#pragma once
// What passes between a thin preloaded library and the backend, which it loads when it must.

#include <optional>
#include <span>

#include "inlay/matrix.hpp"
#include "inlay/runtime.hpp"

namespace inlay::drop_in {

enum class Routine { gemm, trsm, getrf, getrs, gesv };
enum class Precision { s, d, c, z };

/// Calls `visit` with a value of the precision's type.
template <class Visit>
auto with_type(Precision precision, Visit visit) {
    if (precision == Precision::s) return visit(float{});
    if (precision == Precision::d) return visit(double{});
    if (precision == Precision::c) return visit(std::complex<float>{});
    return visit(std::complex<double>{});
}

/// A matrix as it is stored. The routine uses op of it.
struct Array {
    void* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index ld = 1;
    Op op = Op::none;
    std::optional<BlockCyclic> spread{};
};

/// One call, with the meaning that BLAS and LAPACK give its arguments.
struct Request {
    Routine routine;
    Precision precision;
    Array a{};
    Array b{};
    Array c{};
    const void* alpha = nullptr;
    const void* beta = nullptr;
    Layout layout = Layout::column_major;
    Side side = Side::left;
    Triangle triangle = Triangle::lower;
    Diagonal diagonal = Diagonal::non_unit;
    std::span<Index> pivots{};
    std::optional<int> communicator{};  ///< Of the grid, in row order, for distributed arrays.
    int ranks = 1;
    Index info = 0;

    [[nodiscard]] bool factors() const {
        return routine == Routine::getrf || routine == Routine::gesv;
    }
    [[nodiscard]] double flops() const {
        const auto entries = [](const Array& x) { return double(x.rows) * double(x.cols); };
        const auto steps = double(std::min(a.rows, a.cols));
        double products = entries(b) * steps / (routine == Routine::trsm ? 2 : 1);
        if (factors()) products += entries(a) * steps / 2 - steps * steps * steps / 6;
        if (routine == Routine::gemm)
            products = entries(c) * double(a.op == Op::none ? a.cols : a.rows);
        return (precision >= Precision::c ? 8 : 2) * products;
    }
};

/// The `info` of a call whose task graph failed.
constexpr int failed_info = -1000;

/// What the INLAY_* variables ask for.
struct Settings {
    Options options;
    std::optional<int> min_size;  ///< Without it, the models decide.
    bool verbose = false;
};

struct Backend {
    /// Whether this thread is running Inlay's own code, or a StarPU task.
    bool (*is_inside)();
    /// False if nothing was written, and the call is the next library's. Collective for a
    /// request with a communicator, with the same answer on all ranks.
    bool (*run)(const Settings&, Request&);
    /// Between these, no thread of Inlay's is starting the runtime or inside BLAS.
    void (*before_fork)();
    void (*after_fork)(bool in_child);
};

}  // namespace inlay::drop_in
