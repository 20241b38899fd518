// A stream is a queue with no thread of its own. Its work runs on the thread that waits for it, or
// that asks after it once a seeded delay is over. So work that nobody waits for mostly never runs,
// and a missing wait gives a wrong result in every run.

#include <array>
#include <chrono>
#include <deque>
#include <future>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include "tests/stand_in/devices.hpp"

namespace inlay::test::stand_in {
namespace {

using Clock = std::chrono::steady_clock;
/// Whoever waits is spared the delays.
enum class Asker { polls, waits };
/// Tries to do the work, and says whether it has.
using Step = std::function<bool(Asker)>;

class Queue {
public:
    Queue(int its_gpu, unsigned its_seed) : gpu(its_gpu), chance_(its_seed) {}

    void push(Step step) {
        const bool late = machine().runs_late;
        const std::scoped_lock lock(mutex_);
        // Some work runs at once, most soon, and some is held up for long.
        constexpr std::array microseconds{0, 0, 5, 10, 20, 40, 80, 300};
        const std::chrono::microseconds delay(
            seed == 0 ? 0 : microseconds[chance_() % microseconds.size()]);
        pending_.push_back(
            {std::move(step), late ? Clock::time_point::max() : Clock::now() + delay});
        if (pending_.size() == 1 && delay.count() == 0) reaches(end(), Asker::polls);
    }
    /// How much has been queued so far.
    std::size_t end() {
        const std::scoped_lock lock(mutex_);
        return done_ + pending_.size();
    }
    /// It never blocks on another thread, as two queues may each wait for a place in the other.
    bool reaches(std::size_t place, Asker asker) {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock) return false;
        for (; done_ < place; ++done_) {
            Work& next = pending_.front();
            if (asker == Asker::polls && Clock::now() < next.not_before) return false;
            if (!next.step(asker)) return false;
            pending_.pop_front();
        }
        return true;
    }

    const int gpu;

private:
    struct Work {
        Step step;
        Clock::time_point not_before;
    };

    std::recursive_mutex mutex_;
    std::mt19937 chance_;
    std::deque<Work> pending_;
    std::size_t done_ = 0;
};

/// A place in a stream. With no stream, it has been reached.
struct Mark {
    std::shared_ptr<Queue> queue;
    std::size_t place = 0;

    [[nodiscard]] bool reached(Asker asker) const { return !queue || queue->reaches(place, asker); }
    [[nodiscard]] cudaError_t poll() const {
        return reached(Asker::polls) ? cudaSuccess : cudaErrorNotReady;
    }
    void wait() const {
        while (!reached(Asker::waits)) std::this_thread::yield();
    }
};

struct Event {
    int gpu = current_gpu;
    Mark mark{};
    std::shared_ptr<Clock::time_point> time{};
};

struct Handles {
    std::mutex mutex;
    std::uintptr_t made = 16;  // CUDA's default streams have the first numbers
    std::map<const void*, std::shared_ptr<Queue>> streams;
    std::map<const void*, Event> events;
    std::map<int, std::shared_ptr<Queue>> legacy_streams;
    std::vector<std::weak_ptr<Queue>> queues;

    template <class Handle>
    Handle fresh() {
        return reinterpret_cast<Handle>(++made);  // NOLINT(performance-no-int-to-ptr)
    }
    std::shared_ptr<Queue> make_queue() {
        std::erase_if(queues, [](const auto& known) { return known.expired(); });
        auto queue = std::make_shared<Queue>(current_gpu, unsigned(seed * 65537 + ++made));
        queues.push_back(queue);
        return queue;
    }
    std::shared_ptr<Queue> queue_of(cudaStream_t stream) {
        thread_local std::map<int, std::shared_ptr<Queue>> own_streams;
        if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread) {
            auto& queue =
                (stream == cudaStreamPerThread ? own_streams : legacy_streams)[current_gpu];
            return queue ? queue : queue = make_queue();
        }
        if (!streams.contains(stream)) misuse("the stream %p does not exist", (void*)stream);
        return streams[stream];
    }
    Event& event_of(cudaEvent_t event) {
        if (!events.contains(event)) misuse("the event %p does not exist", (void*)event);
        return events[event];
    }
};

