#include "codelets/blas/batched_gemm.hpp"

#include "codelets/entrywise/scale.hpp"
#include "interfaces/batches/batches.hpp"
#include "interfaces/routines/gemm.hpp"

namespace inlay {
namespace routines {
namespace {

template <class In, class Out>
struct BatchedGemm : Gemm<In, Out> {
    using Single = Gemm<In, Out>;
    static constexpr Roles operands{batch_of(input<In>("A")), batch_of(input<In>("B")),
                                    batch_of(output<Out>("C"))};

    static void check_storage(const Items<In>& a, const Items<In>& b, const Items<Out>& c) {
        for (const Items<In>* factor : {&a, &b}) {
            require(!factor->conjugated || factor->like.row_major != c.like.row_major,
                    "an adjoint in a batch must be of a matrix with C's layout");
        }
    }
    void submit(Graph& graph, const Items<In>& a, const Items<In>& b, const Items<Out>& c) const {
        const codelets::StridedGemm<In, Out> product{item(a, b, c)};
        if (a.tile.empty()) {
            graph.submit(codelets::Scale<Out>{this->beta}, readwrite(c.tile));
        } else if (this->beta == Compute<Out>(0)) {
            graph.submit(product, read(a.tile), read(b.tile), write(c.tile));
        } else {
            graph.submit(product, read(a.tile), read(b.tile), readwrite(c.tile));
        }
    }
    void submit_list(Graph& graph, const Items<In>& a, const Items<In>& b, const Items<Out>& c,
                     Index count, std::function<std::vector<void*>()> addresses) const {
        graph.submit(codelets::ListedGemm<In, Out>{item(a, b, c), count, std::move(addresses)});
    }

    [[nodiscard]] codelets::BatchItem<In, Out> item(const Items<In>& a, const Items<In>& b,
                                                    const Items<Out>& c) const {
        return {{{this->alpha, this->beta, a.conjugated, b.conjugated, this->math}},
                a.like,
                b.like,
                c.like};
    }
};

}  // namespace
}  // namespace routines

namespace detail {

template <class In, class Out>
Future<> gemm_batched(const Runtime& runtime, Compute<Out> alpha, const BatchView& a,
                      const BatchView& b, Compute<Out> beta, const BatchView& c, Math math) {
    using Routine = routines::BatchedGemm<In, Out>;
    return routines::BatchCall<Routine>::start(runtime, {{alpha, beta, math}}, {a, b, c});
}

#define INSTANTIATE(In, Out) template decltype(gemm_batched<In, Out>) gemm_batched<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace detail
}  // namespace inlay
