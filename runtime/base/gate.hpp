#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace inlay {

/// Any number of threads work behind it at once. A thread that must find none there, as one that
/// forks, closes it. It has no lock, so a forked child can open it again.
class Gate {
public:
    /// Waits while the gate is closed. A thread that already holds a pass does not.
    class Pass {
    public:
        explicit Pass(Gate& gate) : gate_(passes_held++ == 0 ? &gate : nullptr) {
            if (gate_ == nullptr) return;
            for (++gate.inside_; gate.closings_ > 0; ++gate.inside_) {
                --gate.inside_;
                while (gate.closings_ > 0) pause();
            }
            entered = gate_;
        }
        Pass(const Pass&) = delete;
        Pass& operator=(const Pass&) = delete;
        ~Pass() {
            --passes_held;
            if (gate_ == nullptr) return;
            entered = nullptr;
            --gate_->inside_;
        }

    private:
        Gate* gate_;
    };

    /// Returns once the other threads have left. They may be waiting for this one, so it gives up
    /// on them after `patience`. Until it opens the gate, this thread still passes.
    void close(std::chrono::seconds patience) {
        ++closings_;
        ++passes_held;
        const auto deadline = std::chrono::steady_clock::now() + patience;
        while (inside_ > own_passes() && std::chrono::steady_clock::now() < deadline) pause();
    }
    void open() {
        --passes_held;
        --closings_;
    }
    /// In place of `open`, where the other threads are gone.
    void open_in_child() {
        --passes_held;
        closings_ = 0;
        inside_ = own_passes();
    }

private:
    static void pause() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }
    [[nodiscard]] int own_passes() const { return entered == this ? 1 : 0; }

    static inline thread_local int passes_held = 0;
    static inline thread_local const Gate* entered = nullptr;
    std::atomic<int> inside_ = 0;
    std::atomic<int> closings_ = 0;
};

}  // namespace inlay
