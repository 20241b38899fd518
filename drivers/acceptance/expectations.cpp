#include "drivers/acceptance/expectations.hpp"

#include <fmt/ranges.h>

#include "drivers/health/outliers.hpp"
#include "drivers/health/wording.hpp"
#include "drivers/hpl/values.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::acceptance {
namespace {

using hpl::Quantity;
namespace measures = health::measures;

struct Key {
    std::string_view name;
    std::optional<Quantity> quantity;  ///< Empty for text.
    const char* meaning;
    const health::Measure* measure = nullptr;  ///< Of the check.
    bool summed = false;  ///< Over a node's ranks. Otherwise the lowest counts.
};

constexpr std::array keys{
    Key{"hosts", Quantity::count, "the nodes of the job"},
    Key{"cores", Quantity::count, "a node's cores that the job may use"},
    Key{"memory", Quantity::size, "a node's memory, less what Linux keeps"},
    Key{"gpus", Quantity::count, "a node's usable GPUs"},
    Key{"gpu_model", {}, "a part of each GPU's name"},
    Key{"dgemm", Quantity::flop_rate, "a node's DGEMM", &measures::dgemm, true},
    Key{"memory_rate", Quantity::byte_rate, "a node's copies in memory", &measures::memory, true},
    Key{"gpu_memory_rate", Quantity::byte_rate, "copies within each GPU", &measures::gpu_memory},
    Key{"bus", Quantity::byte_rate, "copies to and from each GPU", &measures::bus},
    Key{"link", Quantity::byte_rate, "a rank's link to another node", &measures::network},
    Key{"host_hpl", Quantity::flop_rate, "HPL on each node alone"},
    Key{"hpl", Quantity::flop_rate, "each run of HPL on all nodes"},
    Key{"peak", Quantity::flop_rate, "a node's peak in FP64, by its data sheet"}};

const Key& key_named(const std::string& name) {
    const auto* const key = std::ranges::find(keys, name, &Key::name);
    if (key != keys.end()) return *key;
    std::vector<std::string_view> names(keys.size());
    std::ranges::transform(keys, names.begin(), &Key::name);
    fail(Fault::invalid_argument, "the key '{:.40}' is none of {}", name, fmt::join(names, ", "));
}

std::string in_lower_case(std::string text) {
    for (char& letter : text) letter = char(std::tolower(static_cast<unsigned char>(letter)));
    return text;
}

/// With one space between words, and without quotes around them.
std::string tidied(const std::string& text) {
    const std::string words = fmt::format("{}", fmt::join(hpl::split_words(text), " "));
    const bool quoted = words.size() > 1 && words.front() == words.back() &&
                        (words.front() == '"' || words.front() == '\'');
    return quoted ? words.substr(1, words.size() - 2) : words;
}

void read_line(const std::string& line, Expectations& expected, std::set<std::string>& seen) {
    const std::size_t sign = line.find_first_of("=:");
    require(sign != std::string::npos, "'{:.40}' is not of the form key = value", tidied(line));
    const std::string name = in_lower_case(tidied(line.substr(0, sign)));
    const std::string value = tidied(line.substr(sign + 1));
    const Key& key = key_named(name);
    require(seen.insert(name).second, "{} is given twice", name);
    require(!value.empty(), "{} has no value", name);
    if (!key.quantity) {
        expected.gpu_model = value;
        return;
    }
    const double number = hpl::parse_quantity(value, *key.quantity);
    require(number < 1e24 && (number > 0 || name != "peak"), "{} cannot be {}", name, value);
    (name == "peak" ? expected.peak.emplace() : expected.floors[name]) = number;
}

void add_hardware(std::map<std::string, Figures>& figures, const health::JobRecord& job) {
    std::map<std::string, std::set<std::string>> gpus;
    for (const health::RankRecord& rank : job.ranks) {
        Figures& own = figures[rank.host];
        if (rank.host_cores) own["cores"] = *rank.host_cores;
        if (rank.host_memory_bytes) own["memory"] = *rank.host_memory_bytes;
        gpus[rank.host].insert(rank.gpu_uuids.begin(), rank.gpu_uuids.end());
        own["gpus"] = double(gpus[rank.host].size());
    }
    figures[""]["hosts"] = double(gpus.size());
}

void add_check(std::map<std::string, Figures>& figures, const health::JobRecord& job) {
    std::map<std::string, Figures> found;
    for (std::size_t rank = 0; rank < job.check->size(); ++rank) {
        for (const Key& key : keys) {
            const double rate = key.measure ? (*job.check)[rank].*key.measure->rate : 0;
            if (!(rate > 0)) continue;
            const auto [figure, first] = found[job.ranks[rank].host].emplace(key.name, rate);
            if (!first)
                figure->second =
                    key.summed ? figure->second + rate : std::min(figure->second, rate);
        }
    }
    for (auto& [host, own] : found) figures[host].merge(own);
}

void add_rates(std::map<std::string, Figures>& figures, const health::Verdict& verdict) {
    if (verdict.ranking) {
        for (const health::Verdict::Site& site : *verdict.ranking) {
            if (!site.gpu) figures[site.host]["host_hpl"] = 1e9 * site.gflops;
        }
    } else if (!verdict.problems.empty()) {
        const auto fastest =
            std::ranges::max(verdict.problems, {}, &health::Verdict::Rates::median_gflops);
        figures[""]["hpl"] = 1e9 * fastest.lowest_gflops;
    }
}

/// Linux and the firmware keep up to this much of the memory that was bought.
double least_accepted(const std::string& key, double floor) {
    return key == "memory" ? 0.975 * floor - 0.5 * (1 << 30) : floor;
}

Comparison compare_floor(const Key& key, double floor,
                         const std::map<std::string, Figures>& figures) {
    const std::string name(key.name);
    Comparison found{name, key.meaning, format_figure(name, floor), "", {}};
    double lowest = HUGE_VAL;
    for (const auto& [host, own] : figures) {
        if (!own.contains(name)) continue;
        const double figure = own.at(name);
        if (figure < lowest) found.lowest = format_figure(name, lowest = figure);
        if (figure >= least_accepted(name, floor)) continue;
        found.shortfalls.push_back(
            {host.empty() ? health::Part::whole_job() : health::Part::of_node(host),
             fmt::format("{} is {}, below the floor of {}", name, format_figure(name, figure),
                         found.expected),
             true});
    }
    return found;
}

Comparison compare_gpu_model(const std::string& model, const health::JobRecord& job) {
    Comparison found{"gpu_model", key_named("gpu_model").meaning, model, "", {}};
    std::set<std::pair<std::string, std::string>> seen;
    for (const health::RankRecord& rank : job.ranks) {
        for (const std::string& name : rank.gpus) {
            const bool right = in_lower_case(name).find(in_lower_case(model)) != std::string::npos;
            if (!right || found.lowest.empty()) found.lowest = name;
            if (right || !seen.emplace(rank.host, name).second) continue;
            found.shortfalls.push_back({health::Part::of_node(rank.host),
                                        fmt::format("gpu_model is {}, and not {}", name, model),
                                        true});
        }
    }
    return found;
}

}  // namespace

