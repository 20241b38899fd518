// A leaf's kernel stays resident, and asks the host for the team's verdict on each column.

#include <cstdlib>
#include <exception>
#include <future>

#include "codelets/lu/panel_on_gpu.cuh"
#include "codelets/lu/spread_panel.hpp"
#include "runtime/base/clock.hpp"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// The host's side of a leaf. It makes no call of CUDA while the kernel waits for it, as another
/// thread may be in one that waits for the kernel.
template <class T>
class Referee {
public:
    using S = Native<T>;

    Referee(gpu::Stream& stream, PanelTeam<T>& others, Ballots<S>& ballots)
        : stream_(stream), others_(others), ballots_(ballots) {}

    /// Even after a failure it answers for every column, so that the kernel ends.
    void serve(Range leaf, int* pivot_rows) {
        std::exception_ptr failure;
        for (Index j = leaf.begin; j < leaf.end; ++j) {
            std::array<T, widest_leaf> row{};
            const std::span entries(row.data(), leaf.end - j);
            const Nominee mine = await_nominee(int(j), entries);
            Winner winner{0, j, j};
            try {
                if (!failure) winner = others_.elect(j, mine, entries);
            } catch (...) {
                failure = std::current_exception();
            }
            for (Index i = 0; i < std::ssize(entries); ++i)
                ballots_.verdict.row[i].store(scalar_on_device(entries[i]), int(j));
            ballots_.verdict.candidate.store({winner.magnitude, int(winner.in_part)}, int(j));
            pivot_rows[j] = int(winner.in_panel);
        }
        if (failure) std::rethrow_exception(failure);
    }

private:
    Nominee await_nominee(int j, std::span<T> entries) {
        constexpr double patience = 5;  // seconds, before it asks whether the kernel has failed
        double due = now() + patience;
        const auto await = [&](const auto& stamped, auto& value) {
            while (!stamped.load(value, j)) {
                if (now() > due && is_known_to_be_sound()) due = now() + patience;
            }
        };
        Candidate best{};
        await(ballots_.nominee.candidate, best);
        for (Index i = 0; i < std::ssize(entries); ++i)
            await(ballots_.nominee.row[i], reinterpret_cast<S&>(entries[i]));
        return {best.magnitude,
                best.position == Candidate::none().position ? Nominee::nobody : best.position};
    }

    /// Throws if the stream has failed. Another thread does the asking, as that may block.
    bool is_known_to_be_sound() {
        if (!query_.valid()) {
            query_ = std::async(std::launch::async, [this] {
                gpu::check(cudaSetDevice(stream_.device()), "selecting a GPU");
                if (const cudaError_t status = cudaStreamQuery(stream_.handle());
                    status != cudaErrorNotReady)
                    gpu::check(status, "a spread panel's kernel");
            });
        }
        if (query_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
        query_.get();
        return true;
    }

    gpu::Stream& stream_;
    PanelTeam<T>& others_;
    Ballots<S>& ballots_;
    std::future<void> query_;
};

}  // namespace

template <class T>
void FactorSpreadPanel<T>::cuda(gpu::Stream& stream, Block<T> part, Block<int> table) const {
    using S = Native<T>;
    if (const char* const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
        blocking != nullptr && *blocking == '1')
        throw Error(Fault::device, "with CUDA_LAUNCH_BLOCKING, a GPU's panels must be gathered");
    panel::Leaves<T> leaves(stream, part, {table}, ranks_on_gpu);
    PanelTeam<T> others(*team, rows, part.cols, leaves.width());

    const Index room = others.room_for_rows();
    auto* const ballots = static_cast<Ballots<S>*>(
        stream.mapped(sizeof(Ballots<S>) + room * sizeof(T) + part.cols * sizeof(int)));
    T* const entries = reinterpret_cast<T*>(ballots + 1);
    int* const pivot_rows = reinterpret_cast<int*>(entries + room);
    gpu::wait_for(stream);  // an earlier task's kernels may still use that memory
    *ballots = {};

    const auto back = [&](const Copy<T>& some, Block<T> from, Block<T> to) {
        if (!some.rows.empty()) some.cuda(stream, from, to);
    };
    const auto out = [&](const Copy<T>& some, Block<T> from, Block<T> to) {
        back(some, from, to);
        gpu::wait_for(stream);
    };
    const typename PanelTeam<T>::Carrier carrier{out, back, entries};
    Referee<T> referee(stream, others, *ballots);
    const auto factor_leaf = [&](Index first, Index width) {
        leaves.factor(first, width, ballots, others.first_candidate());
        referee.serve({first, first + width}, pivot_rows);
        others.complete_rows(part.row_range(first, width), carrier);
    };
    leaves.factor_by_halves(this->math, others.leaf_width(), factor_leaf,
                            [&](Block<T> upper) { others.agree_on(upper, carrier); });
    // The kernels have recorded the part's rows, and not the panel's.
    const std::size_t bytes = part.cols * sizeof(int);
    gpu::copy_lines(stream, table.data, bytes, pivot_rows, bytes, bytes, 1);
    leaves.resolve_swaps();
}

INLAY_INSTANTIATE(FactorSpreadPanel);

}  // namespace inlay::codelets
