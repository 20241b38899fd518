#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "perfmodels/model.hpp"

namespace inlay {

/// Receives warnings and notices, one line each.
using Notify = std::function<void(const std::string&)>;

/// One JSON file for each kind of device; docs/schedulers.md gives the format.
class ModelStore {
public:
    static constexpr int format = 1;

    /// The names of the models that are built into the library.
    static std::vector<std::string> shipped();
    /// One of those, or a file.
    static std::unique_ptr<DeviceModel> open(const std::string& name);

    /// With an empty path, it keeps nothing.
    explicit ModelStore(std::filesystem::path directory) : directory_(std::move(directory)) {}

    /// The user's, else a shipped one for the same device. A damaged file is set aside with a
    /// notice.
    void load(DeviceModel& model, const Notify& notify) const;
    /// False where the directory cannot be written, or a later release wrote the file.
    bool save(const DeviceModel& model) const;

    /// While the result lives, other processes wait here, though only for a few seconds.
    [[nodiscard]] std::shared_ptr<void> take_turn() const;

    [[nodiscard]] std::filesystem::path file_of(const DeviceModel& model) const;

private:
    std::filesystem::path directory_;
};

}  // namespace inlay
