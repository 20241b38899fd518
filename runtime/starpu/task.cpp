#include "runtime/starpu/task.hpp"

#include <starpu.h>

namespace inlay {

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
