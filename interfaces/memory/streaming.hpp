#pragma once
// A core's copy between pageable and pinned memory. It is bound by the memory, so it asks for its
// source well ahead, and does not read its target into the cache first.

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace inlay::detail {

constexpr std::size_t staged_piece_bytes = std::size_t{8} << 20;

/// Others see the bytes only after `end_streaming`.
inline void stream_bytes(const void* source, std::size_t bytes, void* target) {
    const auto* from = static_cast<const char*>(source);
    auto* to = static_cast<char*>(target);
#ifdef __SSE2__
    constexpr std::size_t line = 64;
    constexpr std::size_t ahead = 4096;
    const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
    std::memcpy(to, from, head);
    for (from += head, to += head, bytes -= head; bytes >= line; bytes -= line) {
        if (bytes > ahead) __builtin_prefetch(from + ahead, 0, 2);
        for (std::size_t part = 0; part < line / sizeof(__m128i); ++part) {
            _mm_stream_si128(reinterpret_cast<__m128i*>(to) + part,
                             _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + part));
        }
        from += line;
        to += line;
    }
#endif
    std::memcpy(to, from, bytes);
}

inline void end_streaming() {
#ifdef __SSE2__
    _mm_sfence();
#endif
}

}  // namespace inlay::detail
