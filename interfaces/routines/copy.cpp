// Copies between layouts, types, distributions and ranks.

#include "algorithms/common/entrywise.hpp"
#include "interfaces/call/start.hpp"

namespace inlay::routines {
namespace {

/// B = A.
template <class From, class To>
struct Copy {
    using Result = void;
    static constexpr std::array operands{input<From>("A"), output<To>("B")};

    bool broadcasts = false;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("broadcasting", broadcasts)); }
    static bool ignores_output() { return true; }
    void check(const Argument& a, const Argument& b) const {
        if (broadcasts) return require_broadcast(a, b);
        require(a.shape() == b.shape(), "{} and {}", a.described(), b.described());
    }
    auto tile(Call& call, const Argument& a, const Argument& b) const {
        if (b.on_gpu() && !b.distributed()) call.keep_to_gpus();
        if (!std::is_same_v<From, To> || broadcasts) call.copies_parts();
        call.agree();  // the tiles follow the layout, which for a root's matrix is known only now
        return std::tuple{detail::tiled_for_sweep<From>(call, a),
                          detail::tiled_for_sweep<To>(call, b)};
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

namespace inlay::async {

template <class From, ConversionOf<From> To>
Future<> copy(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    return routines::start_copy<From, To>("copy", runtime, {}, {a.untyped(), b.untyped()});
}

template <class From, ConversionOf<From> To>
Future<> expand(const Runtime& runtime, const ConstMatrix<From>& a, const Matrix<To>& b) {
    return routines::start_copy<From, To>("expand", runtime, {.broadcasts = true},
                                          {a.untyped(), b.untyped()});
}

template <class From, ConversionOf<From> To>
Future<> scatter(const Runtime& runtime, const ConstMatrix<From>& local, int root,
                 const Matrix<To>& distributed) {
    return routines::start_copy<From, To>("scatter", runtime, {},
                                          {local.untyped(), distributed.untyped()}, {{0, root}});
}

template <class From, ConversionOf<From> To>
Future<> gather(const Runtime& runtime, const ConstMatrix<From>& distributed, int root,
                const Matrix<To>& local) {
    return routines::start_copy<From, To>("gather", runtime, {},
                                          {distributed.untyped(), local.untyped()}, {{1, root}});
}

#define INSTANTIATE(From, To)                                                                    \
    template Future<> copy(const Runtime&, const ConstMatrix<From>&, const Matrix<To>&);         \
    template Future<> expand(const Runtime&, const ConstMatrix<From>&, const Matrix<To>&);       \
    template Future<> scatter(const Runtime&, const ConstMatrix<From>&, int, const Matrix<To>&); \
    template Future<> gather(const Runtime&, const ConstMatrix<From>&, int, const Matrix<To>&);
INLAY_FOR_EACH_CONVERSION(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
