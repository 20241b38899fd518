#include "drivers/hpl/report.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>

namespace inlay::hpl {
namespace {

constexpr std::array factor_names{"Left", "Crout", "Right"};
constexpr std::array broadcast_names{"1ring", "1ringM", "2ring", "2ringM", "Blong", "BlongM"};

std::string rule(char stroke) {
    return std::string(80, stroke) + "\n";
}

template <class Value, class Show = std::identity>
std::string list(const char* label, const std::vector<Value>& values, Show show = {}) {
    constexpr std::size_t per_line = 8;
    std::string text = fmt::format("{:<7}:", label);
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (i > 0 && i % per_line == 0) text += "\n        ";
        text += fmt::format("{:>8} ", std::invoke(show, values[i]));
    }
    return text + "\n";
}

std::string clock_time(std::time_t time) {
    std::tm local{};
    return fmt::format("{:%a %b %e %H:%M:%S %Y}\n", *localtime_r(&time, &local));
}

std::string format_norms(const health::Run::Norms& norms) {
    std::string text;
    for (const auto& [name, value] : {std::pair{"||Ax-b||_oo", norms.residual_inf},
                                      {"||A||_oo", norms.a_inf},
                                      {"||A||_1", norms.a_1},
                                      {"||x||_oo", norms.x_inf},
                                      {"||x||_1", norms.x_1},
                                      {"||b||_oo", norms.b_inf}}) {
        constexpr std::size_t label_width = 46;
        std::string label = name;
        if (label.size() % 2 == 1) label += ' ';
        while (label.size() < label_width) label += " .";
        text += fmt::format("{} = {:18.6f}\n", label, value);
    }
    return text;
}

/// Some parsers know HPL's row by `T/V` in its heading, and some by its four integers and a time.
/// A row that is not HPL's has neither.
std::string format_row(const health::Run& run) {
    const bool is_hpl = !run.iterations && !run.emulated_share;
    const auto line = [&](const char* code, auto n, auto nb, auto p, auto q) {
        return fmt::format("{:<8}{:>12} {:>5} {:>5}{}", code, n, nb, p,
                           is_hpl ? fmt::format(" {:>5}", q) : fmt::format(" x {:<3}", q));
    };
    return rule('=') + line(is_hpl ? "T/V" : "Not HPL", "N", "NB", "P", "Q") +
           "               Time                 Gflops\n" + rule('-') +
           line(run.code.c_str(), run.n, run.nb, run.p, run.q) +
           fmt::format(" {:18.2f}    {:19.4e}\n", run.seconds, run.gflops);
}

}  // namespace

std::string variant_code(Layout mapping, const Variant& variant) {
    return fmt::format("W{}{}{}{}{}{}{}", mapping == Layout::row_major ? 'R' : 'C', variant.depth,
                       variant.broadcast, factor_names.at(variant.recursive_factor)[0],
                       variant.divisions, factor_names.at(variant.panel_factor)[0],
                       variant.smallest_block);
}

const char* benchmark_name(driver::Method method) {
    return is_mxp(method) ? "HPL-MxP" : method == driver::Method::emulated ? "EMULATED" : "HPL";
}

std::string format_banner(const std::string& hardware, driver::Method method) {
    std::string title = "Inlay's Linpack benchmark, with the input and output of HPLinpack 2.3\n";
    if (method == driver::Method::emulated) {
        title =
            "Inlay's Linpack benchmark, with FP64 products made from INT8 ones.\n"
            "These are EMULATED rates. They are NOT HPL results.\n";
    } else if (is_mxp(method)) {
        title =
            "Inlay's HPL-MxP benchmark: LU in low precision, refined by GMRES in FP64.\n"
            "These are MIXED-PRECISION rates. They are NOT HPL results.\n";
        title += method == driver::Method::mxp_scaled
                     ? "The matrix is `scaled`: HPL's, with the root of N added to its diagonal.\n"
                     : "The matrix is `dominant`, which HPL-MxP's rules allow only for testing.\n";
    }
    return rule('=') + title + hardware + rule('=') + "\n";
}

