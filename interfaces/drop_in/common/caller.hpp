#pragma once

#include <functional>

#include "interfaces/drop_in/common/interception.hpp"
#include "interfaces/drop_in/common/workspaces.hpp"

namespace inlay::drop_in {

/// One call of a symbol, as far as the two drop-ins treat it alike.
template <int PerMatrix>
class BasicCaller : public Arguments<PerMatrix> {
public:
    BasicCaller(Interception& its_call, Convention how, void* const* addresses,
                std::function<void()> hand_on)
        : Arguments<PerMatrix>(how, addresses),
          workspaces(how),
          call(its_call),
          hand_on_(std::move(hand_on)) {}

    Workspaces workspaces;
    std::optional<Outcome> outcome;  ///< Once the call has been tiled.

protected:
    void answer_query(Type type, Info info) {
        call.leave_uncounted();
        hand_on_();
        if (this->convention.integer(info.address) >= 0) workspaces.store_sizes(type);
    }

    /// False if the call is the next library's after all.
    bool tile(Request& request, Info info) {
        if (!call.tile(request)) return false;
        outcome = request.outcome;
        if (info.address != nullptr) this->convention.store(info.address, request.outcome.info);
        if (request.outcome.info >= 0) workspaces.store_sizes(request.type);
        return true;
    }

    Interception& call;

private:
    std::function<void()> hand_on_;
};

}  // namespace inlay::drop_in
