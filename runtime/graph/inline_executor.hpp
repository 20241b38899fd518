#pragma once

#include <span>
#include <vector>

#include "runtime/starpu/executor.hpp"

namespace inlay {

class MemoryNodes;

/// Runs each task on the thread that submits it: at once on that core, or in order on one stream.
/// A short call would otherwise spend most of its time on its way to a worker and back.
class InlineExecutor final : public Executor {
public:
    /// The stream is of that GPU, which is the thread's current one. With `no_gpu` it is null.
    InlineExecutor(const MemoryNodes& memory, int gpu, gpu::Stream* stream)
        : memory_(memory), gpu_(gpu), stream_(stream) {}

    [[nodiscard]] int gpu() const { return gpu_; }
    /// It keeps the buffer until its kernels have ended.
    std::shared_ptr<Buffer> allocate(Shape shape, std::size_t entry_bytes) {
        return allocate_on(gpu_, shape, entry_bytes);
    }
    std::shared_ptr<Buffer> allocate(Shape shape, std::size_t entry_bytes, Buffer::Life /*life*/,
                                     int /*preferred_gpu*/,
                                     std::function<void()> /*on_release*/) override {
        return allocate(shape, entry_bytes);
    }
    /// It throws a task's failure.
    void run(Task task) override;
    /// On the host. With a stream, an access that only reads is made in the next `wait`.
    void acquire(Acquire access, const std::shared_ptr<Sequence>& sequence) override;
    void wait_until(Sequence& /*sequence*/, const Sequence::Condition& /*condition*/) override {
        wait();
    }
    /// Between the host and the GPU. Both are stored by columns.
    void copy(const RawBlock& from, const RawBlock& to, std::size_t entry_bytes) const;
    /// Returns when all that was submitted has ended.
    void wait();

private:
    struct Visit {
        std::function<void(const RawBlock&)> body;
        std::shared_ptr<Buffer> copy;
        RawBlock seen;
    };

    std::shared_ptr<Buffer> allocate_on(int gpu, Shape shape, std::size_t entry_bytes);

    const MemoryNodes& memory_;
    int gpu_;
    gpu::Stream* stream_;
    std::vector<std::shared_ptr<Buffer>> allocated_;
    std::vector<Visit> visits_;
};

}  // namespace inlay
