#include "drivers/health/nvml.hpp"

#include <dlfcn.h>

#include <cstdint>

// The toolkit's header is optional, so the few functions and numbers that are used stand here.
namespace inlay::health {

template <class... Arguments>
bool NvmlDevice::call(const char* function, Arguments... arguments) const {
    void* const found = library_ == nullptr ? nullptr : dlsym(library_, function);
    return found != nullptr && reinterpret_cast<int (*)(Arguments...)>(found)(arguments...) == 0;
}

template <class Value, class... Selectors>
std::optional<double> NvmlDevice::read(const char* function, Selectors... selectors) const {
    Value value = 0;
    if (!found() || !call(function, handle_, selectors..., &value)) return {};
    return double(value);
}

NvmlDevice::NvmlDevice(const std::string& pci_address, const std::string& library)
    : library_(dlopen(library.c_str(), RTLD_NOW)) {
    void* handle = nullptr;
    if (call("nvmlInit_v2") &&
        call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &handle))
        handle_ = handle;
}

std::optional<double> NvmlDevice::clock_mhz() const {
    constexpr int of_multiprocessors = 1;
    return read<unsigned>("nvmlDeviceGetClockInfo", of_multiprocessors);
}

std::optional<double> NvmlDevice::celsius() const {
    constexpr int of_die = 0;
    return read<unsigned>("nvmlDeviceGetTemperature", of_die);
}

std::vector<std::string> NvmlDevice::throttle_reasons() const {
    const auto bits = std::uint64_t(
        read<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons").value_or(0));
    std::vector<std::string> reasons;
    for (const auto& [mask, name] : {std::pair{0x02U, "clock setting"},
                                     {0x04U, "power cap"},
                                     {0x08U, "hardware slowdown"},
                                     {0x60U, "heat"},
                                     {0x80U, "power brake"}}) {
        if ((bits & mask) != 0) reasons.emplace_back(name);
    }
    return reasons;
}

std::optional<double> NvmlDevice::joules() const {
    const auto millijoules = read<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption");
    return millijoules ? std::optional(*millijoules / 1000) : std::nullopt;
}

std::optional<double> NvmlDevice::memory_errors(MemoryError kind) const {
    constexpr int since_driver_loaded = 0;
    return read<unsigned long long>("nvmlDeviceGetTotalEccErrors", int(kind), since_driver_loaded);
}

}  // namespace inlay::health
