// Copies between layouts, types, distributions and ranks.

#include "algorithms/common/entrywise.hpp"
#include "interfaces/call/start.hpp"

namespace inlay::routines {
namespace {

/// B = A.
template <class From, class To>
struct Copy {
    using Result = void;
    static constexpr Roles operands{input<From>("A"), output<To>("B")};

    bool broadcasts = false;
    static constexpr std::tuple parameters{agreed("broadcasts", &Copy::broadcasts)};

    static auto unread() { return std::array{false, true}; }
    void check(const MatrixInfo& a, const MatrixInfo& b) const {
        if (broadcasts) return require_broadcast(a, b);
        require(a.shape() == b.shape(), "{} and {}", a, b);
    }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        return {.tilings = {tiling_for_sweep(target, a), tiling_for_sweep(target, b)},
                .copies_parts = !std::is_same_v<From, To> || broadcasts,
                .keeps_to_gpus = b.on_gpu() && !b.block};
    }
    void submit(Graph& graph, const TiledMatrix<From>& a, const TiledMatrix<To>& b) const {
        expand(graph, 1, a, b);
    }
};

/// Which operand is one rank's local matrix, while the other is distributed.
struct Root {
    int operand;
    int rank;
};

template <class From, class To>
Future<> start_copy(const char* name, const Runtime& runtime, const Copy<From, To>& copy,
                    const Views<Copy<From, To>>& matrices, std::optional<Root> root = {}) {
    Call::Arguments arguments = arguments_for(copy.operands, matrices);
    if (root) {
        arguments[root->operand] = on_root(arguments[root->operand], root->rank,
                                           detail::usable_session(runtime)->engine.ranks().rank(),
                                           arguments[1 - root->operand].shape());
    }
    return start_as(name, runtime, copy, std::move(arguments));
}

}  // namespace
}  // namespace inlay::routines

namespace inlay::detail::unconstrained {

template <class From, class To>
Future<> copy(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    return routines::start_copy<From, To>("copy", runtime, {}, {a.untyped(), b.untyped()});
}

template <class From, class To>
Future<> expand(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    return routines::start_copy<From, To>("expand", runtime, {.broadcasts = true},
                                          {a.untyped(), b.untyped()});
}

template <class From, class To>
Future<> scatter(const Runtime& runtime, const ConstMatrix<From>& local, int root,
                 const Matrix<To>& distributed) {
    return routines::start_copy<From, To>("scatter", runtime, {},
                                          {local.untyped(), distributed.untyped()}, {{0, root}});
}

template <class From, class To>
Future<> gather(const Runtime& runtime, const ConstMatrix<From>& distributed, int root,
                const Matrix<To>& local) {
    return routines::start_copy<From, To>("gather", runtime, {},
                                          {distributed.untyped(), local.untyped()}, {{1, root}});
}

#define INSTANTIATE(From, To)                               \
    template decltype(copy<From, To>) copy<From, To>;       \
    template decltype(expand<From, To>) expand<From, To>;   \
    template decltype(scatter<From, To>) scatter<From, To>; \
    template decltype(gather<From, To>) gather<From, To>;
INLAY_FOR_EACH_CONVERSION(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::detail::unconstrained
