#include "runtime/graph/inline_executor.hpp"

#include "runtime/base/error.hpp"
#include "runtime/gpu/launch.hpp"
#include "runtime/starpu/memory_nodes.hpp"

namespace inlay {
namespace {

RawBlock locate_untracked(const Operand& operand) {
    if (operand.buffer->handle() != nullptr)
        throw std::logic_error("a task that runs inline was given one of StarPU's tiles");
    return locate(operand, operand.buffer->untracked());
}

}  // namespace

std::shared_ptr<Buffer> InlineExecutor::allocate(Shape shape, std::size_t entry_bytes) {
    const std::size_t bytes = Buffer::bytes_for(shape, entry_bytes);
    if (stream_ == nullptr || !memory_.pool(gpu_).has_room(bytes)) wait();
    void* const data = memory_.allocate_at_once(gpu_, bytes);
    if (data == nullptr)
        fail(Fault::out_of_memory, "there is no room for {} of workspace",
             format_bytes(double(bytes)));
    const auto ld = Index(Buffer::bytes_for({shape.rows, 1}, entry_bytes) / entry_bytes);
    return allocated_.emplace_back(std::make_shared<Buffer>(
        RawBlock{static_cast<std::byte*>(data), shape.rows, shape.cols, ld}, entry_bytes,
        [&memory = memory_, node = memory_.node_of(gpu_), data] { memory.release(node, data); }));
}

void InlineExecutor::run(const char* name, const detail::Body& body, bool has_gpu_body,
                         std::span<const Operand> operands) {
    std::array<RawBlock, Task::most_operands> blocks;
    std::ranges::transform(operands, blocks.begin(), locate_untracked);
    try {
        if (stream_ == nullptr) return body(blocks.data(), nullptr);
        require(has_gpu_body, "it has no GPU body");
        gpu::launch(*stream_, body, std::span(blocks).first(operands.size()));
    } catch (const std::exception& error) {
        fail(Fault::task, "a {} task failed: {}", name, error.what());
    }
}

void InlineExecutor::visit_on_host(const Operand& operand,
                                   const std::function<void(const RawBlock&)>& visit) {
    const RawBlock seen = locate_untracked(operand);
    if (stream_ == nullptr) return visit(seen);
    const std::size_t entry_bytes = operand.buffer->entry_bytes();
    const RawBlock stored = seen.row_major ? seen.transposed() : seen;
    std::vector<std::byte> entries(stored.rows * stored.cols * entry_bytes);
    const RawBlock on_host{entries.data(), stored.rows, stored.cols, stored.rows};
    if (operand.mode != Mode::write) {
        copy(stored, on_host, entry_bytes);
        wait();
    }
    visit(seen.row_major ? on_host.transposed() : on_host);
    if (operand.mode == Mode::read) return;
    copy(on_host, stored, entry_bytes);
    wait();
}

void InlineExecutor::copy(const RawBlock& from, const RawBlock& to, std::size_t entry_bytes) const {
    gpu::copy_lines(*stream_, to.data, to.ld * entry_bytes, from.data, from.ld * entry_bytes,
                    to.rows * entry_bytes, to.cols);
}

void InlineExecutor::wait() {
    if (stream_ != nullptr) gpu::wait_for(*stream_);
    std::erase_if(allocated_, [](const auto& buffer) { return buffer.use_count() == 1; });
}

}  // namespace inlay
