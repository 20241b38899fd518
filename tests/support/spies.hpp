#pragma once
// The test program stands before some functions of its libraries, to count their calls.

#include <atomic>
#include <cstdint>

namespace inlay::test::spies {

inline std::atomic<std::int64_t> tasks = 0;
inline std::atomic<std::int64_t> messages_sent = 0;
inline std::atomic<std::int64_t> largest_tag = 0;
/// Of one operand with another, for an overlap or for the same tiles.
inline std::atomic<std::int64_t> comparisons = 0;
/// Widens the gap between a task's bookkeeping and its submission.
inline std::atomic<bool> hesitant = false;

}  // namespace inlay::test::spies
