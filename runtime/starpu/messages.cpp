#include "runtime/starpu/messages.hpp"

#include <starpu_mpi.h>

#include <algorithm>

#include "runtime/starpu/acquire.hpp"
#include "runtime/starpu/gpu_messages.hpp"

namespace inlay {
namespace {

/// A task that runs nowhere and moves nothing, but takes its turn on the data.
starpu_task* make_stand_in(std::span<const starpu_data_handle_t> handles,
                           std::span<const starpu_data_access_mode> modes) {
    static starpu_codelet nowhere = [] {
        starpu_codelet codelet{};
        codelet.name = "stand_in";
        codelet.where = STARPU_NOWHERE;
        codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
        return codelet;
    }();
    starpu_task* const stand_in = starpu_task_create();
    stand_in->cl = &nowhere;
    stand_in->nbuffers = int(handles.size());
    std::ranges::copy(handles, stand_in->handles);
    std::ranges::copy(modes, stand_in->modes);
    return stand_in;
}

void submit_stand_in(starpu_task* stand_in) {
    // It needs no worker, which is all that StarPU could refuse it for.
    [[maybe_unused]] const int status = starpu_task_submit(stand_in);
}

}  // namespace

/// One that StarPU-MPI carries. It holds its tag until it has ended.
class Messages::Message : public Pending {
public:
    Message(Messages& messages, int partner, Operand carried, std::shared_ptr<Sequence> sequence)
        : Pending(std::move(carried), std::move(sequence)),
          messages_(messages),
          tag_(messages.take_tag(partner)) {}
    ~Message() override {
        if (operand().buffer && operand().mode == Mode::write)
            messages_.recorder_.note_message(tag_.first, operand().buffer->bytes());
        const std::scoped_lock lock(messages_.tags_mutex_);
        messages_.tags_in_use_.erase(tag_);
        messages_.tag_returned_.notify_all();
    }

