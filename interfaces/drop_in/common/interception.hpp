#pragma once
// The way of every call: it is counted, and then tiled or handed on.

#include <atomic>

#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

/// Below this size no GPU repays its transfers, so the models are not asked.
constexpr int least_modelled_size = 512;

struct Count {
    std::atomic<long> calls;
    std::atomic<long> tiled;
};

/// By type. The file with a routine's symbols defines them, so none can be left out.
using Counts = std::array<Count, 4>;
#define INLAY_DECLARE_COUNTS(name, Description) \
    [[gnu::visibility("hidden")]] extern Counts name##_counts;
INLAY_FOR_EACH_ROUTINE(INLAY_DECLARE_COUNTS)
#undef INLAY_DECLARE_COUNTS

/// Held while the drop-in has a call, so that the calls which that one causes go straight on.
class Interception {
public:
    explicit Interception(Count& count);
    Interception(const Interception&) = delete;
    Interception& operator=(const Interception&) = delete;
    ~Interception();

    /// False for a call that the drop-in caused, or whose integers it would misread.
    [[nodiscard]] bool may_take() const;
    /// Needs `backend_is_ready`. False if the call is the next library's after all.
    bool tile(Request& request) const;

private:
    [[nodiscard]] bool from_host() const;

    Count& count_;
    bool outermost_;
};

/// It depends on the settings and the global sizes alone, so all ranks agree.
bool is_large_enough(const Request& request);

/// Loads the backend, unless no call could be tiled here.
bool backend_is_ready();

}  // namespace inlay::drop_in
