// Routines of one matrix: filling it, and its norms.

#include "algorithms/common/entrywise.hpp"

#include "algorithms/common/norm.hpp"
#include "interfaces/call/start.hpp"
#include "interfaces/memory/staging.hpp"
#include "interfaces/routines/csr_rows.hpp"

namespace inlay::routines {
namespace {

template <class T>
struct TakeNorm {
    using Result = double;
    static constexpr const char* name = "norm";
    static constexpr std::array operands{input<T>("A")};

    Norm kind;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("the kind of norm", kind)); }
    void check(const Argument& /*a*/) const {}
    auto tile(Call& call, const Argument& a) const {
        return std::tuple(detail::tiled_for_sweep<T>(call, a));
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return [pending = norm(graph, kind, a), ranks = graph.ranks()] {
            return pending->value(ranks);
        };
    }
};

template <class T>
struct Fill {
    using Result = void;
    static constexpr const char* name = "fill";
    static constexpr std::array operands{output<T>("A")};

    std::shared_ptr<const std::function<T(Index, Index)>> entry;

    [[nodiscard]] auto terms() const { return std::tuple(PerRank(entry)); }
    static bool ignores_output() { return true; }
    void check(const Argument& /*a*/) const { require(bool(*entry), "there is no function"); }
    auto tile(Call& call, const Argument& a) const {
        return std::tuple(detail::tiled_for_sweep<T>(call, a));
    }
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
    static constexpr std::array operands{output<T>("A")};

    Random random;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("the random numbers", random)); }
    static bool ignores_output() { return true; }
    void check(const Argument& /*a*/) const {
        require(std::isfinite(random.offset) && std::isfinite(random.scale) && random.scale >= 0,
                "the range or deviation must be finite and not negative, and is {} from {}",
                random.scale, random.offset);
    }
    auto tile(Call& call, const Argument& a) const {
        return std::tuple(detail::tiled_for_sweep<T>(call, a));
    }
    void submit(Graph& graph, const TiledMatrix<T>& a) const {
        fill_random(graph,
                    {random.seed, random.kind == Random::Kind::normal, random.offset, random.scale},
                    a);
    }
};

/// B = some rows and columns of a sparse matrix.
template <class T, class Int>
struct Slice {
    using Result = void;
    static constexpr const char* name = "slice";
    static constexpr std::array operands{output<T>("B")};

    Csr<T, Int> a;
    Range rows;
    Range cols;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the slice's rows", rows), Agreed("the slice's columns", cols),
                          Agreed("the rows of A", a.rows), Agreed("the columns of A", a.cols));
    }
    static bool ignores_output() { return true; }
    void check(const Argument& /*b*/) const {}
    auto tile(Call& call, const Argument& b) const {
        const auto entries = std::make_shared<const detail::CsrRows<T>>(call, a, rows, cols);
        require(b.shape() == Shape{rows.size(), cols.size()}, "{}, and the slice is {} x {}",
                b.described(), rows.size(), cols.size());
        return std::tuple(entries, detail::tiled_for_sweep<T>(call, b));
    }
    void submit(Graph& graph, const std::shared_ptr<const detail::CsrRows<T>>& entries,
                const TiledMatrix<T>& b) const {
        entries->densify(graph, b);
    }
};

}  // namespace
}  // namespace inlay::routines

namespace inlay::async {

template <Scalar T>
Future<double> norm(const Runtime& runtime, Norm kind, const ConstMatrix<T>& a) {
    return routines::start(runtime, routines::TakeNorm<T>{kind}, {a.untyped()});
}

template <Entry T>
Future<> fill(const Runtime& runtime, const Matrix<T>& a,
              std::type_identity_t<std::function<T(Index, Index)>> entry) {
    return routines::start(
        runtime, routines::Fill<T>{std::make_shared<const decltype(entry)>(std::move(entry))},
        {a.untyped()});
}

template <Entry T>
Future<> fill_random(const Runtime& runtime, const Matrix<T>& a, Random random) {
    return routines::start(runtime, routines::FillRandom<T>{random}, {a.untyped()});
}

template <Scalar T, class Int>
Future<> slice(const Runtime& runtime, const Csr<T, Int>& a, Range rows, Range cols,
               const Matrix<T>& b) {
    return routines::start(runtime, routines::Slice<T, Int>{a, rows, cols}, {b.untyped()});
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

}  // namespace inlay::async
