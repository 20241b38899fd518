#pragma once

#include <set>
#include <vector>

#include "runtime/base/clock.hpp"
#include "runtime/machine/team.hpp"
#include "runtime/starpu/executor.hpp"

struct starpu_task;  // NOLINT(readability-identifier-naming)

namespace inlay {

class GpuMessages;

/// Sends whole buffers between ranks, in turn with the tasks on them. Two ranks submit the
/// messages between them in the same order.
class Messages {
public:
    /// StarPU-MPI keeps a record of every tag that it has seen, so two ranks use this many in turn.
    /// That is more messages than a graph's workspace lets be under way between them.
    static constexpr std::int64_t tags_for_each_partner = 4096;

    /// `ranks` is the communicator that StarPU-MPI was started on. With a `device`, messages of at
    /// least `shortest_between_gpus` go from it to the node's other GPUs without MPI. Collective.
    /// Shorter ones go through host memory, even if MPI `takes_gpu_buffers`.
    Messages(Communicator ranks, Recorder& recorder, const gpu::Device* device,
             std::size_t shortest_between_gpus, bool takes_gpu_buffers);
    Messages(const Messages&) = delete;
    Messages& operator=(const Messages&) = delete;
    ~Messages();

    void send(Operand operand, int partner, int priority, std::shared_ptr<Sequence> sequence);
    void receive(Operand operand, int partner, int priority, std::shared_ptr<Sequence> sequence);
    /// Nothing is received into `later` until `earlier` has been written.
    static void hold_back(const Buffer& later, const Buffer& earlier);
    /// Once all messages have ended: returns when nothing more is said about them through MPI.
    void await_silence() const;

    /// Whether long messages among these ranks all go from GPU to GPU. Each of them finds the same.
    [[nodiscard]] bool link_gpus(std::span<const int> ranks) const;
    /// Bytes a second of such messages, or 0 if this rank has none.
    [[nodiscard]] double bandwidth_between_gpus() const;

    /// MPI then reaches into a GPU's memory where Inlay cannot make it wait.
    [[nodiscard]] bool give_mpi_gpu_buffers() const { return takes_gpu_buffers_; }

    /// For what teams say inside their tasks, where StarPU does not see it.
    [[nodiscard]] const Communicator& team_channel() const { return team_channel_; }

    /// Holds a collective task back until its whole team can run it. It must be submitted next,
    /// with no wait in between.
    ///
    /// Such a task keeps its worker while it waits for the team, and that worker may be the rank's
    /// only one. It cannot deadlock, because it becomes ready on a rank only when, on every rank of
    /// the team, its operands are ready and all earlier collective tasks have ended. From then on
    /// each rank needs just a worker and the end of its queued kernels, and all its other tasks end
    /// by themselves. Ranks submit in one order, so they agree on which tasks are earlier. No
    /// worker waits at the gate.
    void put_behind_gate(starpu_task& task, const Team& team,
                         const std::shared_ptr<Sequence>& sequence);

private:
    class Message;
    using Tag = std::pair<int, std::int64_t>;  // with the partner

    /// Waits until the last message with the next tag has ended.
    Tag take_tag(int partner);
    [[nodiscard]] bool goes_between_gpus(const Operand& operand, int partner) const;
    void keep_on_host_if_short(const Operand& operand, const std::shared_ptr<Sequence>& sequence);

    Communicator ranks_;
    Communicator team_channel_;
    Recorder& recorder_;
    std::shared_ptr<GpuMessages> between_gpus_;
    std::size_t shortest_between_gpus_ = 0;
    bool takes_gpu_buffers_;
    Index last_kept_on_host_ = -1;
    std::vector<std::int64_t> counts_;  // both ends count their messages, which gives the tags
    Mutex tags_mutex_;
    ConditionVariable tag_returned_;
    std::set<Tag> tags_in_use_;
    _starpu_data_state* turn_ = nullptr;  // an empty datum whose writers chain the collective tasks
};

}  // namespace inlay
