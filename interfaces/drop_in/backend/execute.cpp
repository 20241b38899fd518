#include "interfaces/drop_in/backend/execute.hpp"

#include <cstdio>
#include <numeric>

#include "interfaces/call/session.hpp"
#include "interfaces/memory/argument.hpp"

namespace inlay::drop_in {
namespace {

template <class T>
detail::View view_of(const Request& request, const Array& array) {
    const detail::View view{array.data,     array.rows, array.cols,  array.ld,
                            request.layout, sizeof(T),  array.spread};
    return with_op(view, array.op, is_complex<T>);
}

/// With a triangle, the rest is left alone.
template <class T>
void fill_with_nan(const detail::View& view, int rank, std::optional<Triangle> triangle) {
    const auto [rows, cols] = local_indices(view, rank);
    const Block<T> local{static_cast<T*>(view.data), std::ssize(rows), std::ssize(cols), view.ld,
                         view.layout == Layout::row_major};
    local.for_each([&](Index i, Index j) {
        if (triangle != (rows[i] < cols[j] ? Triangle::lower : Triangle::upper) ||
            rows[i] == cols[j])
            local(i, j) = T(NAN);
    });
}

/// The inputs are gone and BLAS has no status, so the outputs themselves must show the failure.
template <class T, class Routine>
void mark_as_failed(const Runtime& runtime, const Routine& routine, Request& request,
                    const char* cause) {
    std::fprintf(stderr, "inlay: error: %s; the call's results are set to NaN\n", cause);
    routines::WrittenTriangles triangles;
    if constexpr (requires { routine.written_triangles(); })
        triangles = routine.written_triangles();
    for (std::size_t i = 0, output = 0; i < request.operands.size(); ++i) {
        if (request.roles[i].mode == Mode::read) continue;
        fill_with_nan<T>(view_of<T>(request, request.operands[i]), runtime.rank(),
                         triangles.at(output++));
    }
    for_each_member<routines::Kind::pivots>(routine, []<class Row>(std::span<Row> pivots) {
        if constexpr (!std::is_const_v<Row>) std::iota(pivots.begin(), pivots.end(), 1);
    });
    for_each_member<routines::Kind::vector>(routine, []<class Entry>(std::span<Entry> list) {
        if constexpr (!std::is_const_v<Entry>) std::ranges::fill(list, Entry(NAN));
    });
    request.outcome.info = failed_info;
}

template <class T, class Routine>
bool execute(const Runtime& runtime, const Routine& routine, Request& request) try {
    routines::Views<Routine> views;
    for (std::size_t i = 0; i < views.size(); ++i)
        views[i] = view_of<T>(request, request.operands[i]);
    auto future = start(runtime.blocking(), routine, views);
    if constexpr (std::is_void_v<typename Routine::Result>) {
        future.get();
    } else {
        const auto result = future.get();
        if constexpr (requires { result.info; }) request.outcome.info = result.info;
        if constexpr (requires { result.rcond; }) request.outcome.rcond = result.rcond;
        if constexpr (requires { result.rank; }) request.outcome.found = result.rank;
        if constexpr (requires { result.found; }) request.outcome.found = result.found;
    }
    return true;
} catch (const std::exception& cause) {
    const auto* const error = dynamic_cast<const Error*>(&cause);
    const Fault fault = error != nullptr ? error->fault() : Fault::task;
    if (fault == Fault::invalid_argument || fault == Fault::out_of_memory) return false;
    mark_as_failed<T>(runtime, routine, request, cause.what());
    return true;
}

}  // namespace

bool execute(const Runtime& runtime, Request& request) {
    bool taken = false;
    with_type(request.type, [&]<class T>(T) {
        routines::with_routine<T>(request.name, [&]<class Routine>(const Routine& /*kind*/) {
            taken = execute<T>(runtime, *static_cast<const Routine*>(request.description), request);
        });
    });
    runtime.session()->engine.return_gpu_memory_when_idle();  // the application cannot ask for it
    return taken;
}

}  // namespace inlay::drop_in
