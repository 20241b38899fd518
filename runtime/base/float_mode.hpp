#pragma once

#include <cfenv>

namespace inlay {

/// Gives this thread the default floating-point modes, with one of <cfenv>'s rounding modes,
/// until the scope ends. So the application's traps never fire in Inlay, and its threads inherit no
/// mode. To save and load the whole environment would be a good part of a short call's time.
class RoundingScope {
public:
    explicit RoundingScope(int rounding = FE_TONEAREST) {
        fegetmode(&callers_mode_);
        fesetmode(FE_DFL_MODE);
        if (rounding != FE_TONEAREST) std::fesetround(rounding);
    }
    RoundingScope(const RoundingScope&) = delete;
    RoundingScope& operator=(const RoundingScope&) = delete;
    ~RoundingScope() {
        if (const int raised = std::fetestexcept(FE_ALL_EXCEPT) & ~callers_flags_)
            std::feclearexcept(raised);
        fesetmode(&callers_mode_);
    }

private:
    int callers_flags_ = std::fetestexcept(FE_ALL_EXCEPT);
    femode_t callers_mode_{};
};

}  // namespace inlay