std::string format_parameters(const Input& input) {
    const auto factor = [](Index code) { return factor_names.at(code); };
    const auto form = [](Index plain) { return plain == 0 ? "transposed" : "no-transposed"; };
    const std::array<std::string, 3> swaps{
        "Binary-exchange", "Spread-roll (long)",
        fmt::format("Mix (threshold = {})", input.swap_threshold)};
    return "The following parameter values will be used:\n\n" + list("N", input.orders) +
           list("NB", input.blocks) +
           fmt::format("PMAP   : {}-major process mapping\n",
                       input.mapping == Layout::row_major ? "Row" : "Column") +
           list("P", input.grids, &GridSize::rows) + list("Q", input.grids, &GridSize::cols) +
           list("PFACT", input.panel_factors, factor) + list("NBMIN", input.smallest_blocks) +
           list("NDIV", input.divisions) + list("RFACT", input.recursive_factors, factor) +
           list("BCAST", input.broadcasts, [](Index code) { return broadcast_names.at(code); }) +
           list("DEPTH", input.depths) +
           fmt::format(
               "SWAP   : {}\nL1     : {} form\nU      : {} form\nEQUIL  : {}\n"
               "ALIGN  : {} double precision words\n\n",
               swaps.at(input.swap), form(input.l1_not_transposed), form(input.u_not_transposed),
               input.equilibration == 0 ? "no" : "yes", input.alignment);
}

std::string format_check_method(const Input& input) {
    if (!input.checks()) return "";
    return rule('-') + fmt::format(
                           "\nEach solution is checked against a regenerated system, with eps = "
                           "2^-53.\nIt passes if its scaled residual is below {}.\n\n",
                           input.threshold);
}

std::string format_run(const health::Run& run, bool converged, std::time_t started,
                       std::time_t ended) {
    std::string text = format_row(run);
    if (run.iterations) {
        text += fmt::format("Mixed precision, not HPL: GMRES {} in {} iterations\n",
                            converged ? "converged" : "DID NOT CONVERGE", *run.iterations);
    } else if (run.emulated_share) {
        text += fmt::format("Emulated FP64, not HPL: {:.1f}% of the operations were emulated\n",
                            100 * *run.emulated_share);
    } else {
        text += "HPL_pdgesv() start time " + clock_time(started) + "\nHPL_pdgesv() end time   " +
                clock_time(ended) + "\n";
    }
    if (!run.residual) return text;
    text += rule('-') +
            fmt::format("||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= {:16.8e} ...... {}\n",
                        *run.residual, run.failed() ? "FAILED" : "PASSED");
    return run.failed() ? text + format_norms(run.norms.value()) : text;
}

std::string format_cut_short(const health::Verdict& verdict, const std::string& cause) {
    return rule('=') +
           fmt::format("\nCUT SHORT {}, after {} complete tests, of which {} did not pass.\n\n",
                       cause, verdict.runs, verdict.failed_runs) +
           rule('=');
}

std::string format_summary(const health::Verdict& verdict, Index skipped, bool checked) {
    const auto line = [](Index count, const char* what) {
        return fmt::format("{:15} tests {}\n", count, what);
    };
    return rule('=') +
           fmt::format("\nFinished {:6} tests with the following results:\n",
                       verdict.runs + skipped) +
           (checked ? line(verdict.runs - verdict.failed_runs,
                           "completed and passed residual checks,") +
                          line(verdict.failed_runs, "completed and failed residual checks,")
                    : line(verdict.runs, "completed without checking,")) +
           line(skipped, "skipped because of illegal input values.") + rule('-') +
           "\nEnd of Tests.\n" + rule('=');
}

}  // namespace inlay::hpl
