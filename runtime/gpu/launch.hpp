#pragma once

#include <span>

#include "inlay/codelet.hpp"

namespace inlay::gpu {

/// Only the libraries in tests/stand_in define it. They take each launch, as CUDA shows them no
/// kernel's operands.
[[gnu::weak, gnu::visibility("default")]] void intercept_launch(
    Stream& stream, const detail::Body& body, std::span<const Block<std::byte>> operands,
    bool collective);

/// Queues a task's CUDA body. A collective one makes all its reductions before this returns.
inline void launch(Stream& stream, const detail::Body& body,
                   std::span<const Block<std::byte>> operands, bool collective = false) {
    if (intercept_launch != nullptr) return intercept_launch(stream, body, operands, collective);
    body(operands.data(), &stream);
}

}  // namespace inlay::gpu
