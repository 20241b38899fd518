#include "drivers/health/result_reader.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "drivers/health/judge.hpp"
#include "runtime/trace/json_file.hpp"

namespace inlay::health {
namespace {

/// Names the file in whatever `read` throws.
auto reading(const std::string& path, const auto& read) {
    try {
        return read();
    } catch (const std::exception& error) {
        fail(Fault::io, "{} is not a result file of inlay-hpl: {:.200}", path, error.what());
    }
}

bool is_one_run(const std::string& line) {
    return line.starts_with("    {\"") && (line.ends_with("}") || line.ends_with("},"));
}

}  // namespace

ResultReader::ResultReader(std::string path) : path_(std::move(path)), file_(path_) {
    file_.peek();
    if (!file_) fail(Fault::io, "cannot read {}: {}", path_, std::strerror(errno));
    reading(path_, [&] { read_header(); });
}

void ResultReader::read_header() {
    std::string text;
    bool in_runs = false;
    for (std::string line; std::getline(file_, line);) {
        if (in_runs && is_one_run(line)) {
            ++lines_;
            continue;
        }
        text += line + "\n";
        in_runs = lines_ == 0 && line == "  \"runs\": [";
        if (in_runs) first_line_ = file_.tellg();
        in_runs = in_runs && first_line_ > 0;  // a pipe cannot be read twice
    }
    nlohmann::json document = parse_shallow(text);
    require(document.at("format") == 1, "it has format {}, and this release reads format 1",
            document["format"].dump());
    require(!document.contains("steps"), "it is an acceptance's record, so name its directory");
    require(document.at("status") != "planned", "it is a dry run's plan, and holds no runs");
    // Earlier releases' verdicts lack some keys, and the first one's ranks lack this.
    document.erase("verdict");
    for (nlohmann::json& rank : document.at("ranks")) rank.emplace("gpu_sharers", 1);
    other_runs_.swap(document.at("runs").get_ref<nlohmann::json::array_t&>());
    header_ = document;
    require(!header_.ranks.empty(), "it has no ranks");
    const bool measured =
        header_.check && (header_.status == "complete" || !header_.check->empty());
    require(!measured || header_.check->size() == header_.ranks.size(),
            "its check does not have the rates of every rank");
}

Run ResultReader::read_run(nlohmann::json entry, double solved) const {
    Run run{};
    try {
        // The first release's runs lack these keys.
        entry.emplace("started_after_seconds", solved);
        for (int place = 0; nlohmann::json & work : entry.at("ranks"))
            work.emplace("rank", place++);
        entry.get_to(run);
    } catch (const std::exception& error) {
        fail(Fault::io, "in 'runs', {}", error.what());
    }
    // A value that means nothing must not count as a pass.
    require(run.failed() || run.result == "passed" || run.result == "unchecked",
            "a run's result is '{}'", run.result);
    require(
        run.seconds >= 0 && run.started_after_seconds >= 0 && run.end() < 1e12 && run.gflops >= 0,
        "a run has no time or no rate");
    for (const RankInRun& work : run.ranks)
        require(work.rank >= 0 && work.rank < std::ssize(header_.ranks),
                "a run has rank {}, which is not among the ranks", work.rank);
    return run;
}

void ResultReader::for_each_run(const std::function<void(const Run&)>& take) {
    double solved = 0;
    const auto pass_on = [&](const std::string& source, const auto& entry) {
        const Run run = reading(source, [&] { return read_run(entry(), solved); });
        solved += run.seconds;
        take(run);
    };
    std::string line;
    const auto parse_line = [&] {
        if (line.ends_with(',')) line.pop_back();
        return parse_shallow(line);
    };
    file_.clear();
    file_.seekg(first_line_);
    for (Index run = 0; run < lines_; ++run) {
        std::getline(file_, line);
        pass_on(path_, parse_line);
    }
    for (const nlohmann::json& entry : other_runs_) pass_on(path_, [&] { return entry; });

    if (header_.status == "complete") return;
    std::ifstream journal(journal_of(path_));
    // A last line that has no end was being written when the job was killed.
    for (Index number = 1; std::getline(journal, line) && !journal.eof(); ++number) {
        if (number > lines_ + std::ssize(other_runs_))
            pass_on(fmt::format("{}, line {},", journal_of(path_), number), parse_line);
    }
}

Summary Summary::read(const std::string& result_file) {
    ResultReader reader(result_file);
    Summary summary{std::filesystem::path(result_file).filename(), reader.header(), {}};
    Judge judge(summary.job.ranks);
    reader.for_each_run([&](const Run& run) {
        judge.add(run);
        summary.course.add(run);
    });
    summary.job.verdict = judge.verdict_on(summary.job);
    return summary;
}

}  // namespace inlay::health
