#include "interfaces/drop_in/gate.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <cstdio>

#include "interfaces/drop_in/settings.hpp"

namespace inlay::drop_in {
namespace {

constexpr std::array routine_names{"gemm", "trsm", "getrf", "getrs", "gesv"};
constexpr std::array precision_letters{'s', 'd', 'c', 'z'};

std::array<std::array<Count, precision_letters.size()>, routine_names.size()> counts;

thread_local int depth = 0;
std::atomic<const Backend*> backend = nullptr;
std::atomic<bool> loading_began = false;
std::atomic<bool> threads_are_gone = false;

const Backend* load_backend() {
    loading_began = true;
    void* library = dlopen("$ORIGIN/inlay/" INLAY_BACKEND_FILE, RTLD_LAZY | RTLD_NODELETE);
    void* found = library != nullptr ? dlsym(library, "inlay_drop_in_backend") : nullptr;
    if (found == nullptr) std::fprintf(stderr, "inlay: %s; all calls are handed on\n", dlerror());
    return backend = static_cast<const Backend*>(found);
}

bool is_inlays_own_call() {
    const Backend* loaded = backend;
    return loaded != nullptr && loaded->is_inside();
}

[[gnu::constructor]] void watch_for_forks() {
    pthread_atfork(nullptr, nullptr, [] {
        threads_are_gone = loading_began.load();
        for (auto& of_routine : counts) {
            for (Count& count : of_routine) count.calls = count.tiled = 0;
        }
    });
}

[[gnu::destructor]] void print_counts() {
    for (std::size_t routine = 0; routine < routine_names.size(); ++routine) {
        for (std::size_t precision = 0; precision < precision_letters.size(); ++precision) {
            const Count& count = counts[routine][precision];
            if (count.calls == 0 || !settings().verbose) continue;
            std::fprintf(stderr, "inlay: %s%c%s %ld calls, %ld tiled\n", INLAY_ROUTINE_PREFIX,
                         precision_letters[precision], routine_names[routine], count.calls.load(),
                         count.tiled.load());
        }
    }
}

}  // namespace

Visit::Visit(Routine routine, Precision precision)
    : count_(counts[int(routine)][int(precision)]), outermost_(depth++ == 0) {}

// Counted last: Inlay's own calls are known for what they are only once the backend is loaded.
Visit::~Visit() {
    if (from_host()) ++count_.calls;
    --depth;
}

bool Visit::from_host() const {
    return outermost_ && !is_inlays_own_call();
}

bool Visit::tile(Request& request) const {
    const bool tiled = backend.load()->run(settings(), request);
    if (tiled) ++count_.tiled;
    return tiled;
}

bool is_large_enough(const Request& request) {
    const Index size = std::max({request.a.rows, request.a.cols, request.b.rows, request.b.cols});
    if (settings().min_size) return size >= *settings().min_size;
    // A host's cores do this much in about the time that a tiled call takes to begin and end.
    constexpr double least_flops = 2e8;
    return size >= least_modelled_size && request.flops() >= least_flops * request.ranks;
}

bool backend_is_ready() {
    if (threads_are_gone || !may_tile()) return false;
    static const bool loaded = load_backend() != nullptr;
    return loaded && !is_inlays_own_call();
}

}  // namespace inlay::drop_in
