#pragma once
// Runs a loop that is built for the processor's own instruction set.

namespace inlay::codelets {

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx512f,fma"), gnu::flatten]] void on_avx512(const Work& work) {
    work.template operator()<64>();
}

template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void on_avx2(const Work& work) {
    work.template operator()<32>();
}
#endif

/// Calls `work<Bytes>()`, with the bytes in a vector register. What that calls should always
/// inline.
template <class Work>
void with_widest_vectors(const Work& work) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) return on_avx512(work);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return on_avx2(work);
#endif
    work.template operator()<16>();
}

}  // namespace inlay::codelets
