#include "drivers/acceptance/directory.hpp"

#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <regex>
#include <thread>

#include "drivers/health/wording.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/trace/json_file.hpp"

namespace inlay::acceptance {
namespace {

namespace fs = std::filesystem;

constexpr const char* record_name = "acceptance.json";
constexpr const char* page_name = "report.html";
constexpr const char* drain_list_name = "drain.txt";
constexpr std::array step_names{"check", "gpus", "hosts", "burn-in"};

bool is_there(const fs::path& path) {
    std::error_code absent;
    return fs::exists(fs::symlink_status(path, absent));
}

/// A job that was just killed may take a moment to let go. A file system with no locks cannot tell.
std::shared_ptr<void> keep_others_out(const fs::path& directory) {
    constexpr double longest_wait = 5;
    std::error_code error;
    fs::create_directories(directory, error);
    std::FILE* const file = error ? nullptr : std::fopen((directory / ".lock").c_str(), "ae");
    if (file == nullptr)
        fail(Fault::io, "cannot write in {}: {}", directory.string(),
             error ? error.message() : std::strerror(errno));
    std::shared_ptr<void> lock(file, std::fclose);
    for (const double start = now();
         flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
        require(now() - start < longest_wait, "another job is running in {}", directory.string());
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return lock;
}

/// All that must be the same for runs to be compared, in their rates and their bits.
std::map<std::string, std::string> identity_of(const driver::MachineRecord& machine) {
    std::map<std::string, std::string> parts{
        {"the number of ranks", std::to_string(machine.ranks.size())},
        {"the scheduler", machine.scheduler},
        {"the software",
         fmt::format("Inlay {} with {}", machine.inlay, fmt::join(machine.libraries, ", "))}};
    for (const driver::RankRecord& rank : machine.ranks) {
        parts[fmt::format("what rank {} has", rank.rank)] = fmt::format(
            "{} on {}, {}, {}{}", driver::counted(rank.cpu_workers, "CPU worker"), rank.host,
            rank.processor, rank.blas,
            rank.gpus.empty()
                ? ""
                : fmt::format(", {} ({})", rank.hardware(), fmt::join(rank.gpu_uuids, ", ")));
    }
    return parts;
}

void require_same(const fs::path& directory, const char* what,
                  std::map<std::string, std::string> there,
                  const std::map<std::string, std::string>& here) {
    for (const auto& [name, value] : here) {
        require(there[name] == value,
                "{} holds the acceptance of another {}: {} is '{}' there, and '{}' here. Give "
                "another directory",
                directory.string(), what, name, there[name], value);
    }
}

/// A node may come back from a crash without a module. Its total also moves a little between boots.
void require_as_much_memory(const fs::path& directory, const driver::MachineRecord& there,
                            const driver::MachineRecord& here) {
    constexpr double least_share = 0.98;
    for (std::size_t i = 0; i < here.ranks.size(); ++i) {
        const double before = there.ranks.at(i).host_memory_bytes.value_or(0);
        const double present = here.ranks[i].host_memory_bytes.value_or(0);
        require(present >= least_share * before,
                "{} holds the acceptance of another machine: {} had {} of memory, and has {}",
                directory.string(), here.ranks[i].host, format_bytes(before),
                format_bytes(present));
    }
}

/// A result that inlay-hpl wrote there may be of an easier problem, or have no required rate.
bool is_of(const AcceptanceRecord& record, const std::string& step, const health::JobRecord& job) {
    if (job.earlier_result) return false;
    if (step != step_names.back()) return true;
    const auto asked = record.problem.find("--min-gflops");
    const auto is_planned = [&](const auto& size) {
        return std::ranges::count(record.orders, size.n) > 0;
    };
    return (asked == record.problem.end() || asked->second.empty() || job.min_gflops) &&
           std::ranges::all_of(job.verdict.value().problems, is_planned);
}

bool has_same_hosts(const driver::MachineRecord& one, const driver::MachineRecord& other) {
    return std::ranges::equal(one.ranks, other.ranks, {}, &driver::RankRecord::host,
                              &driver::RankRecord::host);
}

}  // namespace

Directory::Directory(fs::path path) : path_(std::move(path)) {
    read();
    assess();
}

Directory::Directory(fs::path path, const AcceptanceRecord& wanted)
    : path_(std::move(path)), record_(wanted) {
    for (const std::string& file : files_in(path_)) {
        require(!is_there(file) || is_there(path_ / record_name),
                "{} is not of an acceptance, and would be overwritten. Give another directory",
                file);
    }
    lock_ = keep_others_out(path_);
    if (is_there(path_ / record_name)) read();
    // As the text was stored, which replaces what is not UTF-8.
    const AcceptanceRecord stored = nlohmann::json::parse(json_line(wanted));
    if (record_.verdict) {
        require_same(path_, "problem", record_.problem, stored.problem);
        require_same(path_, "machine", identity_of(record_.machine), identity_of(stored.machine));
        require_as_much_memory(path_, record_.machine, stored.machine);
    }
    record_.duration_seconds = wanted.duration_seconds;
    // To forget --expect must not turn a failed machine into a passed one.
    if (wanted.expected) record_.expected = wanted.expected;
    assess();
    remove_what_a_kill_left();
}

std::vector<std::string> Directory::files_in(const fs::path& path) {
    std::vector<std::string> files{path / record_name, path / page_name, path / drain_list_name};
    for (const char* step : step_names) {
        files.push_back(file_in(path, step));
        files.push_back(health::journal_of(files.back()));
    }
    return files;
}

std::string Directory::page() const {
    return path_ / page_name;
}

void Directory::read() {
    record_ = read_json_file("acceptance", path_ / record_name, [](const nlohmann::json& document) {
        AcceptanceRecord record = document;
        require(record.verdict && !record.orders.empty() && !record.blocks.empty() &&
                    std::ranges::min(record.orders) >= 0 && std::ranges::min(record.blocks) > 0,
                "it has no verdict, N or NB");
        require(!record.steps.empty() && record.steps.back() == step_names.back(),
                "it has no burn-in");
        for (const std::string& step : record.steps)
            require(std::ranges::count(step_names, step) > 0, "there is no step '{:.40}'", step);
        return record;
    });
    for (const std::string& step : record_.steps) {
        const std::string file = file_in(path_, step);
        if (!is_there(file)) {
            const std::string journal = health::journal_of(file);
            require(!is_there(journal) || fs::is_empty(journal),
                    "{} holds runs, but {} is missing. Restore it, or give another directory",
                    journal, file);
            continue;
        }
        const health::JobRecord& job = steps_.emplace_back(health::Summary::read(file)).job;
        require(has_same_hosts(job, record_.machine), "{} is of another machine than {}", file,
                (path_ / record_name).string());
        require(is_of(record_, step, job),
                "{} was not written by this acceptance. Restore it, or give another directory",
                file);
    }
}

/// Drafts that were never renamed, and a result file's lock.
void Directory::remove_what_a_kill_left() const {
    static const std::regex ending(R"(\.(draft-[0-9a-f]{8}|lock))");
    const std::vector<std::string> own = files_in(path_);
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(path_, ignored)) {
        if (std::regex_match(file.extension().string(), ending) &&
            std::ranges::count(own, (path_ / file.stem()).string()) > 0)
            fs::remove(file, ignored);
    }
}

const health::Summary* Directory::find(const std::string& step) const {
    const auto found = std::ranges::find(steps_, step + ".json", &health::Summary::name);
    return found == steps_.end() ? nullptr : &*found;
}

bool Directory::has_finished(const std::string& step) const {
    const health::Summary* const done = find(step);
    return done != nullptr && done->job.status == "complete" && done->job.skipped.empty() &&
           (step != step_names.back() || done->course.seconds() >= record_.duration_seconds);
}

void Directory::update(const health::Summary& step) {
    const auto known = std::ranges::find(steps_, step.name, &health::Summary::name);
    (known == steps_.end() ? steps_.emplace_back() : *known) = step;
    assess();
}

void Directory::assess() {
    std::vector<std::string> missing = record_.left_out;
    for (const std::string& step : record_.steps) {
        const health::Summary* const begun = find(step);
        if (begun == nullptr) {
            missing.push_back(fmt::format("the step '{}' has not begun", step));
        } else if (step == step_names.back() &&
                   begun->course.seconds() < record_.duration_seconds) {
            missing.push_back(fmt::format("the burn-in has done {} of its {}",
                                          health::format_duration(begun->course.seconds()),
                                          health::format_duration(record_.duration_seconds)));
        }
    }
    record_.verdict = Assessment::of(steps_, record_.expected.value_or(Expectations{}), missing);
}

void Directory::save() const {
    driver::write_json(path_ / record_name, record_);
    replace_file(path_ / drain_list_name, verdict().drain_list());
}

}  // namespace inlay::acceptance
