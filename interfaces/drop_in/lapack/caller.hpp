#pragma once

#include <functional>
#include <vector>

#include "interfaces/drop_in/common/arguments.hpp"
#include "interfaces/drop_in/common/interception.hpp"

namespace inlay::drop_in::lapack {

/// Until it is initialised it is 0, which only sends calls the long way.
[[gnu::visibility("hidden")]] extern const int least_considered_size;

/// One call of a symbol of libinlay_lapack.so.
class Caller : public Arguments<2> {
public:
    Caller(Interception& call, Convention how, void* const* addresses,
           std::function<void()> hand_on);

    static bool is_small(Size size) { return size < least_considered_size; }

    /// LAPACK refuses a workspace below `least`, and takes `steps` columns or reflectors a block at
    /// a time. Inlay uses none, but any call may be handed on, so a query is the next library's.
    void needs(Workspace workspace, Index least, Index steps);

    /// Tiles the call if that pays, and otherwise returns false. The first bad argument goes to the
    /// application's xerbla instead.
    template <class Routine>
    bool offer(Routine routine, const Operands<Routine>& operands, Info info = {},
               Pivots pivots = {}) try {
        Arrays<Routine> arrays;
        std::ranges::transform(operands, arrays.begin(), std::bind_front(&Caller::checked, this));
        Request request(routine, arrays);
        if (is_query()) return answer_query(request.type, info);
        if (first_bad) return report_bad_argument(request, info);
        if (!call_.is_worth_asking(request) || !backend_is_ready()) return false;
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

private:
    Array checked(const Operand& operand);
    [[nodiscard]] bool is_query() const { return workspace_ && workspace_->size == -1; }
    bool answer_query(Type type, Info info);
    [[nodiscard]] bool report_bad_argument(const Request& request, Info info) const;
    bool tile(Request& request, Info info);
    void store_usable_workspace(Type type) const;
    void read_pivots(Pivots from, std::span<Index> to) const;
    void write_pivots(std::span<const Index> from, Pivots to) const;

    Interception& call_;
    std::function<void()> hand_on_;
    Layout layout_;
    std::optional<Workspace> workspace_;
    Index least_workspace_ = 0;
    Index blocked_steps_ = 0;
};

}  // namespace inlay::drop_in::lapack
