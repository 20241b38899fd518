#include "drivers/common/process.hpp"

#include <mpi.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "runtime/error.hpp"
#include "runtime/host_blas.hpp"
#include "runtime/starpu_session.hpp"

namespace inlay::driver {
namespace {

const char* program_name = "inlay";

/// OpenBLAS chooses as it is loaded, so the cure is to start again. A user's own choice stands.
void cure_generic_blas_kernel(char** argv) {
    const auto better = host_blas::better_kernel();
    if (!better || std::getenv("OPENBLAS_CORETYPE") != nullptr) return;
    setenv("OPENBLAS_CORETYPE", better->c_str(), 1);
    std::error_code unknown;
    execv(std::filesystem::read_symlink("/proc/self/exe", unknown).c_str(), argv);
}

bool started_by_launcher() {
    const auto variables = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PALS_RANKID"};
    return std::any_of(variables.begin(), variables.end(),
                       [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

void say(const std::string& text) {
    std::fputs(fmt::format("{}: {}\n", program_name, text).c_str(), stderr);
}

int run_program(const char* name, int argc, char** argv,
                const std::function<int(const Arguments&, const Communicator&)>& body) {
    program_name = name;
    cure_generic_blas_kernel(argv);
    std::signal(SIGXFSZ, SIG_IGN);  // a file over its quota is then an error to report
    const bool launched = started_by_launcher();
    int rank = 0;
    if (launched) {
        setenv("OMPI_MCA_mpi_yield_when_idle", StarpuSession::message_thread_rests() ? "0" : "1",
               0);
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    int status = EXIT_FAILURE;
    try {
        status =
            body({argv + 1, argv + argc},
                 launched ? Communicator::duplicate(MPI_Comm_c2f(MPI_COMM_WORLD)) : Communicator{});
    } catch (const Error& error) {
        if (rank == 0) say(fmt::format("error: {}", error.what()));
    }
    std::fflush(stdout);
    if (launched) MPI_Finalize();
    return status;
}

bool parse(CLI::App& app, const Arguments& arguments, const Communicator& ranks) {
    bool answered = false;
    ranks.agree([&] {
        try {
            app.parse(Arguments(arguments.rbegin(), arguments.rend()));
        } catch (const CLI::Success& request) {
            if (ranks.rank() == 0) app.exit(request);
            answered = true;
        } catch (const CLI::ParseError& error) {
            fail(Fault::invalid_argument, "{} (see --help)", error.what());
        }
    });
    return ranks.max(answered ? 1 : 0) == 0;
}

void add_engine_options(CLI::App& app, EngineOptions& options) {
    options.notify = say;
    options.resources.owns_process = true;
    const CLI::Range count(0, 1 << 20, "");
    app.add_option("--cpus", options.resources.cpus,
                   "CPU workers on this rank (default: its cores)")
        ->check(count)
        ->type_name("n");
    app.add_option("--gpus", options.resources.gpus, "GPUs on this rank; fails if fewer work")
        ->check(count)
        ->type_name("n");
    app.add_option("--gpu-memory", options.resources.gpu_memory, "Most data on each GPU, as 12G")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->type_name("SIZE");
    app.add_option("--sched", options.scheduler,
                   "inlay (default), one of StarPU's policies, or a plug-in's path")
        ->type_name("NAME");
    app.add_option("--sched-opt", options.scheduler_options, "For a plug-in; may be repeated")
        ->allow_extra_args(false)
        ->type_name("KEY=VALUE");
    app.add_option("--trace", options.files.trace,
                   "The last run as Chrome's trace (.json) or a chart (.svg)")
        ->type_name("FILE");
    app.add_option("--dag", options.files.dag, "The last run's tasks, for Graphviz")
        ->type_name("FILE");
}

}  // namespace inlay::driver
