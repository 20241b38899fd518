#include "interfaces/drop_in/common/interception.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>

#include "interfaces/drop_in/common/next_library.hpp"
#include "interfaces/drop_in/common/settings.hpp"

namespace inlay::drop_in {
namespace {

#define INLAY_COUNTS(name, Description) &name##_counts,
constexpr std::array counts{INLAY_FOR_EACH_EXPORTED(INLAY_COUNTS)};
#undef INLAY_COUNTS

// Some have other names for complex types.
#define INLAY_NAMES(listed, Description)           \
    std::array{routines::Description<float>::name, \
               routines::Description<std::complex<float>>::name},
constexpr std::array names{INLAY_FOR_EACH_EXPORTED(INLAY_NAMES)};
#undef INLAY_NAMES

thread_local int depth = 0;
std::atomic<const Backend*> backend = nullptr;
std::atomic<bool> threads_are_gone = false;
thread_local const Backend* held_for_fork = nullptr;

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
    void* library = dlopen("$ORIGIN/inlay/" INLAY_BACKEND_FILE, RTLD_LAZY | RTLD_NODELETE);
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
    constexpr std::chrono::seconds longest_load{60};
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
    for (Counts* of_routine : counts) {
        for (Count& count : *of_routine) count.calls = count.tiled = 0;
    }
}

[[gnu::constructor]] void watch_for_forks() {
    may_tile();  // so that no child finds its statics half made
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

[[gnu::destructor]] void print_counts() {
    for (std::size_t routine = 0; routine < counts.size(); ++routine) {
        for (std::size_t type = 0; type < counts[routine]->size(); ++type) {
            const Count& count = (*counts[routine])[type];
            if (count.calls == 0 || !settings().verbose) continue;
            std::fprintf(stderr, "inlay: %s%c%s %ld calls, %ld tiled\n", INLAY_ROUTINE_PREFIX,
                         "sdcz"[type], names[routine][type / 2], count.calls.load(),
                         count.tiled.load());
        }
    }
}

}  // namespace

Interception::Interception(Count& count) : count_(count), outermost_(depth++ == 0) {}

// Counted last: Inlay's own calls are known for what they are only once the backend is loaded.
Interception::~Interception() {
    if (from_host()) ++count_.calls;
    --depth;
}

bool Interception::from_host() const {
    return outermost_ && !is_inlays_own_call();
}

bool Interception::may_take() const {
    return from_host() && integers_fit();
}

bool Interception::tile(Request& request) const {
    const bool tiled = backend.load()->run(settings(), request);
    if (tiled) ++count_.tiled;
    return tiled;
}

bool is_large_enough(const Request& request) {
    Index size = 0;
    for (const Array& array : request.operands) size = std::max({size, array.rows, array.cols});
    if (settings().min_size) return size >= *settings().min_size;
    // A host's cores do this much in about the time that a tiled call takes to begin and end.
    constexpr double least_flops = 2e8;
    return size >= least_modelled_size && request.flops >= least_flops * request.ranks;
}

bool backend_is_ready() {
    if (threads_are_gone || !may_tile()) return false;
    if (backend == nullptr) {
        const Gate::Pass pass(linker_gate);
        [[maybe_unused]] static const Backend* const once = load_backend();
    }
    return backend != nullptr && !is_inlays_own_call();
}

}  // namespace inlay::drop_in
