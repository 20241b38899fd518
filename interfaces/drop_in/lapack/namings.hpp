#pragma once

/// Applies `DEFINE(name, naming, wide, ...)` to a symbol's four names. Python's wheels carry an
/// OpenBLAS whose symbols start with `scipy_`. Those of NumPy and Julia have 64-bit integers, and
/// end in `64_`.
#define INLAY_IN_ALL_NAMINGS(DEFINE, symbol, ...)      \
    DEFINE(symbol, usual, false, __VA_ARGS__)          \
    DEFINE(scipy_##symbol, marked, false, __VA_ARGS__) \
    DEFINE(symbol##64_, marked, true, __VA_ARGS__)     \
    DEFINE(scipy_##symbol##64_, marked, true, __VA_ARGS__)
