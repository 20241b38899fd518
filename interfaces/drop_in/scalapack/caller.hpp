#pragma once

#include <vector>

#include "interfaces/drop_in/common/caller.hpp"
#include "interfaces/drop_in/scalapack/descriptor.hpp"

namespace inlay::drop_in::scalapack {

/// A call's operands, as this process has them.
class Placement {
public:
    Placement(Type type, std::span<const Operand> operands, std::span<Array> arrays);

    /// Settles with the other ranks whether to offer the request to the backend.
    bool all_can_tile(Request& request, bool has_workspace) const;
    [[nodiscard]] bool valid() const { return valid_; }
    /// Whether ScaLAPACK's routines beyond BLAS take them: A has square blocks and starts at one's
    /// corner, and B's rows lie as A's do. Inlay could do more, but any call may be handed on, and
    /// must then end the same way.
    [[nodiscard]] bool suits_factors() const;

    /// Room for all pivots, as Inlay has them on every rank.
    [[nodiscard]] std::vector<Index> all_pivots() const;
    void gather_pivots(Pivots local, std::span<Index> all) const;
    void keep_local_pivots(std::span<const Index> all, Pivots local) const;

private:
    Grid grid_;
    std::vector<SubMatrix> matrices_;
    bool valid_ = true;
};

/// One call of a symbol of libinlay_scalapack.so.
class Caller : public BasicCaller<4> {
public:
    using BasicCaller::BasicCaller;

    static bool is_small(Size /*size*/) { return false; }

    /// False, on all ranks of the grid, if the call is ScaLAPACK's. So is any call with a bad
    /// argument, which ScaLAPACK then reports. Only BLAS's routines have no `info`.
    template <class Routine>
    bool offer(Routine routine, const Operands<Routine>& operands, Info info = {},
               Pivots pivots = {}) {
        if (first_bad) return false;
        Arrays<Routine> arrays;
        const Placement placement(type_of<Routine>, operands, arrays);
        if (!placement.valid() || (info.address != nullptr && !placement.suits_factors()))
            return false;
        if (workspaces.is_query()) {
            answer_query(type_of<Routine>, info);
            return true;
        }
        Request request(routine, arrays);
        if (!placement.all_can_tile(request, !workspaces.too_small())) return false;
        std::vector<Index> all;
        bool finds_pivots = false;
        for_each_member<routines::Kind::pivots>(routine, [&]<class Row>(std::span<Row>& list) {
            list = all = placement.all_pivots();
            finds_pivots = !std::is_const_v<Row>;
        });
        if (!finds_pivots) placement.gather_pivots(pivots, all);
        if (!tile(request, info)) return false;
        if (finds_pivots) placement.keep_local_pivots(all, pivots);
        return true;
    }
};

}  // namespace inlay::drop_in::scalapack
