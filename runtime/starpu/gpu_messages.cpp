#include "runtime/starpu/gpu_messages.hpp"

#include <algorithm>
#include <future>

#include "runtime/base/error.hpp"
#include "runtime/gpu/peer_memory.hpp"
#include "runtime/starpu/acquire.hpp"
#include "runtime/starpu/memory_nodes.hpp"

namespace inlay {
namespace {

/// Throws on all of the node's ranks if one cannot share its memory, or reach another's.
IpcTransport::Outboxes map_outboxes(const Communicator& node, const gpu::Device* device) {
    IpcTransport::Outboxes outboxes{{}, gpu_memory_for_messages / IpcTransport::slots, {}, {}};
    gpu::Exported own;
    node.agree([&] {
        if (device != nullptr) own = gpu::export_memory(*device, gpu_memory_for_messages);
    });
    const std::vector<std::string> handles = node.all_gather(own.handle);
    node.agree([&] {
        if (device == nullptr) return;
        for (const std::string& handle : handles) {
            const bool is_own = std::ssize(outboxes.by_rank) == node.rank();
            outboxes.by_rank.push_back(is_own           ? own.memory
                                       : handle.empty() ? nullptr
                                                        : gpu::import_memory(*device, handle));
        }
        const gpu::Copier copier = gpu::make_copier(*device);
        outboxes.start_copy = copier.start;
        outboxes.await_copies = copier.await;
    });
    return outboxes;
}

/// From the next rank's outbox. It has a thread of its own, as it changes the current device.
double measure_bandwidth(const IpcTransport::Outboxes& outboxes, std::size_t me) {
    const auto& all = outboxes.by_rank;
    std::size_t next = (me + 1) % all.size();
    while (!all[next]) next = (next + 1) % all.size();
    const gpu::Copier copier{outboxes.start_copy, outboxes.await_copies};
    return std::async(std::launch::async, &gpu::Copier::rate, copier, all[me].get(),
                      all[next].get(), gpu_memory_for_messages)
        .get();
}

/// False too if the device cannot map that memory, as nothing is then copied straight from it.
bool loses_pattern(const gpu::Device& device, const std::string& handle, int seed) {
    try {
        return !gpu::pattern_arrives(device, gpu::import_memory(device, handle).get(), seed);
    } catch (const Error&) {
        return false;
    }
}

gpu::Exported export_pattern(const gpu::Device& device, int seed) {
    try {
        gpu::Exported own = gpu::export_memory(device, gpu::pattern_bytes);
        gpu::write_pattern(device, own.memory.get(), seed);
        return own;
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

std::string find_lossy_link(const Communicator& node, const std::vector<gpu::Device>& devices) {
    const auto turns = std::size_t(node.size() > 1 ? node.max(double(devices.size())) : 0);
    for (std::size_t turn = 0; turn < turns; ++turn) {
        const bool has_one = turn < devices.size();
        const gpu::Exported own =
            has_one ? export_pattern(devices[turn], node.rank()) : gpu::Exported{};
        const auto handles = node.all_gather(own.handle);
        const auto places = node.all_gather(has_one ? devices[turn].pci_address : "");
        std::string lossy;
        for (int partner = 0; partner < node.size(); ++partner) {
            if (partner == node.rank() || handles[partner].empty()) continue;
            for (const gpu::Device& device : devices) {
                if (loses_pattern(device, handles[partner], partner))
                    lossy =
                        fmt::format("the GPUs at {} and {}", places[partner], device.pci_address);
            }
        }
        for (const std::string& found : node.all_gather(lossy)) {
            if (!found.empty()) return found;
        }
    }
    return {};
}

// An outbox is freed while others may still have it mapped, as an MPI's GPU buffers are. To wait
// for them would hang a rank that ends alone.
GpuMessages::GpuMessages(const Communicator& ranks, const gpu::Device* device) {
    const Communicator node = ranks.same_node();
    constexpr int absent = -1;
    const std::vector<int> members =
        node.all_gather_values(device != nullptr ? ranks.rank() : absent);
    if (node.size() - std::ranges::count(members, absent) < 2) return;
    try {
        IpcTransport::Outboxes outboxes = map_outboxes(node, device);
        double measured = 0;
        node.agree([&] {
            if (device != nullptr) measured = measure_bandwidth(outboxes, node.rank());
        });
        if (device == nullptr) return;
        bandwidth_ = measured;
        transport_ = std::make_unique<IpcTransport>(node, std::move(outboxes));
    } catch (const SharedError&) {
        return;  // GPUs need not reach each other, and MPI serves all the same
    }
    for (int number = 0; number < node.size(); ++number) {
        if (members[number] != absent) on_node_[members[number]] = number;
    }
}

// A buffer cannot be evicted while it waits for the other end. So that earlier tasks always find
// room, those beyond a share of the GPU wait on the host.
void GpuMessages::carry(Operand operand, int partner, std::int64_t tag, int priority,
                        const std::shared_ptr<Sequence>& sequence) {
    const MemoryNodes& nodes = MemoryNodes::current();
    const std::size_t bytes = operand.buffer->bytes();
    const bool on_gpu = held_on_gpu_ + bytes <= nodes.least_gpu_memory() / 4;
    if (on_gpu) held_on_gpu_ += bytes;
    const bool sends = operand.mode == Mode::read;
    const auto post = [=, this, &recorder = nodes.recorder()](const RawBlock& block, Hold kept) {
        auto done = [=, this, &recorder,
                     kept = std::move(kept)](const std::optional<Error>& error) {
            if (error) sequence->record_failure(*error);
            if (on_gpu) held_on_gpu_ -= bytes;
            if (!sends) recorder.note_message(partner, bytes);
        };
        IpcTransport::Transfer transfer{
            on_node_.at(partner), tag, {block.data, bytes}, priority, std::move(done)};
        sends ? transport_->send(std::move(transfer)) : transport_->receive(std::move(transfer));
    };
    hold(std::move(operand), on_gpu ? 0 : no_gpu, sequence, post);
}

}  // namespace inlay
