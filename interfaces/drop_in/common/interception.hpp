#pragma once
// The way of every call: it is counted, and then tiled or handed on.

#include "interfaces/drop_in/common/counts.hpp"
#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

/// Below this size no GPU repays its transfers, so the models are not asked.
constexpr int least_candidate_size = 128;

/// Whether a symbol has a prefix or a suffix that marks it as one library's.
enum class Naming { usual, marked };

/// Held while the drop-in has a call, so that the calls which that one causes go straight on.
class Interception {
public:
    Interception(Count& count, Naming naming);
    Interception(const Interception&) = delete;
    Interception& operator=(const Interception&) = delete;
    ~Interception();

    /// False for a call that the drop-in caused, or whose integers it would misread.
    [[nodiscard]] bool may_take() const;
    [[nodiscard]] const char* routine() const { return count_.name; }
    [[nodiscard]] Naming naming() const { return naming_; }
    /// For what only asks a question, such as a workspace query.
    void leave_uncounted() { counts_ = false; }
    /// Whether to load the backend for a local call. Those that are too short to repay a runtime's
    /// start do so together, once they have taken about as long.
    bool is_worth_asking(const Request& request);
    /// Needs `backend_is_ready`. False if the call is the next library's after all.
    bool tile(Request& request);

private:
    [[nodiscard]] bool from_application() const;

    Count& count_;
    Naming naming_;
    bool outermost_;
    bool counts_ = true;
    bool tiled_ = false;
    std::optional<double> timed_from_;  // by the report's clock
    double start_ = 0;                  // of a call from whose time the drop-in learns
    bool is_missed_chance_ = false;
    BestTime* best_time_ = nullptr;
    double flops_ = 0;
};

/// Times a call of a routine that Inlay lacks. The calls that it makes of routines that Inlay has
/// are still the application's own, and may be tiled.
class MissedCall {
public:
    explicit MissedCall(Count& count);
    MissedCall(const MissedCall&) = delete;
    MissedCall& operator=(const MissedCall&) = delete;
    ~MissedCall();

private:
    Count& count_;
    std::optional<double> timed_from_;
};

/// Whether it is worth starting a backend. It depends on the settings and the global sizes alone,
/// so all ranks agree.
bool is_large_enough(const Request& request);

/// Loads the backend, unless no call could be tiled here, or the process is exiting.
bool backend_is_ready();

}  // namespace inlay::drop_in
