#include "perfmodels/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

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

/// Discarded if it is no JSON, or far larger or deeper than a model: copying one recurses.
nlohmann::json parse(const fs::path& file) {
    constexpr std::uintmax_t most_bytes = 16 << 20;
    constexpr int deepest = 32;
    std::error_code unreadable;
    if (fs::is_regular_file(file, unreadable) && fs::file_size(file, unreadable) > most_bytes)
        return nlohmann::json::value_t::discarded;
    bool too_deep = false;
    const auto keep = [&](int depth, auto /*event*/, auto& /*value*/) {
        return !(too_deep = too_deep || depth > deepest);
    };
    auto stored = nlohmann::json::parse(std::ifstream(file), keep, /*allow_exceptions=*/false);
    if (too_deep) return nlohmann::json::value_t::discarded;
    return stored;
}

template <class Numbers = std::initializer_list<double>>
void require_within(const char* what, const Numbers& numbers, double least, double most) {
    for (const double number : numbers) {
        if (std::isnan(number) || number < least || number > most)
            throw std::runtime_error(fmt::format("{} cannot be {}", what, number));
    }
}

/// The bounds are far beyond any device. Within them, every prediction is finite and positive.
void check(const DeviceRates& rates) {
    require_within("a rate", {rates.fp64, rates.fp32, rates.fp16}, 1e5, 1e18);
    require_within("a bandwidth", {rates.bandwidth, rates.bus}, 1e5, 1e16);
    require_within("a task's latency", {rates.task_latency}, 1e-12, 1);
    require_within("a step's latency", {rates.step_latency}, 0, 1);
}

void check(const CodeletModel::Fit& fit) {
    constexpr double largest_sum = 1e30;
    require_within("a weight", fit.weights, 1e-12, CodeletModel::largest_weight);
    require_within("a factor", fit.by_size, 1e-12, CodeletModel::largest_weight);
    require_within("a total", {fit.samples, fit.error, fit.flops, fit.seconds}, 0, largest_sum);
    for (const auto& [gram, moments, samples] : fit.by_length) {
        for (const Terms& row : gram) require_within("a sum", row, 0, largest_sum);
        require_within("a sum", moments, 0, largest_sum);
        require_within("a count", {samples}, 0, largest_sum);
    }
}

bool from_later_release(const nlohmann::json& stored) {
    return stored.contains("format") && stored["format"].is_number() &&
           stored["format"] > ModelStore::format;
}

/// It changes nothing unless all of it is sound.
void restore(DeviceModel& model, const nlohmann::json& stored) {
    if (!stored.contains("format") || stored["format"] != ModelStore::format)
        throw std::runtime_error("it is not a model of format 1");
    const DeviceRates rates = stored.at("rates");
    nlohmann::json codelets = stored.at("codelets");
    for (auto& fit : codelets) fit.emplace("by_size", CodeletModel::Fit{}.by_size);  // optional
    const std::map<std::string, CodeletModel::Fit> learned = codelets;
    check(rates);
    for (const auto& [key, fit] : learned) check(fit);
    const bool measured = stored.value("measured", false);
    model.set_rates(rates);
    if (measured) model.adopt_measured(rates);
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
                                : parse(name);
        if (stored.is_discarded())
            throw std::runtime_error("it is not JSON, or is far larger or deeper than a model");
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

std::shared_ptr<void> ModelStore::take_turn() const {
    std::error_code unwritable;
    std::filesystem::create_directories(directory_, unwritable);
    const int lock = ::open(directory_.c_str(), O_RDONLY | O_CLOEXEC);
    if (lock < 0) return nullptr;
    for (int tries = 100; tries > 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         --tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return {nullptr, [lock](void* /*nothing*/) {
                flock(lock, LOCK_UN);
                close(lock);
            }};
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
        if (text.find('"' + model.identity() + '"') == std::string_view::npos) continue;
        restore(model, nlohmann::json::parse(text));
        model.adopt_measured(model.rates());
    }
    if (directory_.empty() || access(file.c_str(), R_OK) != 0) return;
    try {
        if (!fs::is_regular_file(file)) throw std::runtime_error("it is not a file");
        const auto stored = parse(file);
        if (!from_later_release(stored)) restore(model, stored);
    } catch (const std::exception& error) {
        std::error_code unmovable;
        fs::rename(file, file.string() + ".damaged", unmovable);
        notify(fmt::format("the stored model {} is damaged and was {}: {:.200}", file.string(),
                           unmovable ? "ignored" : "set aside", error.what()));
    }
}

bool ModelStore::save(const DeviceModel& model) const {
    const auto learned = model.learned();
    if (directory_.empty() || (learned.empty() && !model.rates_measured())) return false;
    try {
        if (is_stream(file_of(model)) || from_later_release(parse(file_of(model)))) return false;
        fs::create_directories(directory_);
        const nlohmann::json stored{{"format", format},
                                    {"device", model.identity()},
                                    {"rates", model.rates()},
                                    {"measured", model.rates_measured()},
                                    {"codelets", learned}};
        replace_file(file_of(model), stored.dump() + "\n");
        return true;
    } catch (const std::exception&) {
        return false;  // the models only refine placement, so a read-only home must not fail a run
    }
}

}  // namespace inlay
