#include "perfmodels/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "inlay/types.hpp"
#include "perfmodels/atomic_file.hpp"

namespace inlay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Correction::Sums, measured, roofline, samples)

namespace {

namespace fs = std::filesystem;

nlohmann::json parse(const fs::path& file) {
    return nlohmann::json::parse(std::ifstream(file), nullptr, /*allow_exceptions=*/false);
}

bool from_later_release(const nlohmann::json& stored) {
    return stored.contains("format") && stored["format"].is_number() &&
           stored["format"] > ModelStore::format;
}

}  // namespace

fs::path ModelStore::default_directory() {
    for (const auto& [variable, below] : {std::pair{"INLAY_HOME", "models"},
                                          {"XDG_CACHE_HOME", "inlay/models"},
                                          {"HOME", ".cache/inlay/models"}}) {
        const char* base = std::getenv(variable);
        if (base != nullptr && *base != '\0') return fs::path(base) / below;
    }
    return {};
}

fs::path ModelStore::file_of(const DeviceModel& model) const {
    constexpr std::size_t longest_name = 200;
    std::string name = model.identity().substr(0, longest_name);
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    return directory_ / (name + ".json");
}

void ModelStore::load(DeviceModel& model, const Notify& notify) const {
    const fs::path file = file_of(model);
    if (directory_.empty() || !std::ifstream(file)) return;
    try {
        const auto stored = parse(file);
        if (from_later_release(stored)) return;
        const std::map<std::string, Correction::Sums> learned = stored.at("codelets");
        for (const auto& [codelet, sums] : learned) model.correction(codelet).restore(sums);
    } catch (const std::exception&) {
        std::error_code unmovable;
        fs::rename(file, file.string() + ".damaged", unmovable);
        notify(fmt::format("the stored model {} is damaged and was {}", file.string(),
                           unmovable ? "ignored" : "set aside"));
    }
}

void ModelStore::save(const DeviceModel& model) const {
    const auto learned = model.learned();
    if (directory_.empty() || learned.empty()) return;
    try {
        if (from_later_release(parse(file_of(model)))) return;
        fs::create_directories(directory_);
        const nlohmann::json stored{
            {"format", format}, {"device", model.identity()}, {"codelets", learned}};
        replace_file(file_of(model), stored.dump(2) + "\n");
    } catch (const std::exception&) {
        return;  // the models only refine placement, so a read-only home must not fail a run
    }
}

}  // namespace inlay
