#include "drivers/hpl/result_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "drivers/common/process.hpp"
#include "drivers/health/result_reader.hpp"
#include "drivers/hpl/report.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/base/clock.hpp"

namespace inlay::hpl {
namespace {

namespace fs = std::filesystem;

bool holds_a_plan(const fs::path& path) {
    using nlohmann::json;
    const auto only_the_status = [](int /*depth*/, json::parse_event_t event, const json& parsed) {
        return event != json::parse_event_t::key || parsed == "status";
    };
    return json::parse(std::ifstream(path), only_the_status, /*allow_exceptions=*/false) ==
           json{{"status", "planned"}};
}

fs::path target_of(const std::string& path) {
    std::error_code ignored;
    return fs::is_symlink(path, ignored) && !is_stream(path) ? fs::weakly_canonical(path, ignored)
                                                             : fs::path(path);
}

/// result.json, then result.1.json and so on, up to the first number that is free.
std::vector<fs::path> numbered_names(const fs::path& first) {
    std::vector<fs::path> names{first};
    std::error_code absent;
    while (names.size() == 1 || fs::exists(fs::symlink_status(names.back(), absent))) {
        names.push_back(first.parent_path() / fmt::format("{}.{}{}", first.stem().string(),
                                                          names.size(),
                                                          first.extension().string()));
    }
    return names;
}

/// A new name leaves it as it is.
std::optional<std::array<Index, 4>> identity_of(const fs::path& path) {
    struct stat file {};
    if (stat(path.c_str(), &file) != 0) return {};
    return {{Index(file.st_ino), file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec}};
}

/// Jobs take turns with the file and its numbered names. The lock is a directory, as a cluster's
/// file system may have no flock. One that stays is from a job that was killed, and is taken over.
std::shared_ptr<void> take_turn(const fs::path& first) {
    constexpr double longest_wait = 10;
    if (is_stream(first)) return {};
    const fs::path lock = first.string() + ".lock";
    const double start = now();
    while (mkdir(lock.c_str(), S_IRWXU) != 0 && errno == EEXIST && now() - start < longest_wait)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return {nullptr, [lock](void* /*none*/) { rmdir(lock.c_str()); }};
}

}  // namespace

health::JobRecord header_for(const Input& input, const Engine& engine,
                             const driver::Machine& machine) {
    health::JobRecord header{driver::describe(engine, machine)};
    header.benchmark = benchmark_name(input.method);
    header.threshold = input.threshold;
    return header;
}

ResultFile::ResultFile(std::string path, health::JobRecord job)
    : header(std::move(job)),
      path_(std::move(path)),
      first_name_(target_of(path_)),
      name_(first_name_) {}

void ResultFile::open_journal(const std::function<void()>& add_earlier_runs) {
    const fs::path draft = open_spool();
    has_journal_ = true;
    add_earlier_runs();
    std::error_code error;
    fs::rename(draft, health::journal_of(path_), error);
    if (error) fail(Fault::io, "cannot write {}: {}", health::journal_of(path_), error.message());
}

// It lies beside the result where it can, as a node's /tmp is often its memory.
fs::path ResultFile::open_spool() {
    std::error_code ignored;
    const fs::path beside = is_stream(path_) ? fs::temp_directory_path(ignored) / "inlay-hpl"
                                             : fs::weakly_canonical(path_, ignored);
    fs::path name = draft_name(beside);
    spool_.open(name, std::ios::in | std::ios::out | std::ios::app);
    if (!spool_) fail(Fault::io, "cannot write {}: {}", path_, std::strerror(errno));
    return name;
}

void ResultFile::find_name() {
    if (has_journal_ || is_stream(path_) || (identity_ && identity_of(name_) == identity_)) return;
    const std::vector<fs::path> names = numbered_names(first_name_);
    if (const auto own = std::ranges::find(names, identity_, identity_of);
        identity_ && own != names.end()) {
        name_ = *own;
        return driver::say(fmt::format("another job has taken {}, so this one's results are in {}",
                                       path_, name_.string()));
    }
    name_ = first_name_;
    std::error_code error;
    if (!fs::is_regular_file(name_, error) || fs::is_empty(name_, error) || holds_a_plan(name_))
        return;
    const std::string kept = names.back();
    fs::rename(name_, kept, error);
    if (error) fail(Fault::io, "cannot keep {} as {}: {}", path_, kept, error.message());
    header.earlier_result = kept;
    driver::say(fmt::format("the earlier {} is kept as {}", path_, kept));
}

void ResultFile::add_run(const health::Run& run) {
    if (path_.empty()) return;
    if (!spool_.is_open()) unlink(open_spool().c_str());
    spool_ << json_line(run) + "\n" << std::flush;
    if (!spool_) fail(Fault::io, "cannot write {}: {}", path_, std::strerror(errno));
    ++runs_;
}

bool ResultFile::save_is_due() const {
    return !path_.empty() && now() > next_save_ && !is_stream(path_);
}

void ResultFile::save() {
    if (path_.empty()) return;
    const auto turn = take_turn(first_name_);
    find_name();
    const double start = now();
    // No string holds a line break, so no text of a user's can be taken for this.
    constexpr std::string_view key = "\n  \"runs\": [";
    const std::string text = json_text(header);
    const std::size_t runs_go_here = text.find(key) + key.size();
    replace_file(name_, [&](std::ostream& out) {
        out << text.substr(0, runs_go_here);
        if (runs_ > 0) spool_.seekg(0);
        std::string line;
        for (Index run = 1; run <= runs_; ++run) {
            if (!std::getline(spool_, line)) return out.setstate(std::ios::badbit);
            out << "\n    " << line << (run < runs_ ? "," : "\n  ");
        }
        out << text.substr(runs_go_here) << "\n";
    });
    identity_ = identity_of(name_);
    if (has_journal_ && header.status == "complete") unlink(health::journal_of(path_).c_str());
    constexpr double least_seconds_between = 10;
    constexpr double most_of_the_time = 0.005;
    next_save_ = now() + std::max(least_seconds_between, (now() - start) / most_of_the_time);
}

void record_early_end(const std::string& path, const std::string& started,
                      const health::Interruption& interruption) {
    if (path.empty() || is_stream(path)) return;
    const auto turn = take_turn(target_of(path));
    for (const fs::path& name : numbered_names(target_of(path))) {
        auto file = nlohmann::json::parse(std::ifstream(name), nullptr, /*allow_exceptions=*/false);
        if (!file.is_object() || file["started"] != started || file["status"] != "running")
            continue;
        const auto& [status, fault, after_seconds] = interruption;
        file.update({{"status", status}, {status == "stalled" ? "stall" : "lost", fault.value()}});
        return driver::write_json(name, file);
    }
}

}  // namespace inlay::hpl
