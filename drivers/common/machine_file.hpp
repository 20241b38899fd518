#pragma once
// A machine for the simulator, and its file. docs/simulator.md gives the format.

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace inlay::driver {

struct MachineDescription {
    static constexpr int most_cores = 4096;
    static constexpr int most_gpus = 64;
    static constexpr int most_hosts = 1024;

    struct Cores {
        int count = 12;
        std::string model = "h100-host-core";  ///< A shipped model's name, or a stored one's file.
        double speed = 1;                      ///< Multiplies the model's rates.
    };
    struct Gpu {
        std::string model = "h100";
        double speed = 1;
        std::size_t memory = std::size_t{78} << 30;
        double bus = 0;  ///< Bytes a second each way to the host; 0 for the model's.
    };
    /// All traffic between the host and these GPUs also passes through it, as through a switch.
    struct SharedLink {
        std::string name;
        double rate = 0;
        std::vector<int> gpus;
    };
    /// How GPUs reach each other: each two by a link of their own, each by one link to a switch, or
    /// each by its bus to the host.
    enum class Peers { pairs, through_switch, bus };
    /// They are alike, and each has one link to a switch.
    struct Hosts {
        int count = 1;
        double link = 12.5e9;  ///< Bytes a second each way.
        double latency = 2e-6;
    };

    Cores cores;
    std::vector<Gpu> gpus{1};
    std::vector<SharedLink> links;
    double peer_bus = 0;  ///< Bytes a second between two GPUs; 0 for the slower one's bus.
    Peers peers = Peers::pairs;
    Hosts hosts{};
    std::string name{};  ///< Or its file.

    /// Those that ship. Each has one GPU, and may be given more.
    static const std::map<std::string, MachineDescription>& named();
    /// Throws an Error that names the file and the key at fault.
    static MachineDescription read(const std::string& path);
    [[nodiscard]] nlohmann::json as_json() const;
    void write(const std::string& path) const;
};

}  // namespace inlay::driver
