#include "runtime/starpu/task.hpp"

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

RawBlock locate(const Operand& operand, const void* starpu_interface) {
    const auto& matrix = *static_cast<const starpu_matrix_interface*>(starpu_interface);
    const Window& seen = operand.window;
    const Window stored = seen.transposed ? seen.flipped() : seen;
    const Index offset = stored.rows.begin + stored.cols.begin * Index{matrix.ld};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<std::byte*>(matrix.ptr) + offset * Index(matrix.elemsize),
            seen.rows.size(), seen.cols.size(), matrix.ld, seen.transposed};
}

}  // namespace inlay