Handles& the_handles() {
    static Handles& only = *new Handles;
    return only;
}

auto with_handles(const auto& use) {
    Handles& handles = the_handles();
    const std::scoped_lock lock(handles.mutex);
    return use(handles);
}

std::shared_ptr<Queue> queue_of(cudaStream_t stream) {
    return with_handles([&](Handles& all) { return all.queue_of(stream); });
}
Event event_of(cudaEvent_t event) {
    return with_handles([&](Handles& all) { return all.event_of(event); });
}
Mark end_of(const std::shared_ptr<Queue>& queue) {
    return {queue, queue->end()};
}

}  // namespace

int gpu_of(cudaStream_t stream) {
    return queue_of(stream)->gpu;
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
    queue_of(stream)->push([work = std::move(work)](Asker) {
        try {
            work();
        } catch (const std::exception& error) {
            misuse("a queued body throws, as no kernel can: %s", error.what());
        }
        return true;
    });
}

void synchronize(int gpu) {
    for (const auto& known : with_handles([](Handles& all) { return all.queues; })) {
        if (const auto queue = known.lock(); queue && queue->gpu == gpu) end_of(queue).wait();
    }
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    *least = *greatest = 0;
    return cudaSuccess;
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    with_handles([&](Handles& all) {
        *stream = all.fresh<cudaStream_t>();
        all.streams[*stream] = all.make_queue();
    });
    return needs_context();
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
    return cudaStreamCreate(stream);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
    return cudaStreamCreate(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    end_of(queue_of(stream)).wait();
    with_handles([&](Handles& all) { all.streams.erase(stream); });
    return cudaSuccess;
}
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* gpu) {
    if (!machine().knows_a_streams_gpu) return cudaErrorCallRequiresNewerDriver;
    *gpu = gpu_of(stream);
    return cudaSuccess;
}
cudaError_t cudaStreamQuery(cudaStream_t stream) {
    needs_context();
    return machine().streams_are_busy ? cudaErrorNotReady : end_of(queue_of(stream)).poll();
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    end_of(queue_of(stream)).wait();
    return needs_context();
}
cudaError_t cudaDeviceSynchronize() {
    synchronize(current_gpu);
    return needs_context();
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    queue_of(stream)->push(
        [mark = event_of(event).mark](Asker asker) { return mark.reached(asker); });
    return cudaSuccess;
}
// The function may block, so it has a thread of its own.
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* argument) {
    queue_of(stream)->push([=, call = std::shared_future<void>()](Asker) mutable {
        if (!call.valid()) call = std::async(std::launch::async, function, argument);
        return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    with_handles([&](Handles& all) { all.events[*event = all.fresh<cudaEvent_t>()] = {}; });
    return needs_context();
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
    return cudaEventCreate(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
    event_of(event);
    with_handles([&](Handles& all) { all.events.erase(event); });
    return needs_context();
}
// Inlay counts on this error to find a stream's GPU on an older driver.
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    const int gpu = gpu_of(stream);
    if (event_of(event).gpu != gpu) return cudaErrorInvalidResourceHandle;
    const auto time = std::make_shared<Clock::time_point>();
    enqueue(stream, [time] { *time = Clock::now(); });
    const Event recorded{gpu, end_of(queue_of(stream)), time};
    with_handles([&](Handles& all) { all.event_of(event) = recorded; });
    note([&](Record& record) { ++record.marked[gpu]; });
    return needs_context();
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
    return event_of(event).mark.poll();
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    const Event awaited = event_of(event);
    awaited.mark.wait();
    note([&](Record& record) { ++record.awaited[awaited.gpu]; });
    return needs_context();
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t first, cudaEvent_t last) {
    const Event start = event_of(first);
    const Event end = event_of(last);
    if (!start.time || !end.time || start.gpu != end.gpu) return cudaErrorInvalidResourceHandle;
    start.mark.wait();
    end.mark.wait();
    *milliseconds = std::chrono::duration<float, std::milli>(*end.time - *start.time).count();
    return cudaSuccess;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace inlay::test::stand_in
