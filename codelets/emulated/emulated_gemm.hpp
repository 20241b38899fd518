#pragma once

#include <map>
#include <mutex>

#include "codelets/blas/gemm.hpp"
#include "codelets/emulated/moduli.hpp"
#include "runtime/graph/emulation.hpp"

namespace inlay::codelets {

template <class T>
concept Emulable = std::same_as<T, double> || std::same_as<T, std::complex<double>>;

struct SplitMatrix;

/// The residues of a tile that many products read. The first of them on each GPU makes them.
struct KeptResidues {
    std::mutex mutex;
    std::map<std::pair<int, EmulationPath>, std::shared_ptr<const SplitMatrix>> made;  ///< By GPU.
};

/// Gemm, with as many of A's last rows as C has, from products of bytes: see moduli.hpp. It is
/// native on a core, where the guard refuses the operands, and where there is no room.
template <Emulable T>
struct EmulatedGemm {
    Product<T> product;
    std::shared_ptr<Emulation> emulation;
    EmulationPath path;
    std::shared_ptr<KeptResidues> of_a = std::make_shared<KeptResidues>();
    const char* name = path == EmulationPath::portable ? "portable_emulated_gemm" : "emulated_gemm";
    /// Memory that the queued kernels use. The codelet lives until they have ended.
    mutable std::vector<std::shared_ptr<const void>> in_use{};

    [[nodiscard]] Cost cost(Shape a, Shape b, Shape c) const {
        constexpr double planes = emulated::Scheme<T>::count;
        constexpr double passes = 2 + planes / sizeof(T);
        // cuBLAS writes each plane's sums in 32 bits, and they are read again.
        const double passes_of_sums = path == EmulationPath::portable ? 8 * planes / sizeof(T) : 0;
        constexpr double share_of_a = 0.5;  // several products may have split it together
        constexpr double wait_for_guard = 20;
        return cost_of<T>(
            2 * c.entries() * double(a.cols),
            passes * (share_of_a * double(c.rows * a.cols) + b.entries() + c.entries()) +
                passes_of_sums * c.entries(),
            emulation->bytes_over_fp64(path) * flop_weight<T> / planes, wait_for_guard);
    }
    void cpu(Block<const T> a, Block<const T> b, Block<T> c) const {
        Gemm<T>{product}.cpu(a.row_range(a.rows - c.rows, c.rows), b, c);
    }
    void cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b, Block<T> c) const;
};

template <class T>
void calibrate_emulated_gemm(const Workbench<T>& on, const auto& time) {
    if constexpr (Emulable<T>) {
        if (!on.emulation) return;
        for (const EmulationPath path : on.emulation->paths()) {
            time(EmulatedGemm<T>{{1e-3, 1}, on.emulation, path}, read(on.panel), read(on.triangle),
                 readwrite(on.tile));
        }
    }
}

}  // namespace inlay::codelets
