#include "perfmodels/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "inlay/types.hpp"
#include "perfmodels/atomic_file.hpp"

namespace inlay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeletModel::NormalEquations, gram, moments, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeletModel::Fit, weights, by_size, by_length, samples, error,
                                   flops, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceRates, fp64, fp32, fp16, bandwidth, task_latency,
                                   step_latency, bus)

namespace {

namespace fs = std::filesystem;

nlohmann::json parse(const fs::path& file) {
    return nlohmann::json::parse(std::ifstream(file), nullptr, /*allow_exceptions=*/false);
}

bool from_later_release(const nlohmann::json& stored) {
    return stored.contains("format") && stored["format"].is_number() &&
           stored["format"] > ModelStore::format;
}

/// It changes nothing unless all of it is sound.
void restore(DeviceModel& model, const nlohmann::json& stored) {
    const DeviceRates rates = stored.at("rates");
    nlohmann::json codelets = stored.at("codelets");
    for (auto& fit : codelets) fit.emplace("by_size", CodeletModel::Fit{}.by_size);  // optional
    const std::map<std::string, CodeletModel::Fit> learned = codelets;
    double least = std::min(
        {rates.fp64, rates.fp32, rates.fp16, rates.bandwidth, rates.task_latency, rates.bus});
    for (const auto& [key, fit] : learned)
        least = std::min({least, *std::min_element(fit.weights.begin(), fit.weights.end()),
                          *std::min_element(fit.by_size.begin(), fit.by_size.end())});
    if (stored.at("format") != ModelStore::format || least <= 0)
        throw std::runtime_error("it is not a model of format 1");
    model.set_rates(rates);
    for (const auto& [key, fit] : learned) model.codelet(key).restore(fit);
}

const std::map<std::string, std::string_view> shipped_files{
#include "shipped_models.inc"
};

}  // namespace

std::vector<std::string> ModelStore::shipped() {
    std::vector<std::string> names;
    names.reserve(shipped_files.size());
    for (const auto& [name, text] : shipped_files) names.push_back(name);
    return names;
}

std::unique_ptr<DeviceModel> ModelStore::open(const std::string& name) {
    try {
        const auto stored = shipped_files.contains(name)
                                ? nlohmann::json::parse(shipped_files.at(name))
                                : nlohmann::json::parse(std::ifstream(name));
        auto model = std::make_unique<DeviceModel>(stored.at("device"), DeviceRates{});
        restore(*model, stored);
        return model;
    } catch (const std::exception& error) {
        throw Error(Fault::io,
                    fmt::format("cannot read the model {}: {}; those that ship are {}", name,
                                std::ifstream(name) ? error.what() : "there is no such file",
                                fmt::join(shipped(), ", ")));
    }
}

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
    for (const auto& [name, text] : shipped_files) {
        if (text.find('"' + model.identity() + '"') != std::string_view::npos)
            restore(model, nlohmann::json::parse(text));
    }
    if (directory_.empty() || !std::ifstream(file)) return;
    try {
        const auto stored = parse(file);
        if (!from_later_release(stored)) restore(model, stored);
    } catch (const std::exception&) {
        std::error_code unmovable;
        fs::rename(file, file.string() + ".damaged", unmovable);
        notify(fmt::format("the stored model {} is damaged and was {}", file.string(),
                           unmovable ? "ignored" : "set aside"));
    }
}

bool ModelStore::save(const DeviceModel& model) const {
    const auto learned = model.learned();
    if (directory_.empty() || learned.empty()) return false;
    try {
        if (from_later_release(parse(file_of(model)))) return false;
        fs::create_directories(directory_);
        const nlohmann::json stored{{"format", format},
                                    {"device", model.identity()},
                                    {"rates", model.rates()},
                                    {"codelets", learned}};
        replace_file(file_of(model), stored.dump() + "\n");
        return true;
    } catch (const std::exception&) {
        return false;  // the models only refine placement, so a read-only home must not fail a run
    }
}

}  // namespace inlay
