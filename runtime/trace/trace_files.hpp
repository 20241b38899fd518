#pragma once

#include "runtime/machine/communicator.hpp"
#include "runtime/trace/recorder.hpp"

namespace inlay {

/// Where a recording goes; either may be empty.
struct TraceFiles {
    static constexpr int format = 1;
    std::string trace;  ///< Chrome's trace JSON, or an SVG Gantt chart, by its extension.
    std::string dag;    ///< A graph's file if it ends in .json, and else Graphviz.

    [[nodiscard]] bool wanted() const { return !trace.empty() || !dag.empty(); }
    /// Throws now for what would fail later.
    void check(int ranks) const;
    void write(const std::vector<Timeline>& of_all_ranks) const;
    /// Rank 0 writes all ranks' timelines. Collective.
    void write(const Timeline& mine, const Communicator& ranks) const;
};

}  // namespace inlay
