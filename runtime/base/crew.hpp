#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "inlay/types.hpp"

namespace inlay {

/// The cores that share one long task. The task's own worker leads. The others help if and when
/// they are free, and the leader does whatever nobody has taken, so it never waits for them to
/// come. The work is cut the same way whoever comes, so the result has the same bits.
class Crew {
public:
    using Work = std::function<void(int part, Range indices)>;

    /// For a codelet's CPU body: how many parts `divide` makes.
    static int size();
    /// Does `work` on parts of the indices from 0 to `count`, with this task's crew if it has one.
    static void divide(Index count, const Work& work);

    explicit Crew(int members) : taken_in_(members) {}

    /// Runs the task's body, and then dismisses the helpers.
    void lead(const std::function<void()>& body);
    /// Returns when the leader has finished.
    void help(int member);

private:
    void work_on(Index round, int first_part);

    std::vector<std::atomic<Index>>
        taken_in_;  // for each part, the last round that it was taken in
    std::atomic<Index> round_ = 0;
    std::atomic<int> unfinished_ = 0;
    std::atomic<bool> dismissed_ = false;
    const Work* work_ = nullptr;
    Index count_ = 0;
    std::mutex mutex_;
    std::exception_ptr failure_;
};

}  // namespace inlay
