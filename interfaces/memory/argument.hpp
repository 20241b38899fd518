#pragma once

#include <algorithm>
#include <string>

#include "algorithms/common/plan.hpp"
#include "inlay/matrix.hpp"
#include "interfaces/memory/address_range.hpp"
#include "runtime/data/tiled_matrix.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::detail {

/// A caller's view that has been checked, with this rank's part of it found.
struct Argument {
    const char* name = "";
    View view;
    Mode mode = Mode::read;
    const char* type = "";
    std::optional<int> root{};  ///< The rank whose local matrix this is, in a collective call.
    Shape local{};
    Home home{};
    bool pageable = false;               ///< A GPU cannot read it at the bus's speed.
    std::optional<int> stream_device{};  ///< If a stream may be writing it: where it was allocated.

    /// Throws if the view is not a matrix that the engine can use.
    void resolve(const Engine& engine);

    void transpose() {
        view = view.transposed();
        local = {local.cols, local.rows};
    }

    [[nodiscard]] Shape shape() const { return {view.rows, view.cols}; }
    [[nodiscard]] bool distributed() const { return view.spread || root; }
    [[nodiscard]] bool on_gpu() const { return home.gpu != no_gpu; }
    /// Of an entry, or of each part of a complex one.
    [[nodiscard]] std::size_t real_bytes() const {
        if (std::string_view(type).ends_with("double")) return sizeof(double);
        return std::min(view.entry_bytes, sizeof(float));
    }
    [[nodiscard]] double local_bytes() const { return local.entries() * double(view.entry_bytes); }
    [[nodiscard]] AddressRange addresses() const;
    [[nodiscard]] Distribution distribution(const Engine& engine, Shape tile) const;
    [[nodiscard]] MatrixInfo info() const;
};

/// Rank `root`'s local matrix, as part of a collective call in which it has this shape.
Argument on_root(Argument local, int root, int rank, Shape shape);

/// How many of a distributed matrix's rows and columns a rank has.
Shape local_shape(const View& view, int rank);

/// The numbers of the rows, and of the columns, that a rank has. Of a local matrix, all.
std::pair<std::vector<Index>, std::vector<Index>> local_indices(const View& view, int rank);

/// The rank that has this block of a distributed matrix.
int owner_of_block(const View& view, Index row, Index col);

/// Whether cores may touch it during a call. Managed memory that they may not counts as a GPU's.
bool is_for_cores(const gpu::Address& address);

/// Which of the engine's GPUs has this address, or `no_gpu`. Throws for any other GPU's.
int gpu_of(const Engine& engine, const gpu::Address& address, const char* name);

/// op(A). Only a view of complex entries is marked as conjugated.
inline View with_op(View view, Op op, bool complex) {
    if (complex && op == Op::adjoint) view.conjugated = !view.conjugated;
    return op == Op::none ? view : view.transposed();
}

}  // namespace inlay::detail
