#include "interfaces/drop_in/common/interception.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "interfaces/drop_in/common/next_library.hpp"
#include "interfaces/drop_in/common/settings.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/thread_id.hpp"
#include "runtime/machine/blas_kernel.hpp"

namespace inlay::drop_in {
namespace {

thread_local int depth = 0;
thread_local int missed_depth = 0;
std::atomic<const Backend*> backend = nullptr;
std::atomic<bool> threads_are_gone = false;
std::atomic<double> seconds_of_missed_chances = 0;
thread_local const Backend* held_for_fork = nullptr;
std::atomic<double> exit_should_end_by = 0;  // 0 until it begins
thread_local bool ends_process = false;

constexpr std::chrono::seconds longest_load{60};

/// An exit takes libraries apart, so it waits while another thread loads or starts Inlay. It parks
/// no thread for good, as the application's exit handlers may join it.
void before_exit() {
    constexpr double usual_exit_seconds = 1;
    ends_process = true;
    exit_should_end_by = HUGE_VAL;
    linker_gate.close(longest_load);
    linker_gate.open();
    if (const Backend* loaded = backend) loaded->before_exit();
    exit_should_end_by = now() + usual_exit_seconds;
}

/// For a call that is about to be handed on: the next library may be the next to be taken apart.
void give_way_to_exit() {
    if (exit_should_end_by == 0 || ends_process) return;
    while (now() < exit_should_end_by) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

/// Exit handlers run from the newest, and loading adds more. A thread's objects go before them all.
struct MainThreadsEnd {
    ~MainThreadsEnd() { before_exit(); }
};

[[gnu::constructor]] void watch_for_exit() {
    if (!may_tile()) return;
    std::atexit(before_exit);
    if (thread_id() != getpid()) return;
    thread_local const MainThreadsEnd end;
}

/// The backend's libraries map up to a gigabyte, for good. Without as much again, they would leave
/// no room for the calls that are handed on.
bool has_address_space() {
    constexpr std::size_t needed = std::size_t{2} << 30;
    void* const probe = mmap(nullptr, needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, needed) == 0;  // NOLINT(performance-no-int-to-ptr)
}

const Backend* load_backend() {
    if (!has_address_space()) {
        std::fputs(
            "inlay: under 2 GiB of address space is left (ulimit -v); all calls are handed on\n",
            stderr);
        return nullptr;
    }
    // For an exit by another thread than the main one, before and after the handlers that this
    // adds.
    std::atexit(before_exit);
    void* library = dlopen("$ORIGIN/inlay/" INLAY_BACKEND_FILE, RTLD_LAZY | RTLD_NODELETE);
    std::atexit(before_exit);
    void* found = library != nullptr ? dlsym(library, "inlay_drop_in_backend") : nullptr;
    if (found == nullptr) std::fprintf(stderr, "inlay: %s; all calls are handed on\n", dlerror());
    return backend = static_cast<const Backend*>(found);
}

bool is_inlays_own_call() {
    const Backend* loaded = backend;
    return loaded != nullptr && loaded->is_inside();
}

bool integers_fit() {
    enum class Answer { unknown, yes, no };
    static constinit std::atomic<Answer> answer = Answer::unknown;
    if (answer == Answer::unknown) {
        const bool wide = has_wide_integers();
        if (answer.exchange(wide ? Answer::no : Answer::yes) == Answer::unknown && wide &&
            may_tile())
            std::fputs("inlay: the program's BLAS has 64-bit integers; all calls are handed on\n",
                       stderr);
    }
    return answer == Answer::yes;
}

// The backend's tasks may need the linker, so they are stopped first. It may be loaded meanwhile.
void before_fork() {
    for (;; linker_gate.open()) {
        held_for_fork = backend;
        if (held_for_fork != nullptr) held_for_fork->before_fork();
        linker_gate.close(longest_load);
        if (held_for_fork == backend) return;
    }
}

void after_fork_in_parent() {
    linker_gate.open();
    if (held_for_fork != nullptr) held_for_fork->after_fork(false);
}

void after_fork_in_child() {
    linker_gate.open_in_child();
    if (held_for_fork != nullptr) held_for_fork->after_fork(true);
    threads_are_gone = held_for_fork != nullptr;
    if (exit_should_end_by > 0) exit_should_end_by = now();  // the exit is the parent's
    restart_counts();
}

/// The backend is loaded too late for this, when the application may have threads inside BLAS.
[[gnu::constructor]] void choose_blas_kernel() {
    host_blas::use_better_kernel(&backend);
}

[[gnu::constructor]] void watch_for_forks() {
    may_tile();  // so that no child finds its statics half made
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

bool reaches(const Request& request, Index least_size, double least_flops) {
    Index size = 0;
    for (const Array& array : request.operands) size = std::max({size, array.rows, array.cols});
    if (settings().min_size) return size >= *settings().min_size;
    return size >= least_size && request.flops >= least_flops * request.ranks;
}

}  // namespace

Interception::Interception(Count& count, Naming naming)
    : count_(count), naming_(naming), outermost_(depth++ == 0) {
    if (settings().report && from_application()) timed_from_ = start_timing();
}

// Counted last: Inlay's own calls are known for what they are only once the backend is loaded.
Interception::~Interception() {
    const double timed = timed_from_ ? stop_timing(*timed_from_) : 0;
    const bool counted = counts_ && from_application();
    --depth;
    if (!counted) return;
    ++count_.calls;
    if (tiled_) ++count_.tiled;
    if (timed_from_) (tiled_ ? count_.seconds_tiled : count_.seconds_handed_on) += timed;
    if (is_missed_chance_) seconds_of_missed_chances += now() - start_;
    if (best_time_ != nullptr) best_time_->note((now() - start_) / flops_);
}

bool Interception::from_application() const {
    return outermost_ && !is_inlays_own_call();
}

// Whatever name this call has, Inlay's own tasks use the usual ones.
bool Interception::may_take() const {
    return from_application() && integers_fit();
}

bool Interception::is_worth_asking(const Request& request) {
    constexpr double seconds_to_start = 0.5;
    if (!reaches(request, least_candidate_size, 1e6)) return false;
    if (is_large_enough(request) || backend != nullptr ||
        seconds_of_missed_chances > seconds_to_start)
        return true;
    is_missed_chance_ = true;
    start_ = now();
    return false;
}

bool Interception::tile(Request& request) {
    start_ = now();
    tiled_ = backend.load()->run(settings(), request);
    if (request.times != nullptr)
        best_time_ = tiled_ ? &request.times->tiled : &request.times->handed_on;
    flops_ = request.flops;
    if (!tiled_) give_way_to_exit();
    return tiled_;
}

MissedCall::MissedCall(Count& count) : count_(count) {
    if (missed_depth++ == 0 && depth == 0 && !is_inlays_own_call()) timed_from_ = start_timing();
}

MissedCall::~MissedCall() {
    --missed_depth;
    if (!timed_from_) return;
    ++count_.calls;
    count_.seconds_handed_on += stop_timing(*timed_from_);
}

// A host's cores do this much in about the time that a tiled call takes to begin and end.
bool is_large_enough(const Request& request) {
    return reaches(request, 512, 2e8);
}

bool backend_is_ready() {
    if (threads_are_gone || !may_tile()) return false;
    if (backend == nullptr) {
        const Gate::Pass pass(linker_gate);
        if (exit_should_end_by == 0) {
            [[maybe_unused]] static const Backend* const once = load_backend();
        }
    }
    if (backend == nullptr) give_way_to_exit();
    return backend != nullptr && !is_inlays_own_call();
}

}  // namespace inlay::drop_in
