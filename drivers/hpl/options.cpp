#include "drivers/hpl/options.hpp"

#include "drivers/hpl/quantity_option.hpp"
#include "drivers/hpl/values.hpp"
#include "runtime/base/error.hpp"

namespace inlay::hpl {
namespace {

using driver::add_number;

CLI::Option* add_choice(CLI::App& app, const std::string& name, Choice& choice, Index least,
                        const std::string& help) {
    const auto read = [&choice, name, least](const std::string& text) {
        choice = {true, {}};
        if (text == "auto") return;
        if (name == "-N" && text.ends_with('%')) {
            choice.share = parse_real(text.substr(0, text.size() - 1)).value_or(0) / 100;
            if (choice.share > 0 && choice.share <= 1) return;
            throw CLI::ValidationError(name,
                                       fmt::format("'{}' is not above 0% and up to 100%", text));
        }
        auto parts = CLI::detail::split(text, ',');
        if (text.ends_with(',')) parts.emplace_back();  // only some versions of CLI11 keep it
        for (const std::string& part : parts) {
            choice.values.push_back(parse_integer(part).value_or(-1));
            if (choice.values.size() > 1 && part.size() > 1 && part.front() == '0') {
                throw CLI::ValidationError(
                    name, fmt::format("a comma separates values, so write '{}' without it", text));
            }
        }
        if (std::ranges::min(choice.values) < least) {
            throw CLI::ValidationError(
                name, fmt::format(
                          "'{}' is neither auto nor a whole number from {} up, nor a list of them",
                          text, least));
        }
    };
    return app.add_option_function<std::string>(name, read, help)->type_name("n,n|auto");
}

driver::Balance parse_balance(const std::string& text) {
    using Kind = driver::Balance::Kind;
    if (text == "auto") return {Kind::measured, {}};
    if (text == "none") return {Kind::none, {}};
    std::vector<double> weights;
    for (const std::string& part : CLI::detail::split(text, ',')) {
        weights.push_back(parse_real(part).value_or(-1));
    }
    const auto [least, most] = std::minmax_element(weights.begin(), weights.end());
    if (weights.empty() || *least < 0 || *most == 0) {
        throw CLI::ValidationError(
            "--balance", fmt::format("'{}' is not auto, none, or weights such as 4,1", text));
    }
    for (const double largest = *most; double& weight : weights) weight /= largest;
    return {Kind::given, weights};
}

DataSheet parse_data_sheet(const std::string& text) {
    const std::map<std::string, Quantity> known{{"fp64", Quantity::flop_rate},
                                                {"bandwidth", Quantity::byte_rate},
                                                {"memory", Quantity::size},
                                                {"bus", Quantity::byte_rate}};
    std::map<std::string, std::optional<double>> figures;
    for (const std::string& part : CLI::detail::split(text, ',')) {
        const std::size_t sign = part.find('=');
        const std::string key = CLI::detail::trim_copy(part.substr(0, sign));
        require(sign != std::string::npos && known.contains(key) && !figures.contains(key),
                "'{}' is not fp64=, bandwidth=, memory= or bus=, each given once", part);
        figures[key] = parse_quantity(CLI::detail::trim_copy(part.substr(sign + 1)), known.at(key));
        require(figures[key] >= 1e6 && figures[key] <= 1e18, "no GPU has {}", part);
    }
    require(figures["fp64"] && figures["bandwidth"],
            "a data sheet needs fp64 and bandwidth, as in fp64=40T,bandwidth=8TB/s,memory=180G");
    return {*figures["fp64"], *figures["bandwidth"], figures["memory"], figures["bus"]};
}

void add_burn_in_options(CLI::App& app, Options& options) {
    add_number(app, "--duration", options.duration,
               "Go round the runs for this long: 90s, 2h, 1:30:00",
               with_units({1e-9, 1e9, "TIME"}, Quantity::time));
    add_number(app, "--stall-timeout", options.stall_timeout,
               "End the job when nothing has moved for this long; 0 never does",
               with_units({0, 1e9, "TIME"}, Quantity::time))
        ->check((CLI::Range(0.0, 0.0) | CLI::Range(1.0, 1e9)).description(""));
    add_number(app, "--min-gflops", options.least_gflops, "A slower run fails the exit status",
               {0, 1e15, "RATE"});
    app.add_option("--metrics", options.metrics_file,
                   "Keep progress, rates and sensors here, for Prometheus")
        ->type_name("FILE");
    app.add_flag("!--no-sensors", options.sensors,
                 "Do not sample the GPUs' clocks, power and heat");
}

void add_dry_run_options(CLI::App& app, Options& options) {
    Cluster& cluster = options.cluster;
    CLI::Option* const dry_run =
        app.add_flag("--dry-run", options.dry_run,
                     "Show the runs, their memory and their time, and solve nothing")
            ->excludes("--each", "--metrics");
    add_number(app, "--link", cluster.link,
               "For a dry run: the rate into each rank, as 25GB/s or 200Gb",
               with_units({1, 1e15, "RATE"}, Quantity::byte_rate))
        ->needs(dry_run);
    add_number(app, "--latency", cluster.latency, "For a dry run: a short message's time, as 2us",
               with_units({0, 10, "TIME"}, Quantity::time))
        ->needs(dry_run);
    add_number(app, "--ranks", cluster.ranks, "For a dry run: choose a grid for so many ranks",
               {1, 1 << 18})
        ->needs(dry_run);
    add_number(app, "--ranks-per-host", cluster.ranks_per_node,
               "For a dry run: how many ranks share a node", {1, 1 << 18})
        ->needs(dry_run);
    add_number(app, "--host-memory", cluster.host_memory, "For a dry run: each node's, as 512G",
               driver::sizes_in_bytes())
        ->needs(dry_run);
    const auto read_data_sheet = [&cluster](const std::string& text) {
        std::error_code absent;
        if (text.find('=') != std::string::npos && !std::filesystem::exists(text, absent))
            cluster.data_sheet = for_option([&] { return parse_data_sheet(text); });
    };
    app.add_option("--gpu-model", cluster.gpu_model,
                   "For a dry run: each rank's GPU, as h100, a model's file, or "
                   "fp64=40T,bandwidth=8TB/s,memory=180G")
        ->each(read_data_sheet)
        ->type_name("NAME")
        ->needs(dry_run);
    app.add_option("--write-dat", options.dat_file,
                   "For a dry run: write the plan as a new HPL.dat")
        ->type_name("FILE")
        ->needs(dry_run);
}

std::optional<Options> parse_on_each(const driver::Arguments& arguments, const Communicator& ranks,
                                     const AddOptions& add_options) {
    Options options;
    CLI::App app;
    app.set_version_flag("--version", driver::version_line);
    app.add_option("FILE", options.file, "The input (default: ./HPL.dat, if there is one)")
        ->type_name("");
    add_choice(app, "-N", options.order, 0,
               "The order; auto fills the GPUs' memory, or the host's, and 80% that much of it")
        ->type_name("n,n|auto|n%");
    add_choice(app, "--nb", options.block, 1, "The block size");
    add_number(app, "-P", options.grid_rows, "Process rows", {1, 1 << 20});
    add_number(app, "-Q", options.grid_cols, "Process columns", {1, 1 << 20});
    app.add_option_function<std::string>(
           "--balance", [&](const std::string& text) { options.balance = parse_balance(text); },
           "Shares for unequal ranks: measured, equal, or the process columns' weights")
        ->type_name("auto|none|W,W");
    const std::map<std::string, PanelMethod> methods{{"auto", PanelMethod::automatic},
                                                     {"spread", PanelMethod::spread},
                                                     {"gathered", PanelMethod::gathered}};
    app.add_option_function<std::string>(
           "--panel", [&](const std::string& name) { options.panel = methods.at(name); },
           "Factor a panel where it lies, or on one rank")
        ->check(CLI::IsMember(methods).description(""))
        ->type_name("auto|spread|gathered");
    driver::add_engine_options(app, options.engine);
    add_number(app, "--repeat", options.repeat, "Do each run n times", {1, 1 << 20});
    add_burn_in_options(app, options);
    bool mxp = false;
    std::string mxp_matrix;
    std::string math;
    CLI::Option* const mixed =
        app.add_flag("--mxp", mxp,
                     "Run HPL-MxP, in mixed precision; with no FILE, ./HPL-MxP.dat is tried first");
    app.add_option("--mxp-matrix", mxp_matrix,
                   "Its diagonal: raised by the root of N (default), or dominant")
        ->check(CLI::IsMember({"dominant", "scaled"}).description(""))
        ->type_name("scaled|dominant")
        ->needs(mixed);
    driver::add_math_option(app, math)->excludes(mixed);
    add_options(app, options);
    if (!driver::parse(app, arguments, ranks)) return {};
    if (math == "emulated") options.method = driver::Method::emulated;
    if (mxp)
        options.method =
            mxp_matrix == "dominant" ? driver::Method::mxp_dominant : driver::Method::mxp_scaled;
    return options;
}

}  // namespace

void add_own_options(CLI::App& app, Options& options) {
    app.name("inlay-hpl")
        ->description(
            "Solves HPL's linear system, with the input and output of netlib's xhpl.\n"
            "Options override the file.");
    app.add_option_function<std::string>(
           "--each",
           [&](const std::string& part) { options.each = part == "gpu" ? Each::gpu : Each::node; },
           "Run an HPL of its own on every node or GPU at once, and rank them")
        ->check(CLI::IsMember({"host", "gpu"}).description(""))
        ->excludes("--trace", "--dag")
        ->type_name("host|gpu");
    app.add_option("--json", options.json_file, "Also write the results here")->type_name("FILE");
    add_dry_run_options(app, options);
    app.add_flag("--check", options.check, "Measure each rank and link, and name the outliers")
        ->excludes("--dry-run", "--duration", "--repeat", "--each", "--min-gflops");
}

std::optional<Options> parse_options(const driver::Arguments& arguments, const Communicator& ranks,
                                     const AddOptions& add_options) {
    const std::optional<Options> mine = parse_on_each(arguments, ranks, add_options);
    if (!mine) return {};
    driver::Arguments first_ranks(
        std::size_t(std::stoi(ranks.broadcast(std::to_string(arguments.size())))));
    for (std::size_t i = 0; i < first_ranks.size(); ++i) {
        first_ranks[i] = ranks.broadcast(ranks.rank() == 0 ? arguments[i] : "");
    }
    std::optional<Options> options = parse_on_each(first_ranks, ranks, add_options);
    options.value().engine = mine->engine;
    return options;
}

}  // namespace inlay::hpl
