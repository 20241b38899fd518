// Routines of one matrix: making it, filling it, and its norms.

#include <cstdlib>

#include "algorithms/entrywise.hpp"
#include "algorithms/norm.hpp"
#include "inlay/routines.hpp"
#include "interfaces/csr_rows.hpp"
#include "interfaces/mirror.hpp"
#include "interfaces/tiling.hpp"
#include "runtime/error.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/host_memory.hpp"

namespace inlay {
namespace detail {

View allocate(const Runtime& runtime, Index rows, Index cols, const BlockCyclic& spread,
              std::size_t entry_bytes, const char* type) {
    const Engine& engine = usable_session(runtime)->engine;
    Argument made{"the new matrix", {nullptr, 0, 0, 1, Layout::column_major, entry_bytes, spread}};
    View& view = made.view;
    std::optional<Error> refusal;
    try {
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
    } catch (...) {
        refusal = current_error();
    }
    Agreement agreement("distributed");
    agreement.add("the type", type);
    agreement.add("the shape", fmt::format("{} x {}", rows, cols));
    agreement.add("the distribution", text_of(spread));
    agreement.settle(engine.ranks(), refusal);
    return view;
}

}  // namespace detail

namespace async {
namespace {

using detail::Agreed;
using detail::Call;
using detail::PerRank;

template <class T>
TiledMatrix<T> only_matrix(Call& call) {
    const detail::Argument& only = call.arguments().front();
    return call.tiled<T>(only, tiling_for_sweep(call, only));
}

template <class T>
Future<double> prepare_norm(Call& call, Norm kind) {
    const auto pending = std::make_shared<std::shared_ptr<const PendingNorm>>();
    const auto submit = [pending, kind, a = only_matrix<T>(call)](Graph& graph) {
        *pending = inlay::norm(graph, kind, a);
    };
    return Future<double>(call.start(submit),
                          [pending, ranks = call.ranks(), rounding = call.rounding()] {
                              const RoundingScope calls_own(rounding);
                              return (*pending)->value(ranks);
                          });
}

template <class T>
Future<> prepare_fill(Call& call, std::shared_ptr<const std::function<T(Index, Index)>> entry) {
    require(bool(*entry), "there is no function");
    return Future<>(call.start([entry, a = only_matrix<T>(call)](Graph& graph) {
        graph.set_users_code();
        a.for_each_piece_of(graph.rank(),
                            [&](const Tile<T>& piece, const Strip& row, const Strip& col) {
                                const auto work = [entry, row, col](Block<T> block) {
                                    std::vector<Index> indices;
                                    row.indices.list_into(indices);
                                    col.indices.list_into(indices);
                                    block.for_each([&](Index i, Index j) {
                                        block(i, j) = (*entry)(indices[i], indices[block.rows + j]);
                                    });
                                };
                                detail::on_a_core(graph, write(piece), work, "fill");
                            });
    }));
}

template <class T>
Future<> prepare_fill_random(Call& call, Random random) {
    require(std::isfinite(random.offset) && std::isfinite(random.scale) && random.scale >= 0,
            "the range or deviation must be finite and not negative, and is {} from {}",
            random.scale, random.offset);
    const codelets::RandomField field{random.seed, random.kind == Random::Kind::normal,
                                      random.offset, random.scale};
    return Future<>(call.start(
        [field, a = only_matrix<T>(call)](Graph& graph) { inlay::fill_random(graph, field, a); }));
}

template <class T, class Int>
Future<> prepare_slice(Call& call, Csr<T, Int> a, Range rows, Range cols) {
    call.declare(Agreed("the rows of A", a.rows));
    call.declare(Agreed("the columns of A", a.cols));
    const auto entries = std::make_shared<const detail::CsrRows<T>>(call.session(), a, rows, cols);
    const detail::Argument& b = call.arguments().front();
    require(b.shape() == Shape{rows.size(), cols.size()}, "{}, and the slice is {} x {}",
            b.described(), rows.size(), cols.size());
    return Future<>(call.start(
        [entries, dense = only_matrix<T>(call)](Graph& graph) { entries->densify(graph, dense); }));
}

}  // namespace

template <Scalar T>
Future<double> norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a) {
    return Call::make(runtime, "norm", {detail::input("A", a)}, prepare_norm<T>,
                      Agreed("the kind of norm", kind));
}

template <Entry T>
Future<> fill(const Runtime& runtime, const Matrix<T>& a,
              std::type_identity_t<std::function<T(Index, Index)>> entry) {
    return Call::make(runtime, "fill", {detail::output("A", a)}, prepare_fill<T>,
                      PerRank(std::make_shared<const decltype(entry)>(std::move(entry))));
}

template <Entry T>
Future<> fill_random(const Runtime& runtime, const Matrix<T>& a, Random random) {
    return Call::make(runtime, "fill_random", {detail::output("A", a)}, prepare_fill_random<T>,
                      Agreed("the random numbers", random));
}

template <Scalar T, class Int>
Future<> slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
               const Matrix<T>& b) {
    return Call::make(runtime, "slice", {detail::output("B", b)}, prepare_slice<T, Int>, PerRank(a),
                      Agreed("the slice's rows", rows), Agreed("the slice's columns", cols));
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
