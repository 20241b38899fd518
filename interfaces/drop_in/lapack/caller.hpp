#pragma once

#include <vector>

#include "interfaces/drop_in/common/caller.hpp"

namespace inlay::drop_in::lapack {

/// Until it is initialised it is 0, which only sends calls the long way.
[[gnu::visibility("hidden")]] extern const int least_considered_size;

/// One call of a symbol of libinlay_lapack.so.
class Caller : public BasicCaller<2> {
public:
    Caller(Interception& its_call, Convention how, void* const* addresses,
           std::function<void()> hand_on);

    static bool is_small(Size size) { return size < least_considered_size; }

    /// Tiles the call if that pays, and otherwise returns false. The first bad argument goes to the
    /// application's xerbla instead.
    template <class Routine>
    bool offer(Routine routine, const Operands<Routine>& operands, Info info = {},
               Pivots pivots = {}) {
        Arrays<Routine> arrays;
        std::ranges::transform(operands, arrays.begin(), std::bind_front(&Caller::checked, this));
        if (workspaces.is_query()) {
            answer_query(type_of<Routine>, info);
            return true;
        }
        if (const auto number = workspaces.too_small()) require(false, *number);
        if (first_bad) return report_bad_argument(*first_bad, info);
        return try_to_tile(routine, arrays, info, pivots) || refuse_overflow(info);
    }

private:
    template <class Routine>
    bool try_to_tile(Routine routine, const Arrays<Routine>& arrays, Info info, Pivots pivots) try {
        Request request(routine, arrays);
        request.layout = layout_;
        if (!call.is_worth_asking(request) || !backend_is_ready()) return false;
        std::vector<Index> all;  // they may have 32 bits in LAPACK, and have 64 in Inlay
        bool finds_pivots = false;
        for_each_member<routines::Kind::pivots>(routine, [&]<class Row>(std::span<Row>& list) {
            all.resize(std::min(arrays[0].rows, arrays[0].cols));
            list = all;
            finds_pivots = !std::is_const_v<Row>;
        });
        if (!finds_pivots) read_pivots(pivots, all);
        if (!tile(request, info)) return false;
        if (finds_pivots) write_pivots(all, pivots);
        return true;
    } catch (const std::bad_alloc&) {
        return false;
    }

    Array checked(const Operand& operand);
    [[nodiscard]] bool report_bad_argument(int number, Info info) const;
    [[nodiscard]] bool refuse_overflow(Info info) const;
    void read_pivots(Pivots from, std::span<Index> to) const;
    void write_pivots(std::span<const Index> from, Pivots to) const;

    Layout layout_;
};

}  // namespace inlay::drop_in::lapack
