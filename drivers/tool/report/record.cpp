#include "drivers/tool/report/record.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "drivers/health/verdict.hpp"
#include "drivers/hpl/result_file.hpp"
#include "runtime/base/error.hpp"

namespace inlay::report {

Record read_record(const std::string& path) {
    std::ifstream text(path);
    if (!text) fail(Fault::io, "cannot read {}: {}", path, std::strerror(errno));
    try {
        nlohmann::json file = nlohmann::json::parse(text);
        require(file.at("format") == hpl::ResultFile::format,
                "{} has format {}, and this release reads format {}", path, file["format"].dump(),
                hpl::ResultFile::format);
        require(file.at("status") != "planned", "{} is a dry run's plan, and holds no runs", path);
        health::Verdict verdict(file.at("ranks"));
        for (const nlohmann::json& run : file.at("runs")) verdict.add(run);
        const bool whole = file["status"] == "complete" && file.at("skipped").empty();
        return {path, std::move(file), verdict.summary(whole)};
    } catch (const Error&) {
        throw;
    } catch (const std::exception& error) {
        fail(Fault::io, "{} is not a result file of inlay-hpl: {:.200}", path, error.what());
    }
}

}  // namespace inlay::report
