#pragma once

#include "codelets/blas/gemm.hpp"
#include "codelets/entrywise/convert.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// TF32 has FP16's digits, so beside FP16 updates it costs no accuracy.
inline Math math_beside(Precision updates) {
    return updates == Precision::fp32 ? Math::exact : Math::tf32;
}

/// A tile that many updates read, with the one FP16 copy that they share.
template <class T>
class UpdateOperand {
public:
    /// The scale lifts small entries out of FP16's subnormals. No entry may overflow by it.
    UpdateOperand(Tile<T> tile, float scale, bool conjugated = false)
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

private:
    Tile<T> tile_;
    float scale_;
    bool conjugated_;
    Tile<Half> half_;
};

/// C = C - A B, where C is, with as many of A's last rows as C has. Only floats take `updates`
/// below their own precision.
template <class T>
void subtract_product(Graph& graph, Precision updates, UpdateOperand<T>& a, UpdateOperand<T>& b,
                      const Tile<T>& c) {
    if (!c.is_local() || c.empty()) return;
    if constexpr (std::is_same_v<T, float>) {
        if (updates == Precision::fp16) {
            return graph.submit(codelets::Gemm<Half, T>{{-1 / (a.scale() * b.scale()), 1}},
                                read(a.in_half(graph).last(c.rows())), read(b.in_half(graph)),
                                readwrite(c));
        }
    }
    graph.submit(
        codelets::Gemm<T>{{T(-1), T(1), a.conjugated(), b.conjugated(), math_beside(updates)}},
        read(a.tile().last(c.rows())), read(b.tile()), readwrite(c));
}

}  // namespace inlay
