#include "drivers/common/machine_file.hpp"

#include "perfmodels/atomic_file.hpp"
#include "perfmodels/store.hpp"
#include "runtime/base/json_text.hpp"
#include "runtime/trace/json_file.hpp"

namespace inlay::driver {
namespace {

constexpr double least_link_rate = 1e6;
constexpr double most_link_rate = 1e15;
constexpr std::array<std::string_view, 3> names_of_peers{"pairs", "switch",
                                                         "bus"};  // in Peers' order

/// Fills in what cores and GPUs both have. A model's file is found from the machine's.
template <class Device>
Device read_device(const nlohmann::json& entry, const std::filesystem::path& machine_file) {
    Device device;
    device.speed = number_at(entry, "speed", device.speed, 1e-3, 1e3);
    device.model = entry.value("model", device.model);
    if (std::ranges::count(ModelStore::shipped(), device.model) == 0)
        device.model = machine_file.parent_path() / device.model;
    return device;
}

MachineDescription::SharedLink read_link(const nlohmann::json& entry, std::size_t gpu_count) {
    require_keys_among(entry, {"name", "rate", "gpus"});
    require(entry.size() == 3, "a link needs a name, a rate and its gpus");
    MachineDescription::SharedLink link{
        entry["name"], number_at(entry, "rate", 0.0, least_link_rate, most_link_rate), {}};
    for (const auto& gpu : entry["gpus"]) {
        require(is_a_place(gpu, gpu_count), "the link '{}' has no GPU {:.40}", link.name,
                gpu.dump());
        link.gpus.push_back(gpu);
    }
    return link;
}

}  // namespace

const std::map<std::string, MachineDescription>& MachineDescription::named() {
    constexpr double nvlink = 360e9;  // four fifths of the H100's nominal rate each way
    static const std::map<std::string, MachineDescription> all{
        {"pcie", {.cores = {}, .links = {}, .peers = Peers::bus, .name = "pcie"}},
        {"nvlink",
         {.cores = {},
          .links = {},
          .peer_bus = nvlink,
          .peers = Peers::through_switch,
          .name = "nvlink"}}};
    return all;
}

MachineDescription MachineDescription::read(const std::string& path) {
    return read_json_file("machine", path, [&](const nlohmann::json& document) {
        require_keys_among(document,
                           {"format", "cores", "gpus", "links", "peer_bus", "peers", "hosts"});
        const auto list = [&](const char* key) {
            require(!document.contains(key) || document[key].is_array(), "'{}' must be a list",
                    key);
            return document.value(key, nlohmann::json::array());
        };
        MachineDescription machine;
        const nlohmann::json cores = document.value("cores", nlohmann::json::object());
        require_keys_among(cores, {"count", "model", "speed"});
        machine.cores = read_device<Cores>(cores, path);
        machine.cores.count = number_at(cores, "count", machine.cores.count, 0, most_cores);
        machine.gpus.clear();
        for (const auto& entry : list("gpus")) {
            require_keys_among(entry, {"model", "speed", "memory", "bus"});
            Gpu& gpu = machine.gpus.emplace_back(read_device<Gpu>(entry, path));
            gpu.memory = number_at(entry, "memory", gpu.memory, 1e6, 1e15);
            gpu.bus = number_at(entry, "bus", 0.0, least_link_rate, most_link_rate);
        }
        for (const auto& entry : list("links")) {
            const SharedLink link = read_link(entry, machine.gpus.size());
            require(std::ranges::count(machine.links, link.name, &SharedLink::name) == 0,
                    "there are two links '{}'", link.name);
            machine.links.push_back(link);
        }
        machine.peer_bus = number_at(document, "peer_bus", 0.0, least_link_rate, most_link_rate);
        require(std::ssize(machine.gpus) <= most_gpus, "it has over {} GPUs", most_gpus);
        const nlohmann::json peers = document.value("peers", nlohmann::json("pairs"));
        const auto* const known =
            std::ranges::find(names_of_peers, peers.is_string() ? peers.get<std::string>() : "");
        require(known != names_of_peers.end(), "'peers' must be one of {}",
                fmt::join(names_of_peers, ", "));
        machine.peers = Peers(known - names_of_peers.begin());
        require(machine.peers != Peers::bus || machine.peer_bus == 0,
                "peers that use the bus have no 'peer_bus'");
        const nlohmann::json hosts = document.value("hosts", nlohmann::json::object());
        require_keys_among(hosts, {"count", "link", "latency"});
        machine.hosts = {number_at(hosts, "count", 1, 1, most_hosts),
                         number_at(hosts, "link", Hosts{}.link, 1e3, most_link_rate),
                         number_at(hosts, "latency", Hosts{}.latency, 0, 1)};
        machine.name = path;
        return machine;
    });
}

nlohmann::json MachineDescription::as_json() const {
    nlohmann::json document{
        {"format", 1},
        {"cores", {{"count", cores.count}, {"model", cores.model}, {"speed", cores.speed}}},
        {"gpus", nlohmann::json::array()},
        {"links", nlohmann::json::array()}};
    for (const auto& [model, speed, memory, bus] : gpus) {
        document["gpus"].push_back({{"model", model}, {"speed", speed}, {"memory", memory}});
        if (bus > 0) document["gpus"].back()["bus"] = bus;
    }
    for (const auto& [its_name, rate, its_gpus] : links)
        document["links"].push_back({{"name", its_name}, {"rate", rate}, {"gpus", its_gpus}});
    if (peer_bus > 0) document["peer_bus"] = peer_bus;
    document["peers"] = names_of_peers[int(peers)];
    document["hosts"] = {{"count", hosts.count}, {"link", hosts.link}, {"latency", hosts.latency}};
    return document;
}

void MachineDescription::write(const std::string& path) const {
    replace_file(path, json_text(as_json()) + "\n");
}

}  // namespace inlay::driver
