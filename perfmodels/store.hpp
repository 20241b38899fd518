#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "perfmodels/model.hpp"

namespace inlay {

/// Receives warnings and notices, one line each.
using Notify = std::function<void(const std::string&)>;

/// One JSON file for each kind of device; docs/architecture.md gives the format.
class ModelStore {
public:
    static constexpr int format = 1;

    /// $INLAY_HOME/models, else the user's cache directory, else an empty path: keep nothing.
    static std::filesystem::path default_directory();

    explicit ModelStore(std::filesystem::path directory) : directory_(std::move(directory)) {}

    /// A damaged file is set aside with a notice, and the model stays as it was.
    void load(DeviceModel& model, const Notify& notify) const;
    /// Does nothing where the directory cannot be written, or a later release wrote the file.
    void save(const DeviceModel& model) const;

    [[nodiscard]] std::filesystem::path file_of(const DeviceModel& model) const;

private:
    std::filesystem::path directory_;
};

}  // namespace inlay
