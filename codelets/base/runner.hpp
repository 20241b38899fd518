#pragma once
// A codelet that is made of others writes its steps once, for a runner of either kind.

#include "codelets/base/codelet.hpp"
#include "runtime/gpu/gpu.hpp"

namespace inlay::codelets {

struct OnCore {
    void operator()(const auto& codelet, auto... blocks) const { codelet.cpu(blocks...); }
    void wait() const {}
};

struct OnStream {
    gpu::Stream& stream;
    template <class Codelet, class... Blocks>
    void operator()(const Codelet& codelet, Blocks... blocks) const {
        codelet.cuda(stream, blocks...);
    }
    void wait() const { gpu::wait_for(stream); }
};

}  // namespace inlay::codelets
