#pragma once
// NVIDIA's management library. It comes with the driver, so it is sought only when it is needed.

#include <optional>
#include <string>
#include <vector>

namespace inlay::health {

/// One GPU's sensors. A reading is empty where the library or the card does not give it.
class NvmlDevice {
public:
    static constexpr const char* usual_library = "libnvidia-ml.so.1";

    NvmlDevice(const std::string& pci_address, const std::string& library);

    [[nodiscard]] bool found() const { return handle_ != nullptr; }

    [[nodiscard]] std::optional<double> clock_mhz() const;
    [[nodiscard]] std::optional<double> celsius() const;
    /// Why the clock is held down now. Being idle is not listed.
    [[nodiscard]] std::vector<std::string> throttle_reasons() const;
    /// This and the next count from when the driver was loaded.
    [[nodiscard]] std::optional<double> joules() const;
    enum class MemoryError { corrected, uncorrected };
    [[nodiscard]] std::optional<double> memory_errors(MemoryError kind) const;

private:
    template <class... Arguments>
    bool call(const char* function, Arguments... arguments) const;
    template <class Value, class... Selectors>
    std::optional<double> read(const char* function, Selectors... selectors) const;

    void* library_;  // never closed: its threads may outlive a shutdown
    void* handle_ = nullptr;
};

}  // namespace inlay::health