    /// StarPU-MPI owns it from now on.
    void post(decltype(&starpu_mpi_irecv_detached_prio) send_or_receive,
              starpu_data_handle_t handle, int priority) {
        send_or_receive(handle, tag_.first, tag_.second, priority,
                        MPI_Comm_f2c(messages_.ranks_.mpi_handle()), Pending::finish,
                        static_cast<Pending*>(this));
    }

private:
    Messages& messages_;
    Tag tag_;
};

Messages::Messages(Communicator ranks, Recorder& recorder, const gpu::Device* device,
                   std::size_t shortest_between_gpus, bool takes_gpu_buffers)
    : ranks_(std::move(ranks)),
      recorder_(recorder),
      between_gpus_(std::make_shared<GpuMessages>(ranks_, device)),
      shortest_between_gpus_(shortest_between_gpus),
      takes_gpu_buffers_(takes_gpu_buffers),
      counts_(ranks_.size()) {
    if (ranks_.size() == 1) return;
    team_channel_ = Communicator::duplicate(ranks_.mpi_handle());
    starpu_void_data_register(&turn_);
}

Messages::~Messages() {
    if (turn_ != nullptr) starpu_data_unregister_no_coherency(turn_);
}

void Messages::await_silence() const {
    between_gpus_->await_idle();
}

bool Messages::link_gpus(std::span<const int> ranks) const {
    return std::ranges::all_of(ranks, [&](int rank) { return between_gpus_->reaches(rank); });
}

double Messages::bandwidth_between_gpus() const {
    return between_gpus_->bandwidth();
}

bool Messages::goes_between_gpus(const Operand& operand, int partner) const {
    return between_gpus_->reaches(partner) && operand.buffer->bytes() >= shortest_between_gpus_;
}

// StarPU-MPI uses the host's copy if there is one. To be written there, the buffer must be there
// before the message takes its turn. The sends of one buffer follow one another.
void Messages::keep_on_host_if_short(const Operand& operand,
                                     const std::shared_ptr<Sequence>& sequence) {
    if (!takes_gpu_buffers_ || operand.buffer->bytes() >= shortest_between_gpus_ ||
        std::exchange(last_kept_on_host_, operand.buffer->id()) == operand.buffer->id())
        return;
    const Mode mode = operand.mode == Mode::read ? Mode::readwrite : Mode::write;
    submit(Acquire{{operand.buffer, operand.window, mode}}, sequence);
}

// Sends are synchronous, so a message that has ended here has been matched at both ends. It came
// earlier in the ranks' one order, so this wait cannot deadlock.
Messages::Tag Messages::take_tag(int partner) {
    const Tag tag{partner, counts_.at(partner)++ % tags_for_each_partner};
    std::unique_lock lock(tags_mutex_);
    tag_returned_.wait(lock, [&] { return !tags_in_use_.contains(tag); });
    tags_in_use_.insert(tag);
    return tag;
}

// A synchronous send: StarPU-MPI would buffer early messages at the receiver without bound.
void Messages::send(Operand operand, int partner, int priority,
                    std::shared_ptr<Sequence> sequence) {
    if (goes_between_gpus(operand, partner))
        return between_gpus_->carry(std::move(operand), partner, counts_.at(partner)++, priority,
                                    sequence);
    keep_on_host_if_short(operand, sequence);
    starpu_data_handle_t handle = operand.buffer->handle();
    (new Message(*this, partner, std::move(operand), std::move(sequence)))
        ->post(starpu_mpi_issend_detached_prio, handle, priority);
}

void Messages::hold_back(const Buffer& later, const Buffer& earlier) {
    submit_stand_in(make_stand_in(std::array{later.handle(), earlier.handle()},
                                  std::array{STARPU_W, STARPU_R}));
}

void Messages::receive(Operand operand, int partner, int priority,
                       std::shared_ptr<Sequence> sequence) {
    operand.buffer->note_access(Mode::write, operand.window);
    if (goes_between_gpus(operand, partner))
        return between_gpus_->carry(std::move(operand), partner, counts_.at(partner)++, priority,
                                    sequence);
    keep_on_host_if_short(operand, sequence);
    starpu_data_handle_t handle = operand.buffer->handle();
    (new Message(*this, partner, std::move(operand), std::move(sequence)))
        ->post(starpu_mpi_irecv_detached_prio, handle, priority);
}

// Word that a rank is ready goes up a binary tree, and the answer comes down it.
void Messages::put_behind_gate(starpu_task& task, const Team& team,
                               const std::shared_ptr<Sequence>& sequence) {
    starpu_task* const ready = make_stand_in(std::span(task.handles).first(task.nbuffers),
                                             std::span(task.modes).first(task.nbuffers));
    ready->handles[ready->nbuffers] = turn_;
    ready->modes[ready->nbuffers++] = STARPU_RW;
    submit_stand_in(ready);

    const auto pass = [&](auto* send_or_receive, int place) {
        if (place >= std::ssize(team.ranks())) return;
        (new Message(*this, team.ranks()[place], {}, sequence))
            ->post(send_or_receive, turn_, task.priority);
    };
    const int me = team.place();
    for (const int child : {2 * me + 1, 2 * me + 2}) pass(starpu_mpi_irecv_detached_prio, child);
    if (me > 0) {
        pass(starpu_mpi_issend_detached_prio, (me - 1) / 2);
        pass(starpu_mpi_irecv_detached_prio, (me - 1) / 2);
    }
    for (const int child : {2 * me + 1, 2 * me + 2}) pass(starpu_mpi_issend_detached_prio, child);

    // Two more hold the turn while the task runs. As its operand, the datum would go to a GPU and
    // back, and StarPU 1.4.7 leaks a CUDA event for each empty copy.
    starpu_task* const opened = make_stand_in({&turn_, 1}, std::array{STARPU_RW});
    starpu_task* const ended = make_stand_in({&turn_, 1}, std::array{STARPU_RW});
    starpu_task_declare_deps(&task, 1, opened);
    starpu_task_declare_deps(ended, 1, &task);
    submit_stand_in(opened);
    submit_stand_in(ended);
}

}  // namespace inlay
