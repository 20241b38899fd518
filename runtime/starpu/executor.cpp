#include "runtime/starpu/executor.hpp"

#include <starpu.h>

namespace inlay {

// Moving an operand that is written costs every later task on it, so it outweighs inputs.
std::optional<int> home_gpu_of(std::span<const Operand> operands) {
    constexpr std::size_t weight_of_output = 8;
    std::optional<int> gpu;
    std::size_t heaviest = 0;
    for (const Operand& operand : operands) {
        const std::size_t weight =
            operand.buffer->bytes() * (operand.mode == Mode::read ? 1 : weight_of_output);
        if (operand.buffer->preferred_gpu() != no_gpu && weight > heaviest) {
            heaviest = weight;
            gpu = operand.buffer->preferred_gpu();
        }
    }
    return gpu;
}

RawBlock locate(const Operand& operand, const RawBlock& all) {
    const Window& seen = operand.window;
    const Window stored = seen.transposed ? seen.flipped() : seen;
    const Index offset = stored.rows.begin + stored.cols.begin * all.ld;
    return {all.data + offset * Index(operand.buffer->entry_bytes()), seen.rows.size(),
            seen.cols.size(), all.ld, seen.transposed};
}

void* address_of(const void* starpu_interface) {
    const auto& matrix = *static_cast<const starpu_matrix_interface*>(starpu_interface);
    return reinterpret_cast<void*>(matrix.ptr);  // NOLINT(performance-no-int-to-ptr)
}

RawBlock locate(const Operand& operand, const void* starpu_interface) {
    const auto& matrix = *static_cast<const starpu_matrix_interface*>(starpu_interface);
    auto* const data = static_cast<std::byte*>(address_of(starpu_interface));
    return locate(operand, RawBlock{data, matrix.nx, matrix.ny, matrix.ld});
}

}  // namespace inlay
