#pragma once
// A short blocking call would spend most of its time on its way to a worker and back. So where one
// stream is the best way to do it anyway, the caller's own thread launches its kernels.

#include <functional>
#include <span>

#include "codelets/base/runner.hpp"
#include "interfaces/call/description.hpp"
#include "interfaces/call/session.hpp"

namespace inlay::detail {

/// What a routine's `direct` member runs its codelets with.
class Direct : public codelets::OnStream {
public:
    /// Whether this thread is about to wait for its call, on a runtime that may skip its workers.
    static bool is_possible(const Runtime& runtime);

    /// Runs `body`, if the arguments suit and no call that is under way uses their memory.
    /// Otherwise nothing is written, and the usual way will name any fault. `needs` and `body`
    /// throw for bad arguments.
    static bool attempt(const Runtime& runtime, std::span<Argument> arguments,
                        const std::function<std::optional<DirectNeeds>()>& needs,
                        const std::function<void(Direct&)>& body);

    /// The operand with this number, on the GPU.
    template <class T>
    [[nodiscard]] Block<T> operand(std::size_t number) const {
        return operands_[number].as<T>();
    }
    /// By columns. A body asks for all of it before it writes an operand.
    template <class T>
    Block<T> scratch(Shape shape) {
        return allocate(shape, sizeof(T)).template as<T>();
    }
    template <class T>
    std::vector<T> read(Block<T> column_major) {
        std::vector<T> entries(column_major.rows * column_major.cols);
        const std::size_t width = column_major.rows * sizeof(T);
        gpu::copy_lines(stream, entries.data(), width, column_major.data,
                        column_major.ld * sizeof(T), width, column_major.cols);
        wait();
        return entries;
    }

private:
    Direct(gpu::Stream& on, MemoryPool& pool) : OnStream{on}, pool_(pool) {}

    Block<std::byte> allocate(Shape shape, std::size_t entry_bytes);
    void run(std::span<const Argument> arguments, const std::function<void(Direct&)>& body);

    MemoryPool& pool_;
    std::vector<std::shared_ptr<void>> allocated_;
    std::vector<Block<std::byte>> operands_;
};

}  // namespace inlay::detail
