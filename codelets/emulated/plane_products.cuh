#pragma once
// The planes' products, reduced to bytes, as either path leaves them.

#include "codelets/emulated/residues.cuh"

namespace inlay::kernel::residues {

/// One square of `outer` lines by two of `inner` ones make a *patch*. On Hopper, it lies in the
/// registers of so many threads.
constexpr int summing_threads = 256;
constexpr int sums_per_thread = 128;
constexpr int patch_bytes = summing_threads * sums_per_thread;
constexpr int patch_words = patch_bytes / 4;

/// The results go by patches, then planes. Within one they lie as the threads hold them: 16 bytes
/// of each thread in turn, and that 8 times.
struct Products {
    Residues outer;
    Residues inner;
    std::uint8_t* results;
    int outer_units;  ///< Of `line_unit` lines, as is the next.
    int inner_units;

    /// For a kernel in which a thread takes one Word.
    [[nodiscard]] Launch over_words() const {
        return {Index{2} * outer_units * inner_units * patch_words / Launch{}.threads};
    }
};

/// This thread's four bytes of each plane: two neighbours in each of two outer lines.
class Word {
public:
    __device__ explicit Word(const Products& all)
        : patch_(global_thread() / patch_words), word_(int(global_thread() % patch_words)) {
        const int holder = word_ / 4 % summing_threads;
        first_outer_ = patch_ / all.inner_units * square_side +
                       Index{holder / warp_size * 16 + holder % warp_size / 4};
        first_inner_ = patch_ % all.inner_units * line_unit +
                       Index{(word_ / 4 / summing_threads * 4 + word_ % 4) * 8 + holder % 4 * 2};
    }

    [[nodiscard]] __device__ Index outer(int byte) const {
        return first_outer_ + Index{byte / 2 * 8};
    }
    [[nodiscard]] __device__ Index inner(int byte) const { return first_inner_ + byte % 2; }
    [[nodiscard]] __device__ std::uint32_t& in(const Products& all, int planes, int plane) const {
        return reinterpret_cast<std::uint32_t*>(
            all.results)[(patch_ * planes + plane) * patch_words + word_];
    }

private:
    Index patch_;
    int word_;
    Index first_outer_;
    Index first_inner_;
};

template <class T>
void multiply_on_hopper(gpu::Stream& stream, const Scheme<T>& scheme, const Products& all);

/// `sums` has room for one plane's products.
template <class T>
void multiply_with_cublas(gpu::Stream& stream, const Scheme<T>& scheme, const Products& all,
                          std::int32_t* sums);

}  // namespace inlay::kernel::residues
