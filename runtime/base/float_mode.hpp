#pragma once

#include <cfenv>

namespace inlay {

/// Gives this thread the default floating-point environment, with one of <cfenv>'s rounding modes,
/// until the scope ends. So the application's traps never fire in Inlay, and its threads inherit no
/// mode.
class RoundingScope {
public:
    explicit RoundingScope(int rounding = FE_TONEAREST) {
        std::fegetenv(&callers_);
        std::fesetenv(FE_DFL_ENV);
        if (rounding != FE_TONEAREST) std::fesetround(rounding);
    }
    RoundingScope(const RoundingScope&) = delete;
    RoundingScope& operator=(const RoundingScope&) = delete;
    ~RoundingScope() { std::fesetenv(&callers_); }

private:
    std::fenv_t callers_{};
};

}  // namespace inlay
