#include "drivers/tool/models.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "drivers/common/machine.hpp"

namespace inlay::bench {

void list_models(const Engine& engine, const std::string& json_file) {
    constexpr const char* columns = "  {:<22}{:>9}{:>12}{:>8}\n";
    std::vector<const DeviceModel*> models{&engine.core_model()};
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
        if (models.back() != &engine.gpu_model(gpu)) models.push_back(&engine.gpu_model(gpu));
    }
    nlohmann::json devices;
    for (const DeviceModel* model : models) {
        fmt::print("{}: DGEMM at {:.1f} Gflop/s\n", model->identity(), model->rates().fp64 / 1e9);
        nlohmann::json codelets = nlohmann::json::array();
        for (const auto& [key, fit] : model->learned()) {
            if (codelets.empty())
                fmt::print(columns, "codelet/bits", "samples", "Gflop/s", "error");
            const double gflops = fit.flops / fit.seconds / 1e9;
            fmt::print(columns, key, fit.samples, fmt::format("{:.1f}", gflops),
                       fmt::format("{:.1f}%", 100 * fit.error));
            codelets.push_back({{"codelet", key},
                                {"samples", Index(fit.samples)},
                                {"gflops", gflops},
                                {"error", fit.error}});
        }
        if (codelets.empty())
            fmt::print("  no samples yet, so the roofline is used: run `inlay calibrate`\n");
        devices.push_back({{"device", model->identity()},
                           {"file", ModelStore(model_directory()).file_of(*model)},
                           {"codelets", codelets}});
    }
    if (!json_file.empty()) driver::write_json(json_file, {{"format", 1}, {"devices", devices}});
}

}  // namespace inlay::bench