Expectations Expectations::parse(const std::string& text, const std::string& file_name) {
    Expectations expected;
    std::set<std::string> seen;
    for (int number = 0; const std::string& whole_line : hpl::split_lines(text, file_name)) {
        ++number;
        const std::string line = whole_line.substr(0, whole_line.find('#'));
        try {
            if (!tidied(line).empty()) read_line(line, expected, seen);
        } catch (const Error& error) {
            fail(Fault::invalid_argument, "{}, line {}: {}", file_name, number, error.what());
        }
    }
    require(!seen.empty(), "{} expects nothing: it has no line such as cores = 64", file_name);
    return expected;
}

std::string format_figure(const std::string& key, double value) {
    const Quantity quantity = key_named(key).quantity.value_or(Quantity::count);
    if (quantity == Quantity::count) return fmt::format("{:.0f}", value);
    if (quantity == Quantity::size) return format_bytes(value);
    return health::format_rate(value, quantity == Quantity::flop_rate ? "flop/s" : "B/s");
}

std::string format_expectations(const health::JobRecord& check) {
    const health::RankRecord& first = check.ranks.front();
    std::map<std::string, Figures> figures;
    add_hardware(figures, check);
    add_check(figures, check);
    const Figures& found = figures[first.host];
    std::string text =
        "# What was bought, for `inlay accept --expect`. Each number is the least that passes.\n"
        "# The rates are 10% to 40% below those of a good node, to allow for noise.\n";
    for (const Key& key : keys) {
        const std::string name(key.name);
        std::string value = !key.quantity && !first.gpus.empty() ? first.gpus.front() : "";
        if (found.contains(name))
            value = format_figure(name,
                                  found.at(name) * (key.measure ? key.measure->outlier_below : 1));
        text += fmt::format("{:<36} # {}\n",
                            fmt::format("{}{} = {}", value.empty() ? "# " : "", name, value),
                            key.meaning);
    }
    return text;
}

std::map<std::string, Figures> figures_by_host(const std::vector<health::Summary>& steps) {
    std::map<std::string, Figures> figures;
    for (const health::Summary& step : steps) {
        add_hardware(figures, step.job);
        if (step.job.check) add_check(figures, step.job);
        if (step.job.benchmark == "HPL") add_rates(figures, step.verdict());
    }
    return figures;
}

std::vector<Comparison> compare(const Expectations& expected,
                                const std::vector<health::Summary>& steps) {
    const auto figures = figures_by_host(steps);
    std::vector<Comparison> all;
    for (const Key& key : keys) {
        if (const auto floor = expected.floors.find(std::string(key.name));
            floor != expected.floors.end())
            all.push_back(compare_floor(key, floor->second, figures));
        if (!key.quantity && expected.gpu_model && !steps.empty())
            all.push_back(compare_gpu_model(*expected.gpu_model, steps.front().job));
    }
    return all;
}

}  // namespace inlay::acceptance
