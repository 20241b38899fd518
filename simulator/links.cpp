#include "simulator/links.hpp"

#include <algorithm>

#include "runtime/gpu/gpu.hpp"

namespace inlay::simulator {

Links::Links(const driver::MachineDescription& machine) {
    const auto link = [&](double rate) { return &capacities_.emplace_back(Capacity{rate}); };
    const int gpus = int(machine.gpus.size());
    for (int gpu = 0; gpu < gpus; ++gpu) {
        paths_[{no_gpu, gpu}] = {link(machine.gpus[gpu].bus)};
        paths_[{gpu, no_gpu}] = {link(machine.gpus[gpu].bus)};
    }
    for (const auto& shared : machine.links) {
        Capacity* const in = link(shared.rate);
        Capacity* const out = link(shared.rate);
        for (int gpu = 0; gpu < gpus; ++gpu) {
            if (std::ranges::count(shared.gpus, gpu) == 0) continue;
            paths_[{no_gpu, gpu}].push_back(in);
            paths_[{gpu, no_gpu}].push_back(out);
        }
    }
    using Peers = driver::MachineDescription::Peers;
    const auto peer_rate = [&](int gpu) {
        return machine.peer_bus > 0 ? machine.peer_bus : machine.gpus[gpu].bus;
    };
    Path out_of;
    Path into;
    for (int gpu = 0; gpu < gpus; ++gpu) {
        const bool by_bus = machine.peers == Peers::bus;
        out_of.push_back(by_bus ? between(gpu, no_gpu).front() : link(peer_rate(gpu)));
        into.push_back(by_bus ? between(no_gpu, gpu).front() : link(peer_rate(gpu)));
    }
    for (int from = 0; from < gpus; ++from) {
        for (int to = 0; to < gpus; ++to) {
            if (from == to) continue;
            paths_[{from, to}] = machine.peers == Peers::pairs
                                     ? Path{link(std::min(peer_rate(from), peer_rate(to)))}
                                     : Path{out_of[from], into[to]};
        }
    }
}

}  // namespace inlay::simulator
