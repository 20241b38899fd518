#pragma once

#include "interfaces/drop_in/gate.hpp"
#include "interfaces/drop_in/next_library.hpp"

/// Defines `symbol`. Where `is_small` holds it only jumps to the next library, as an 8 x 8 product
/// takes a few dozen nanoseconds. Otherwise `attempt` gets the host's call, as `visit`, and
/// returns whether it dealt with it.
#define INLAY_EXPORT(symbol, routine, precision, parameters, arguments, is_small, attempt) \
    static constinit Next<void parameters> next_##symbol(#symbol);                         \
    [[gnu::noinline]] static void consider_##symbol parameters {                           \
        const Visit visit(Routine::routine, Precision::precision);                         \
        if (!visit.may_take() || !(attempt)) next_##symbol.get() arguments;                \
    }                                                                                      \
    extern "C" [[gnu::visibility("default")]] void symbol parameters {                     \
        auto* const next = next_##symbol.known();                                          \
        (next != nullptr && (is_small) ? next : consider_##symbol) arguments;              \
    }

namespace inlay::drop_in {

// Fortran passes everything by address.
using Int = const int*;
using Flag = const char*;
using In = const void*;
using Out = void*;
/// An integer that C passes by value. It fills a register, so that one of 64 bits is handed on
/// whole.
using Word = long;

}  // namespace inlay::drop_in
