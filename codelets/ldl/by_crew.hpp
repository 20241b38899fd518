#pragma once

#include <algorithm>

#include "runtime/base/crew.hpp"

namespace inlay::codelets::ldl {

/// Shares `work(i, j)` among the crew by rows. They take a few at a time, so that a matrix of
/// either layout is used while it is in the cache.
template <class Work>
void each_by_crew(Index rows, Index cols, const Work& work) {
    constexpr Index band = 64;
    Crew::divide(rows, [&](int /*part*/, Range mine) {
        for (Index first = mine.begin; first < mine.end; first += band) {
            const Index end = std::min(first + band, mine.end);
            for (Index j = 0; j < cols; ++j) {
                for (Index i = first; i < end; ++i) work(i, j);
            }
        }
    });
}

}  // namespace inlay::codelets::ldl
