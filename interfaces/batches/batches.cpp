// Batched GEMM. Regular batches are matrices with an item in each column; others are lists.

#include "algorithms/common/movement.hpp"
#include "codelets/blas/batched_gemm.hpp"
#include "codelets/entrywise/scale.hpp"
#include "interfaces/batches/batch_plan.hpp"
#include "interfaces/call/call.hpp"
#include "interfaces/memory/staging.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/float_mode.hpp"

namespace inlay::detail {
namespace {

template <class T>
Block<T> block_like(const Argument& item) {
    return {nullptr, item.view.rows, item.view.cols, std::max<Index>(1, item.view.ld),
            item.view.layout == Layout::row_major};
}

/// A GPU takes what it holds in one call. Otherwise there are enough chunks to keep all busy.
Index items_per_task(const Engine& engine, const BatchPlan& plan) {
    double bytes = 1;
    bool resident = true;
    for (int operand = 0; operand < 3; ++operand) {
        bytes += plan.item(operand).local_bytes();
        resident =
            resident && (plan.item(operand).on_gpu() || plan.item(operand).local_bytes() == 0);
    }
    if (resident) return std::max<Index>(1, plan.count());
    const double most_bytes = std::min<double>(32 << 20, double(engine.least_gpu_memory()) / 16);
    const double chunks = engine.gpu_count() > 0 ? 1 : 4 * engine.cpu_count();
    constexpr double least_bytes = 64 << 10;
    return 1 + Index(std::min(most_bytes,
                              std::max(least_bytes, bytes * double(plan.count()) / chunks)) /
                     bytes);
}

}  // namespace

template <class In, class Out>
class BatchedProduct {
public:
    BatchedProduct(const BatchPlan& plan, Product<Compute<Out>> product, Index chunk)
        : item_{{product},
                block_like<const In>(plan.item(0)),
                block_like<const In>(plan.item(1)),
                block_like<Out>(plan.item(2))},
          count_(plan.count()),
          chunk_(chunk) {}

    [[nodiscard]] double flops() const { return item_.cost(count_).flops; }
    [[nodiscard]] bool ignores_output() const { return item_.gemm.product.beta == Compute<Out>(0); }

    void on_matrices(Graph& graph, const TiledMatrix<In>& a, const TiledMatrix<In>& b,
                     const TiledMatrix<Out>& c) const {
        for_each_chunk([&](Range items) {
            const auto part = [&](const auto& all) {
                return window_on(all, all.all_rows(), all.cols() == 1 ? Range{0, 1} : items);
            };
            multiply(graph, item_, part(a), part(b), part(c));
        });
    }

    void where_they_are(Graph& graph, const BatchPlan::Listing& listing) const {
        for_each_chunk([&](Range items) {
            codelets::ListedGemm<In, Out> codelet{item_, {}};
            for (const auto& addresses : listing.addresses) {
                codelet.addresses.insert(codelet.addresses.end(), addresses.begin() + items.begin,
                                         addresses.begin() + items.end);
            }
            graph.submit(std::move(codelet));
        });
    }

    /// A GPU cannot follow the host's pointers, so the cores pack the items side by side.
    void through_packed_copies(Graph& graph,
                               const std::shared_ptr<const BatchPlan::Listing>& listing) const {
        const codelets::BatchItem<In, Out> dense{item_.gemm, packed(item_.a), packed(item_.b),
                                                 packed(item_.c)};
        for_each_chunk([&](Range items) {
            const auto a = pack<In>(graph, {listing, &listing->addresses[0][items.begin]},
                                    items.size(), item_.a);
            const auto b = pack<In>(graph, {listing, &listing->addresses[1][items.begin]},
                                    items.size(), item_.b);
            const Addresses targets{listing, &listing->addresses[2][items.begin]};
            const auto c = pack<Out>(graph, targets, items.size(), item_.c,
                                     item_.gemm.product.beta != Compute<Out>(0));
            if (!a.empty()) {
                multiply(graph, dense, a, b, c);
            } else {
                graph.submit(codelets::Scale<Out>{item_.gemm.product.beta}, readwrite(c));
            }
            on_a_core(graph, read(c), [targets, like = item_.c](Block<const Out> all) {
                for (Index i = 0; i < all.cols; ++i) {
                    copy_item<Out>(codelets::at_address(packed(like), &all(0, i)),
                                   codelets::at_address(like, targets.get()[i]));
                }
            });
        });
    }

private:
    using Addresses = std::shared_ptr<void* const>;

    template <class Visit>
    void for_each_chunk(Visit visit) const {
        for (Index first = 0; first < count_; first += chunk_)
            visit(Range{first, std::min(count_, first + chunk_)});
    }

    static void multiply(Graph& graph, const codelets::BatchItem<In, Out>& item, const Tile<In>& a,
                         const Tile<In>& b, const Tile<Out>& c) {
        if (item.gemm.product.beta == Compute<Out>(0)) {
            graph.submit(codelets::StridedGemm<In, Out>{item}, read(a), read(b), write(c));
        } else {
            graph.submit(codelets::StridedGemm<In, Out>{item}, read(a), read(b), readwrite(c));
        }
    }

