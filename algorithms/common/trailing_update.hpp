#pragma once

#include "algorithms/common/plan.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/emulated/emulated_gemm.hpp"
#include "codelets/entrywise/convert.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// TF32 has FP16's digits, so beside FP16 updates it costs no accuracy.
inline Math math_beside(Updates updates) {
    return updates == Updates::exact ? Math::exact : Math::tf32;
}

/// A tile that many updates read, with the one FP16 copy, or the residues, that they share.
template <class T>
class UpdateOperand {
public:
    /// The scale lifts small entries out of FP16's subnormals. No entry may overflow by it.
    explicit UpdateOperand(Tile<T> tile, float scale = 1, bool conjugated = false)
        : tile_(std::move(tile)), scale_(scale), conjugated_(conjugated) {}

    [[nodiscard]] const Tile<T>& tile() const { return tile_; }
    [[nodiscard]] float scale() const { return scale_; }
    [[nodiscard]] bool conjugated() const { return conjugated_; }
    const Tile<Half>& in_half(Graph& graph) {
        if (half_.empty()) {
            half_ = graph.temporary<Half>(tile_.rank, tile_.shape(), tile_.layout());
            graph.submit(codelets::Convert<T, Half>{scale_}, read(tile_), write(half_));
        }
        return half_;
    }
    const std::shared_ptr<codelets::KeptResidues>& residues() {
        if (!residues_) residues_ = std::make_shared<codelets::KeptResidues>();
        return residues_;
    }

private:
    Tile<T> tile_;
    float scale_;
    bool conjugated_;
    Tile<Half> half_;
    std::shared_ptr<codelets::KeptResidues> residues_;
};

/// The task for a product, with as many of A's last rows as C has. It is an emulated one if the
/// graph allows that, and the models expect it to end sooner.
template <class In, class Out>
void submit_product(Graph& graph, const Product<Compute<Out>>& product, UpdateOperand<In>& a,
                    const Tile<In>& b, const Tile<Out>& c) {
    const auto submit = [&](const auto& codelet, const Tile<In>& left) {
        if (product.beta == Compute<Out>(0))
            return graph.submit(codelet, read(left), read(b), write(c));
        graph.submit(codelet, read(left), read(b), readwrite(c));
    };
    const codelets::Gemm<In, Out> native{product};
    if constexpr (codelets::Emulable<In>) {
        if (const auto& emulation = graph.emulation(); emulation && c.is_local()) {
            const auto on = [&](EmulationPath path) {
                return codelets::EmulatedGemm<In>{product, emulation, path, a.residues()};
            };
            const auto seconds = [&](const auto& codelet) {
                return emulation->seconds(codelet.name,
                                          codelet.cost({c.rows(), b.rows()}, b.shape(), c.shape()));
            };
            const auto emulated = on(std::ranges::min(
                emulation->paths(), {}, [&](EmulationPath path) { return seconds(on(path)); }));
            if (seconds(emulated) < seconds(native)) return submit(emulated, a.tile());
        }
    }
    submit(native, a.tile().last(c.rows()));
}

/// C = C - A B, where C is, with as many of A's last rows as C has. Only floats take `updates`
/// below their own precision.
template <class T>
void subtract_product(Graph& graph, Updates updates, UpdateOperand<T>& a, UpdateOperand<T>& b,
                      const Tile<T>& c) {
    if (!c.is_local() || c.empty()) return;
    if constexpr (std::is_same_v<T, float>) {
        if (updates == Updates::fp16) {
            constexpr double for_the_panel = 0.03;  // the best of 0.03 to 0.2 on an H100
            return graph.submit(
                codelets::Gemm<Half, T>{{-1 / (a.scale() * b.scale()), 1}, for_the_panel},
                read(a.in_half(graph).last(c.rows())), read(b.in_half(graph)), readwrite(c));
        }
    }
    submit_product(graph, {T(-1), T(1), a.conjugated(), b.conjugated(), math_beside(updates)}, a,
                   b.tile(), c);
}

}  // namespace inlay
