// Routines of one matrix: making it, filling it, and its norms.

#include <cstdlib>

#include "algorithms/entrywise.hpp"
#include "algorithms/norm.hpp"
#include "inlay/routines.hpp"
#include "interfaces/csr_rows.hpp"
#include "interfaces/mirror.hpp"
#include "interfaces/tiling.hpp"
#include "runtime/error.hpp"
#include "runtime/host_memory.hpp"

namespace inlay {
namespace detail {

View allocate(const Runtime& runtime, Index rows, Index cols, const BlockCyclic& spread,
              std::size_t entry_bytes) {
    const Engine& engine = runtime.session()->engine;
    Argument made{"the new matrix", {nullptr, 0, 0, 1, Layout::column_major, entry_bytes, spread}};
    View& view = made.view;
    engine.ranks().agree([&] {
        made.resolve(engine);
        view.rows = rows;
        view.cols = cols;
        require(rows >= 0 && cols >= 0 && std::in_range<int>(std::max(rows, cols)), "{}",
                made.described());
        const Shape local = local_shape(view, engine.ranks().rank());
        const double bytes = local.entries() * double(entry_bytes);
        view.ld = std::max<Index>(1, local.rows);
        if (bytes <= double(available_host_memory())) {
            view.owner.reset(std::calloc(local.rows * local.cols + 1, entry_bytes), std::free);
        }
        view.data = view.owner.get();
        if (!view.owner)
            fail(Fault::out_of_memory, "there is no room for a rank's {} of {}",
                 format_bytes(bytes), made.name);
    });
    return view;
}

View on_root(const Runtime& runtime, const View& local, int root, const View& like) {
    View spread =
        runtime.rank() == root
            ? local
            : View{nullptr, like.rows, like.cols, 1, Layout::column_major, local.entry_bytes};
    runtime.session()->engine.ranks().agree([&] {
        require(root >= 0 && root < runtime.rank_count(), "there is no rank {}", root);
        require(!spread.spread, "the matrix on rank {} must be a local one", root);
    });
    const std::string layout = runtime.session()->engine.ranks().all_gather(
        {char(spread.layout), char(spread.conjugated)})[root];
    spread.layout = Layout(layout[0]);
    spread.conjugated = layout[1] != 0;
    spread.spread = {std::max<Index>(1, like.rows),
                     std::max<Index>(1, like.cols),
                     1,
                     runtime.rank_count(),
                     Layout::row_major,
                     0,
                     root};
    return spread;
}

}  // namespace detail

namespace async {
namespace {

using detail::Call;

template <class T>
auto sweep(
    const Runtime& runtime, const char* routine, const detail::Argument& argument,
    const std::function<void()>& check = [] {}) {
    auto call = std::make_shared<Call>(runtime, routine, Call::Arguments{argument},
                                       [&](const auto&) { check(); });
    const detail::Argument& only = call->arguments().front();
    return std::pair(call, call->template tiled<T>(only, tiling_for_sweep(*call, only)));
}

}  // namespace

template <Scalar T>
Future<double> norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a) {
    const auto [call, matrix] = sweep<T>(runtime, "norm", detail::input("A", a));
    const auto pending = std::make_shared<std::shared_ptr<const PendingNorm>>();
    call->start([pending, kind, tiled = matrix](Graph& graph) {
        *pending = inlay::norm(graph, kind, tiled);
    });
    return Future<double>(call,
                          [pending, ranks = call->ranks()] { return (*pending)->value(ranks); });
}

template <Entry T>
Future<> fill(const Runtime& runtime, const Matrix<T>& a,
              std::type_identity_t<std::function<T(Index, Index)>> entry) {
    const auto [call, matrix] = sweep<T>(runtime, "fill", detail::output("A", a),
                                         [&] { require(bool(entry), "there is no function"); });
    call->start([tiled = matrix,
                 shared = std::make_shared<decltype(entry)>(std::move(entry))](Graph& graph) {
        tiled.for_each_tile_of(
            graph.rank(), [&](const Tile<T>& tile, const Strip& row, const Strip& col) {
                detail::on_a_core(graph, write(tile), [shared, row, col](Block<T> block) {
                    std::vector<Index> indices;
                    row.indices.list_into(indices);
                    col.indices.list_into(indices);
                    block.for_each([&](Index i, Index j) {
                        block(i, j) = (*shared)(indices[i], indices[block.rows + j]);
                    });
                });
            });
    });
    return Future<>(call);
}

template <Entry T>
Future<> fill_random(const Runtime& runtime, const Matrix<T>& a, Random random) {
    const auto [call, matrix] = sweep<T>(runtime, "fill_random", detail::output("A", a), [&] {
        require(std::isfinite(random.offset) && std::isfinite(random.scale) && random.scale >= 0,
                "the range or deviation must be finite and not negative, and is {} from {}",
                random.scale, random.offset);
    });
    const codelets::RandomField field{random.seed, random.kind == Random::Kind::normal,
                                      random.offset, random.scale};
    call->start([field, tiled = matrix](Graph& graph) { inlay::fill_random(graph, field, tiled); });
    return Future<>(call);
}

template <Scalar T, class Int>
Future<> slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
               const Matrix<T>& b) {
    std::shared_ptr<const detail::CsrRows<T>> entries;
    const auto [call, matrix] = sweep<T>(runtime, "slice", detail::output("B", b), [&] {
        entries = std::make_shared<detail::CsrRows<T>>(*runtime.session(), a, rows, cols);
        require(b.rows() == rows.size() && b.cols() == cols.size(),
                "B is {} x {}, and the slice is {} x {}", b.rows(), b.cols(), rows.size(),
                cols.size());
    });
    call->start([entries, tiled = matrix](Graph& graph) { entries->densify(graph, tiled); });
    return Future<>(call);
}

#define INSTANTIATE(T)                                                                 \
    template Future<double> norm(const Runtime&, Norm, const ConstMatrix<T>&);         \
    template Future<> slice(const Runtime&, const Csr<T, std::int32_t>&, Range, Range, \
                            const Matrix<T>&);                                         \
    template Future<> slice(const Runtime&, const Csr<T, std::int64_t>&, Range, Range, \
                            const Matrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(T)                                                                        \
    template Future<> fill(const Runtime&, const Matrix<T>&, std::function<T(Index, Index)>); \
    template Future<> fill_random(const Runtime&, const Matrix<T>&, Random);
INLAY_FOR_EACH_ENTRY(INSTANTIATE)
#undef INSTANTIATE

}  // namespace async
}  // namespace inlay