    template <class T>
    static Block<T> packed(Block<T> like) {
        like.ld = like.row_major ? like.cols : like.rows;
        return like;
    }

    template <class T>
    static void copy_item(Block<const T> from, Block<T> to) {
        if (to.row_major) return copy_item(from.transposed(), to.transposed());
        for (Index col = 0; col < to.cols; ++col) std::copy_n(&from(0, col), to.rows, &to(0, col));
    }

    template <class T>
    static Tile<T> pack(Graph& graph, Addresses sources, Index count, ConstBlock<T> like,
                        bool needed = true) {
        Tile<T> tile =
            graph.temporary<T>(graph.rank(), {like.rows * like.cols, count}, Layout::column_major);
        if (!needed) return tile;
        on_a_core(graph, write(tile), [sources, like](Block<T> all) {
            for (Index i = 0; i < all.cols; ++i) {
                copy_item<T>(codelets::at_address(like, sources.get()[i]),
                             {&all(0, i), like.rows, like.cols, packed(like).ld, like.row_major});
            }
        });
        return tile;
    }

    codelets::BatchItem<In, Out> item_;
    Index count_;
    Index chunk_;
};

template <class In, class Out>
Future<> prepare_regular(Call& call, const BatchedProduct<In, Out>& product, Index chunk,
                         Math math) {
    call.use_math(math);
    if (product.ignores_output()) call.leaves_unread(2, true);
    const Tiling tiling{.tile = {Axis::all_blocks, chunk}, .insist = true, .exact = true};
    call.plan({{product.flops()}}, [&](const Target&) { return Plan{{tiling, tiling, tiling}}; });
    const auto a = call.tiled<In>(call.arguments()[0], tiling);
    const auto b = call.tiled<In>(call.arguments()[1], tiling);
    const auto c = call.tiled<Out>(call.arguments()[2], tiling);
    return Future<>(call.start([=](Graph& graph) { product.on_matrices(graph, a, b, c); }));
}

template <class In, class Out>
Future<> prepare_listed(Call& call, const BatchedProduct<In, Out>& product,
                        std::shared_ptr<const BatchPlan::Listing> listing, int gpu, Math math) {
    require(gpu == no_gpu || call.rounding() == FE_TONEAREST,
            "a list of matrices on a GPU can only be rounded to nearest");
    call.use_math(math);
    call.uses_by_address(listing->hull);
    return Future<>(call.start([=](Graph& graph) {
        if (gpu == no_gpu && graph.has_gpus()) return product.through_packed_copies(graph, listing);
        const auto there = graph.with_placement(Placement::on_gpu(gpu));
        product.where_they_are(graph, *listing);
    }));
}

template <class In, class Out>
Future<> gemm_batched(const Runtime& runtime, Compute<Out> alpha, const BatchView& a,
                      const BatchView& b, Compute<Out> beta, const BatchView& c, Math math) {
    const RoundingScope no_traps(std::fegetround());
    const auto prepare = [&](const auto& step) {
        try {
            return step();
        } catch (const Error& error) {
            fail(error.fault(), "gemm: {}", error.what());
        }
    };
    const Engine& engine = usable_session(runtime)->engine;
    BatchPlan plan = prepare([&] {
        require_enumerator(math);
        return BatchPlan(engine, a, b, c);
    });
    const auto item_of = [&](int operand) { return plan.item(operand).view; };
    if (plan.count() == 1) {
        return async::gemm(runtime, alpha, ConstMatrix<In>(item_of(0)), ConstMatrix<In>(item_of(1)),
                           beta, Matrix<Out>(item_of(2)), math);
    }
    if (alpha == Compute<Out>(0)) plan.drop_inputs();
    const Index chunk = items_per_task(engine, plan);
    const BatchedProduct<In, Out> product(
        plan, {alpha, beta, a.first.conjugated, b.first.conjugated, math}, chunk);
    if (const auto matrices = plan.as_matrices()) {
        return Call::make(runtime, "gemm", *matrices,
                          [&](Call& call) { return prepare_regular(call, product, chunk, math); });
    }
    const auto listing =
        prepare([&] { return std::make_shared<const BatchPlan::Listing>(plan.list()); });
    // The first items stand for all, in whether the caller's stream may be writing them.
    const Call::Arguments first_items{plan.item(0), plan.item(1), plan.item(2)};
    return Call::make(
        runtime, "gemm", plan.count() > 0 ? first_items : Call::Arguments{}, [&](Call& call) {
            return prepare_listed(call, product, listing, plan.item(2).home.gpu, math);
        });
}

#define INSTANTIATE(In, Out)                                                                  \
    template Future<> gemm_batched<In, Out>(const Runtime&, Compute<Out>, const BatchView&,   \
                                            const BatchView&, Compute<Out>, const BatchView&, \
                                            Math);
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay::detail
