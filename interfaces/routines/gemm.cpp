#include "interfaces/routines/gemm.hpp"

#include "algorithms/common/entrywise.hpp"
#include "codelets/blas/gemm.hpp"
#include "interfaces/call/start.hpp"

namespace inlay::routines {
namespace {

template <class In, class Out>
detail::ProductTilings product_tilings(const Call& call, const Argument& a, const Argument& b,
                                       const Argument& c) {
    using Codelet = codelets::Gemm<In, Out>;
    return tilings_for_product(call, a, b, c, std::bind_front(&Codelet::cost, Codelet{}));
}

/// Y = alpha A B + beta C, where C is broadcast to Y's shape.
template <class In, class Out>
struct BroadcastGemm {
    using Result = void;
    static constexpr const char* name = "gemm";
    static constexpr std::array operands{input<In>("A"), input<In>("B"), output<Out>("Y"),
                                         input<Out>("C")};

    Compute<Out> alpha;
    Compute<Out> beta;
    Math math;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("alpha", alpha), Agreed("beta", beta), Agreed("the math", math));
    }
    static bool ignores_output() { return true; }
    void check(const Argument& a, const Argument& b, const Argument& y, const Argument& c) const {
        product().check(a, b, y);
        require_broadcast(c, y);
    }
    auto tile(Call& call, const Argument& a, const Argument& b, const Argument& y,
              const Argument& c) const {
        call.copies_parts();
        const auto of_product = product().tile(call, a, b, y);
        std::optional<TiledMatrix<Out>> addend;
        if (beta != Compute<Out>(0)) {
            addend =
                call.tiled<Out>(c, c.distributed() ? tiling_for_sweep(call, c)
                                                   : product_tilings<In, Out>(call, a, b, y).c);
        }
        return std::tuple_cat(of_product, std::tuple(addend));
    }
    void submit(Graph& graph, const TiledMatrix<In>& a, const TiledMatrix<In>& b,
                const TiledMatrix<Out>& y, const std::optional<TiledMatrix<Out>>& c) const {
        if (c) expand(graph, Wide<Out>(beta), *c, y);
        product().submit(graph, a, b, y);
    }

    [[nodiscard]] Gemm<In, Out> product() const {
        return {alpha, Compute<Out>(beta == Compute<Out>(0) ? 0 : 1), math};
    }
};

}  // namespace

template <class In, class Out>
void Gemm<In, Out>::check(const Argument& a, const Argument& b, const Argument& c) const {
    require(a.view.cols == b.view.rows, "{} and {}: the inner dimensions differ", a.described(),
            b.described());
    require(c.shape() == Shape{a.view.rows, b.view.cols}, "{}, and the product is {} x {}",
            c.described(), a.view.rows, b.view.cols);
}

template <class In, class Out>
std::tuple<TiledMatrix<In>, TiledMatrix<In>, TiledMatrix<Out>> Gemm<In, Out>::tile(
    Call& call, const Argument& a, const Argument& b, const Argument& c) const {
    if (Narrow<Out> && (c.distributed() || call.session().tile_width))
        call.needs_copy(2 * c.local_bytes());
    call.use_math(math);
    const detail::ProductTilings tilings = product_tilings<In, Out>(call, a, b, c);
    return {call.tiled<In>(a, tilings.a), call.tiled<In>(b, tilings.b),
            call.tiled<Out>(c, tilings.c)};
}

#define INSTANTIATE(In, Out)       \
    template struct Gemm<In, Out>; \
    INLAY_INSTANTIATE_START(Gemm<In, Out>)
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::routines

namespace inlay::async {

template <class In, ProductOf<In> Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const Matrix<Out>& c, Math math) {
    return routines::start(runtime, routines::Gemm<In, Out>{alpha, beta, math},
                           {a.untyped(), b.untyped(), c.untyped()});
}

template <class In, ProductOf<In> Out>
Future<> gemm(const Runtime& runtime, Compute<Out> alpha, const ConstMatrix<In>& a,
              const ConstMatrix<In>& b, Compute<Out> beta, const ConstMatrix<Out>& c,
              const Matrix<Out>& y, Math math) {
    return routines::start(runtime, routines::BroadcastGemm<In, Out>{alpha, beta, math},
                           {a.untyped(), b.untyped(), y.untyped(), c.untyped()});
}

#define INSTANTIATE(In, Out)                                                                \
    template Future<> gemm(const Runtime&, Compute<Out>, const ConstMatrix<In>&,            \
                           const ConstMatrix<In>&, Compute<Out>, const Matrix<Out>&, Math); \
    template Future<> gemm(const Runtime&, Compute<Out>, const ConstMatrix<In>&,            \
                           const ConstMatrix<In>&, Compute<Out>, const ConstMatrix<Out>&,   \
                           const Matrix<Out>&, Math);
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::async
