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

std::shared_ptr<Buffer> InlineExecutor::allocate_on(int gpu, Shape shape, std::size_t entry_bytes) {
    const std::size_t bytes = Buffer::bytes_for(shape, entry_bytes);
    if (stream_ == nullptr || !memory_.pool(gpu).has_room(bytes)) wait();
    void* const data = memory_.allocate_at_once(gpu, bytes);
    if (data == nullptr)
        fail(Fault::out_of_memory, "there is no room for {} of workspace",
             format_bytes(double(bytes)));
    const auto ld = Index(Buffer::bytes_for({shape.rows, 1}, entry_bytes) / entry_bytes);
    return allocated_.emplace_back(std::make_shared<Buffer>(
        shape, entry_bytes, Home{.data = data, .ld = ld, .gpu = gpu, .untracked = true}, gpu,
        [&memory = memory_, node = memory_.node_of(gpu), data] { memory.release(node, data); }));
}

void InlineExecutor::run(Task task) {
    std::array<RawBlock, Task::most_operands> blocks;
    std::ranges::transform(task.operands, blocks.begin(), locate_untracked);
    try {
        if (stream_ == nullptr) return task.body(blocks.data(), nullptr);
        require(task.has_gpu_body, "it has no GPU body");
        gpu::launch(*stream_, task.body, std::span(blocks).first(task.operands.size()));
    } catch (const std::exception& error) {
        fail(Fault::task, "a {} task failed: {}", task.name, error.what());
    }
}

// The host's pool is pinned, so no copy holds up this thread.
void InlineExecutor::acquire(Acquire access, const std::shared_ptr<Sequence>& /*sequence*/) {
    const Operand& operand = access.operand;
    auto& visit = access.body;
    const RawBlock there = locate_untracked(operand);
    if (stream_ == nullptr) return visit(there);
    const std::size_t entry_bytes = operand.buffer->entry_bytes();
    const RawBlock stored = there.row_major ? there.transposed() : there;
    const auto pinned = allocate_on(no_gpu, {stored.rows, stored.cols}, entry_bytes);
    const RawBlock& here = pinned->untracked();
    const RawBlock seen = there.row_major ? here.transposed() : here;
    if (operand.mode != Mode::write) copy(stored, here, entry_bytes);
    if (operand.mode == Mode::read) return visits_.push_back({std::move(visit), pinned, seen});
    if (operand.mode == Mode::readwrite) wait();
    visit(seen);
    copy(here, stored, entry_bytes);
}

void InlineExecutor::copy(const RawBlock& from, const RawBlock& to, std::size_t entry_bytes) const {
    gpu::copy_lines(*stream_, to.data, to.ld * entry_bytes, from.data, from.ld * entry_bytes,
                    to.rows * entry_bytes, to.cols);
}

void InlineExecutor::wait() {
    if (stream_ != nullptr) gpu::wait_for(*stream_);
    for (const Visit& visit : std::exchange(visits_, {})) visit.body(visit.seen);
    std::erase_if(allocated_, [](const auto& buffer) { return buffer.use_count() == 1; });
}

}  // namespace inlay
