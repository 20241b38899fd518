// Routines of one matrix: filling it, and its norms.

#include "algorithms/common/entrywise.hpp"

#include "algorithms/common/norm.hpp"
#include "interfaces/call/start.hpp"
#include "interfaces/entrywise/csr_rows.hpp"
#include "interfaces/memory/staging.hpp"

namespace inlay::routines {
namespace {

template <class T>
struct TakeNorm {
    using Result = double;
    static constexpr const char* name = "norm";
    static constexpr Roles operands{input<T>("A")};

    Norm kind;
    static constexpr std::tuple parameters{agreed("kind", &TakeNorm::kind, "the kind of norm")};

    void check(const MatrixInfo& /*a*/) const {}
    static constexpr auto plan = plan_sweep;
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return [found = norm(graph, kind, a)] { return found; };
    }
};

template <class T>
struct Fill {
    using Result = void;
    static constexpr const char* name = "fill";
    static constexpr bool needs_workers = true;
    static constexpr Roles operands{output<T>("A")};

    std::shared_ptr<const std::function<T(Index, Index)>> entry;
    static constexpr std::tuple parameters{per_rank("entry", &Fill::entry)};

    static auto unread() { return std::array{true}; }
    void check(const MatrixInfo& /*a*/) const { require(bool(*entry), "there is no function"); }
    static constexpr auto plan = plan_sweep;
    void submit(Graph& graph, const TiledMatrix<T>& a) const {
        const auto users = graph.with_users_code(true);
        a.for_each_local_piece([&](const Tile<T>& piece, const Strip& row, const Strip& col) {
            const auto work = [function = entry, row, col](Block<T> block) {
                std::vector<Index> indices;
                row.indices.list_into(indices);
                col.indices.list_into(indices);
                block.for_each([&](Index i, Index j) {
                    block(i, j) = (*function)(indices[i], indices[block.rows + j]);
                });
            };
            detail::on_a_core(graph, write(piece), work, name);
        });
    }
};

template <class T>
struct FillRandom {
    using Result = void;
    static constexpr const char* name = "fill_random";
    static constexpr Roles operands{output<T>("A")};

    Random random;
    static constexpr std::tuple parameters{
        agreed("random", &FillRandom::random, "the random numbers")};

    static auto unread() { return std::array{true}; }
    void check(const MatrixInfo& /*a*/) const {
        require(std::isfinite(random.offset) && std::isfinite(random.scale) && random.scale >= 0,
                "the range or deviation must be finite and not negative, and is {} from {}",
                random.scale, random.offset);
    }
    static constexpr auto plan = plan_sweep;
    void submit(Graph& graph, const TiledMatrix<T>& a) const {
        fill_random(graph,
                    {random.seed, random.kind == Random::Kind::normal, random.offset, random.scale},
                    a);
    }
};

/// B = some rows and columns of a sparse matrix.
template <class T>
struct Slice {
    using Result = void;
    static constexpr const char* name = "slice";
    static constexpr bool needs_workers = true;
    static constexpr Roles operands{output<T>("B")};

    Range rows;
    Range cols;
    Index rows_of_a;
    Index cols_of_a;
    std::shared_ptr<const detail::CsrRows<T>> entries;
    static constexpr std::tuple parameters{
        agreed("rows", &Slice::rows, "the slice's rows"),
        agreed("cols", &Slice::cols, "the slice's columns"),
        agreed("rows_of_a", &Slice::rows_of_a, "the rows of A"),
        agreed("cols_of_a", &Slice::cols_of_a, "the columns of A"),
        per_rank("entries", &Slice::entries)};

    static auto unread() { return std::array{true}; }
    void check(const MatrixInfo& b) const {
        require(b.shape() == Shape{rows.size(), cols.size()}, "{}, and the slice is {} x {}", b,
                rows.size(), cols.size());
    }
    static constexpr auto plan = plan_sweep;
    void submit(Graph& graph, const TiledMatrix<T>& b) const { entries->densify(graph, b); }
};

}  // namespace
}  // namespace inlay::routines

namespace inlay::detail::unconstrained {

template <class T>
Future<double> norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a) {
    return routines::start(runtime, routines::TakeNorm<T>{kind}, {a.untyped()});
}

template <class T>
Future<> fill(const Runtime& runtime, const Matrix<T>& a,
              std::type_identity_t<std::function<T(Index, Index)>> entry) {
    return routines::start(
        runtime, routines::Fill<T>{std::make_shared<const decltype(entry)>(std::move(entry))},
        {a.untyped()});
}

template <class T>
Future<> fill_random(const Runtime& runtime, const Matrix<T>& a, Random random) {
    return routines::start(runtime, routines::FillRandom<T>{random}, {a.untyped()});
}

template <class T, class Int>
Future<> slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
               const Matrix<T>& b) {
    using Slice = routines::Slice<T>;
    const auto read_and_prepare = [&](detail::Call& call) {
        const auto entries = std::make_shared<const detail::CsrRows<T>>(call, a, rows, cols);
        return routines::prepare(call, Slice{rows, cols, a.rows, a.cols, entries},
                                 std::index_sequence<0>());
    };
    return detail::Call::make(runtime, Slice::name,
                              arguments_for(Slice::operands, {&b.untyped(), 1}), read_and_prepare);
}

#define INSTANTIATE(T)                                                \
    template decltype(norm<T>) norm<T>;                               \
    template decltype(slice<T, std::int32_t>) slice<T, std::int32_t>; \
    template decltype(slice<T, std::int64_t>) slice<T, std::int64_t>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(T)                  \
    template decltype(fill<T>) fill<T>; \
    template decltype(fill_random<T>) fill_random<T>;
INLAY_FOR_EACH_ENTRY(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::detail::unconstrained
