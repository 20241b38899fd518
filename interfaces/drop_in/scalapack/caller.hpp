#pragma once

#include <functional>
#include <vector>

#include "interfaces/drop_in/common/interception.hpp"
#include "interfaces/drop_in/scalapack/descriptor.hpp"

namespace inlay::drop_in::scalapack {

/// A call's operands, as this process has them.
class Placement {
public:
    Placement(Type type, std::span<const Operand> operands, std::span<Array> arrays);

    /// Settles with the other ranks whether to offer the request to the backend.
    bool all_can_tile(Request& request) const;
    [[nodiscard]] bool valid() const { return valid_; }
    /// Whether ScaLAPACK's LU and Cholesky take them: A has square blocks and starts at one's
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
class Caller : public Arguments<4> {
public:
    Caller(Interception& call, Convention how, void* const* addresses,
           const std::function<void()>& /*hand_on*/)
        : Arguments(how, addresses), call_(call) {}

    static bool is_small(Size /*size*/) { return false; }

    /// False, on all ranks of the grid, if the call is ScaLAPACK's. So is any call with a bad
    /// argument, which ScaLAPACK then reports. Only LU's and Cholesky's routines have an `info`.
    template <class Routine>
    bool offer(Routine routine, const Operands<Routine>& operands, Info info = {},
               Pivots pivots = {}) {
        if (first_bad) return false;
        Arrays<Routine> arrays;
        const Placement placement(type_named(Routine::operands.front().type), operands, arrays);
        Request request(routine, arrays);
        const bool has_info = info.address != nullptr;
        if (!placement.valid() || (has_info && !placement.suits_factors())) return false;
        if (!placement.all_can_tile(request)) return false;
        std::vector<Index> all;
        bool finds_pivots = false;
        for_each_member<routines::Kind::pivots>(routine, [&]<class Row>(std::span<Row>& list) {
            list = all = placement.all_pivots();
            finds_pivots = !std::is_const_v<Row>;
        });
        if (!finds_pivots) placement.gather_pivots(pivots, all);
        if (!call_.tile(request)) return false;
        if (finds_pivots) placement.keep_local_pivots(all, pivots);
        if (has_info) convention.store(info.address, request.info);
        return true;
    }

private:
    Interception& call_;
};

}  // namespace inlay::drop_in::scalapack
