#pragma once

#include "codelets/batched/lanes.cuh"

namespace inlay::kernel {

/// LAPACK's larfg, by up to a warp. It gives tau.
template <class S>
__device__ S make_reflector(Block<S> x, int top, int id, int lanes) {
    using R = decltype(abs1(S()));
    const S alpha = x(top, 0);
    R below = 0;
    for (int i = top + 1 + id; i < x.rows; i += lanes) below = max(below, largest_part(x(i, 0)));
    below = max_across(below, lanes);
    const R size = power_of_two_near(max(below, largest_part(alpha)));
    const R shrink = 1 / size;
    const auto square = [&](S entry) {
        entry = scaled(entry, shrink);
        return real_part(entry * conjugated(entry));
    };
    R squares = 0;
    for (int i = top + 1 + id; i < x.rows; i += lanes) squares += square(x(i, 0));
    squares = sum_across(squares, lanes);
    if (below == 0 && squares == 0 && parts_of(alpha).im == 0) return S(0);
    const R beta = -copysign(sqrt(squares + square(alpha)), real_part(alpha));
    const S difference = scaled(alpha, shrink) - S(beta);
    const S reciprocal = S(1) / difference;
    for (int i = top + 1 + id; i < x.rows; i += lanes)
        x(i, 0) = scaled(x(i, 0), shrink) * reciprocal;
    if (id == 0) x(top, 0) = S(beta * size);
    return scaled(difference, -1 / beta);
}

}  // namespace inlay::kernel
