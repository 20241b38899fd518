#include "interfaces/drop_in/backend/hand_over.hpp"

#include <map>

#include "interfaces/call/session.hpp"
#include "runtime/machine/host_blas.hpp"

namespace inlay::drop_in {
namespace {

// Measured with an H100 and 16 cores.
constexpr double call_seconds = 150e-6;
constexpr double small_copy_rate = 8e9;  // of pageable memory, up to the size below
constexpr double small_copy_bytes = 4 << 20;
constexpr double staged_copy_rate = 25e9;

/// A wrong choice to tile costs the application speed that it had, so the graph must win clearly.
constexpr double margin = 1.2;

/// A way's first calls may start a runtime, load kernels or wake threads.
constexpr long calls_to_learn_tiled = 3;
constexpr long calls_to_learn_handed_on = 2;

/// Calls are alike if their flops, and the sides of their first matrix, are within about a half.
CallTimes& times_of(const Request& request) {
    const auto grade = [](double size) { return int(2 * std::log2(1 + size)); };
    const Array& a = request.operands.front();
    const std::tuple kind(std::string_view(request.name), request.type, request.ranks,
                          grade(request.flops), grade(double(a.rows)), grade(double(a.cols)));
    static auto& known = *new std::map<std::remove_const_t<decltype(kind)>, CallTimes>;
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    return known[kind];
}

double entry_bytes(const Request& request) {
    return double(with_type(request.type, [](auto x) { return sizeof x; }));
}

/// How the two ways of doing a call differ from a product with as many flops.
struct Methods {
    double tiled_work = 1;   ///< Inlay's flops, over those that LAPACK counts.
    double tiled_steps = 0;  ///< Columns that must follow one another.
    /// The entries that LAPACK's loops of level 2 BLAS read from memory, on each thread.
    double entries_read = 0;
};

Methods methods_of(const Request& request, int threads) {
    const auto is_one_of = [&](auto... names) {
        return ((std::string_view(request.name) == names) || ...);
    };
    const Array& a = request.operands.front();
    const auto order = double(std::min(a.rows, a.cols));
    const double square = order * order / request.ranks;
    // Inlay's SVD has two stages, and so more flops and steps. LAPACK's makes two products of the
    // trailing matrix with a vector for each column.
    if (is_one_of("svd", "gelsd")) return {2, 15 * order, 2 * square * order / 3 / threads};
    // An estimate takes at least four solves, which LAPACK makes on one thread.
    if (is_one_of("gecon", "pocon", "sycon", "hecon", "trcon")) return {1, order, 4 * square};
    if (is_one_of("sytrs", "hetrs"))
        return {1, 0, square * double(request.operands.back().cols) / threads};
    return {.tiled_steps = request.factors ? order : 0};
}

double transfer_seconds(const Request& request, const Array& array) {
    // A rank sees the blocks of its process row or column, and not only its own.
    const double bytes =
        entry_bytes(request) * double(array.rows) * double(array.cols) / std::sqrt(request.ranks);
    const double small = std::min(bytes, small_copy_bytes);
    return small / small_copy_rate + (bytes - small) / staged_copy_rate;
}

}  // namespace

bool tiling_is_faster(const Runtime& runtime, Request& request) {
    const Engine& engine = runtime.session()->engine;
    if (engine.gpu_count() == 0) return false;
    const bool single = request.type == Type::s || request.type == Type::c;
    const int real_bytes = single ? 4 : 8;
    const double flops = request.flops / request.ranks;
    const int cores =
        std::max(1, engine.topology().core_count() / engine.resources().ranks_on_node);
    const int threads = std::min(cores, host_blas::threads().value_or(1));
    const Methods methods = methods_of(request, threads);

    // Until it has been timed, the application's library is credited with GEMM's rate on each
    // thread.
    const double handed_on = roofline_seconds(engine.core_model().rates(),
                                              {.flops = flops / threads,
                                               .bytes = methods.entries_read * entry_bytes(request),
                                               .real_bytes = real_bytes});
    double tiled =
        call_seconds + roofline_seconds(engine.gpu_model().rates(),
                                        {.flops = methods.tiled_work * flops / engine.gpu_count(),
                                         .steps = methods.tiled_steps,
                                         .real_bytes = real_bytes});
    for (std::size_t i = 0; i < request.operands.size(); ++i) {
        const int trips = request.roles[i].mode == Mode::read ? 1 : 2;
        tiled += trips * transfer_seconds(request, request.operands[i]);
    }
    request.times = &times_of(request);
    const auto expected = [&](const BestTime& time, long calls_to_learn, double modelled) {
        const double seen = time.per_flop * request.flops;
        return time.calls >= calls_to_learn ? seen : std::min(seen, modelled);
    };
    return margin * expected(request.times->tiled, calls_to_learn_tiled, tiled) <
           expected(request.times->handed_on, calls_to_learn_handed_on, handed_on);
}

}  // namespace inlay::drop_in
