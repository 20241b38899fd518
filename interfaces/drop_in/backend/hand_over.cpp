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

double transfer_seconds(const Request& request, const Array& array) {
    const auto entry = double(with_type(request.type, [](auto x) { return sizeof x; }));
    // A rank sees the blocks of its process row or column, and not only its own.
    const double bytes = entry * double(array.rows) * double(array.cols) / std::sqrt(request.ranks);
    const double small = std::min(bytes, small_copy_bytes);
    return small / small_copy_rate + (bytes - small) / staged_copy_rate;
}

}  // namespace

bool tiling_is_faster(const Runtime& runtime, Request& request) {
    const Engine& engine = runtime.session()->engine;
    if (engine.gpu_count() == 0) return false;
    const bool single = request.type == Type::s || request.type == Type::c;
    const auto share_of = [&](int devices, double steps) {
        return Cost{.flops = request.flops / request.ranks / double(devices),
                    .steps = steps,
                    .real_bytes = single ? 4 : 8};
    };
    // Until it has been timed, the application's library is credited with GEMM's rate on each
    // thread.
    const int cores =
        std::max(1, engine.topology().core_count() / engine.resources().ranks_on_node);
    const double handed_on =
        roofline_seconds(engine.core_model().rates(),
                         share_of(std::min(cores, host_blas::threads().value_or(1)), 0));

    const Array& a = request.operands.front();
    const double columns = request.factors ? double(std::min(a.rows, a.cols)) : 0;
    double tiled = call_seconds + roofline_seconds(engine.gpu_model().rates(),
                                                   share_of(engine.gpu_count(), columns));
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
