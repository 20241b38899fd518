#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "perfmodels/model.hpp"
#include "runtime/buffer.hpp"
#include "runtime/gpu.hpp"
#include "runtime/ledger.hpp"

namespace inlay {

struct Priority {
    int level = 0;        ///< Higher runs first; at most 2^30 in magnitude.
    bool urgent = false;  ///< On a GPU, it also overtakes tasks that have already started.
};

struct Operand {
    std::shared_ptr<Buffer> buffer;
    Window window;
    Mode mode = Mode::read;
};

/// An operand's window in a worker's memory, before it is given its type.
struct RawBlock {
    void* data = nullptr;
    Index ld = 1;
    Window window;

    static RawBlock locate(const Operand& operand, const void* starpu_interface);

    template <class T>
    [[nodiscard]] Block<T> as() const {
        return {static_cast<T*>(data), window.rows.size(), window.cols.size(), ld,
                window.transposed};
    }
};

/// One call of a codelet, with its types erased.
struct Task {
    static constexpr std::size_t most_operands = 8;

    const char* name = "";
    /// The stream is null on a CPU worker.
    std::function<void(const RawBlock*, gpu::Stream*)> body;
    bool has_cpu_body = true;
    bool has_gpu_body = false;
    std::vector<Operand> operands;
    Cost cost;
    Priority priority;
    int required_gpu = no_gpu;
    std::shared_ptr<Ledger> ledger;
};

}  // namespace inlay
