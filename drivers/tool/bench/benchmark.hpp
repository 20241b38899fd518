#pragma once

#include "drivers/tool/bench/blacs_grid.hpp"
#include "drivers/tool/bench/trial.hpp"
#include "interfaces/routines/list.hpp"

namespace inlay::bench {

/// What `inlay bench NAME` times.
struct Benchmark {
    /// How many columns B has, unless --rhs says.
    enum class Columns { as_rows, one, always_one, of_batch, of_vectors };
    /// What else the user may choose.
    enum class Choice { none, triangle, more_rows, rows };

    const char* name;
    const char* help;
    Columns columns;
    std::function<Contender(const Runtime&, const Workload&)> inlay;
    std::function<std::vector<Contender>(const Runtime&, const Workload&)> peers;
    Choice choice = Choice::none;
    bool takes_hard_entries = false;

    [[nodiscard]] Index default_rhs(Index order) const {
        return columns == Columns::as_rows || columns == Columns::of_vectors ? order : 1;
    }
};

/// On several ranks the peer is ScaLAPACK, where the kind has `time_on_grid`.
template <template <class> class Kind>
Benchmark benchmark_of(const char* name, const char* help,
                       Benchmark::Columns columns = Benchmark::Columns::as_rows,
                       Benchmark::Choice choice = Benchmark::Choice::none) {
    const auto peers = [=](const Runtime& runtime, const Workload& load) {
        const Trials trials = trials_of<Kind>(runtime, load);
        if constexpr (has_scalapack && requires { Kind<double>::time_on_grid; }) {
            if (runtime.rank_count() > 1 && runtime.session()->most_gpus == 0 && load.type == 'd') {
                std::string peer = name;
                if (peer.starts_with("he")) peer.replace(0, 2, "sy");
                if (peer == "syev") peer += "d";
                if (peer == "svd") peer = "gesvd";
                return std::vector{tuned(runtime.session()->engine, "pd" + peer, trials.flops,
                                         std::bind_front(Kind<double>::time_on_grid, load))};
            }
        }
        return trials.peers();
    };
    return {name,
            help,
            columns,
            [](const Runtime& runtime, const Workload& load) {
                return trials_of<Kind>(runtime, load).inlay();
            },
            peers,
            choice};
}

// Each is defined by its routine's file in routines/.
#define INLAY_DECLARE_BENCHMARK(name, Description) Benchmark name##_benchmark();
INLAY_FOR_EACH_ROUTINE(INLAY_DECLARE_BENCHMARK)
#undef INLAY_DECLARE_BENCHMARK
Benchmark batched_benchmark();
/// For a batch of any routine but GEMM. The workload says which.
Benchmark batched_solvers_benchmark(const char* name);
Benchmark mixed_benchmark();

/// Those of the listed routines.
inline std::vector<Benchmark> routines_benchmarks() {
#define INLAY_BENCHMARK(name, Description) name##_benchmark(),
    return {INLAY_FOR_EACH_ROUTINE(INLAY_BENCHMARK)};
#undef INLAY_BENCHMARK
}

}  // namespace inlay::bench
