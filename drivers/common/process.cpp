#include "drivers/common/process.hpp"

#include <malloc.h>
#include <mpi.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "drivers/common/launch.hpp"
#include "drivers/common/number_option.hpp"
#include "runtime/base/error.hpp"
#include "runtime/starpu/instance.hpp"

namespace inlay::driver {
namespace {

const char* program_name = "inlay";

bool flushed(std::FILE* stream) {
    if (std::fflush(stream) == 0 && std::ferror(stream) == 0) return true;
    say("error: the output could not all be written");
    return false;
}

}  // namespace

void say(const std::string& text) {
    std::fputs(fmt::format("{}: {}\n", program_name, text).c_str(), stderr);
}

int run_program(const char* name, int argc, char** argv,
                const std::function<int(const Arguments&, const Communicator&)>& body) {
    program_name = name;
    std::signal(SIGXFSZ, SIG_IGN);  // a file over its quota is then an error to report
    // A solve's vectors come and go. To map their pages anew each time takes longer than their
    // sums.
    constexpr int kept_bytes = 32 << 20;
    mallopt(M_MMAP_THRESHOLD, kept_bytes / 8);
    mallopt(M_TRIM_THRESHOLD, kept_bytes);
    const Launch launch = Launch::from_environment();
    const bool launched = launch.needs_mpi && !mpi_family().empty();
    int rank = 0;
    if (launched) {
        setenv("OMPI_MCA_mpi_yield_when_idle", StarpuInstance::message_thread_rests() ? "0" : "1",
               0);
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    int status = EXIT_FAILURE;
    try {
        const Communicator ranks =
            launched ? Communicator::duplicate(MPI_Comm_c2f(MPI_COMM_WORLD)) : Communicator{};
        launch.require_one_job(ranks.size());
        status = body({argv + 1, argv + argc}, ranks);
        if (!flushed(stdout)) status = EXIT_FAILURE;
    } catch (const Error& error) {
        if (rank == 0) say(fmt::format("error: {}", error.what()));
    } catch (const std::exception&) {
        // The other ranks know nothing of it. The launcher ends them when this one ends.
        say(fmt::format("error: {}", current_error().what()));
        return EXIT_FAILURE;
    }
    std::fflush(stdout);
    if (launched) MPI_Finalize();
    return status;
}

void note_thread_variables(const Engine& engine) {
    if (engine.ranks().rank() != 0 || engine.options().resources.cpus != automatic) return;
    for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"}) {
        const auto threads = number_from(name, 1);
        if (!threads || *threads >= engine.cpu_count()) continue;
        return say(fmt::format("note: {}={} has no effect on the {} CPU workers; --cpus sets them",
                               name, *threads, engine.cpu_count()));
    }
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

CLI::Option* add_math_option(CLI::App& app, std::string& math) {
    return app
        .add_option("--math", math, "With emulated, FP64 products may come from a GPU's INT8 units")
        ->check(CLI::IsMember({"exact", "emulated"}).description(""))
        ->type_name("exact|emulated");
}

void add_engine_options(CLI::App& app, EngineOptions& options) {
    static const Settings settings = read_settings({.notify = say});
    options = EngineOptions::from(settings);
    // A variable that was meant for another program must not hide a part of the machine.
    ResourceRequest& resources = options.resources = {.gpu_memory = {}, .owns_process = true};
    add_number(app, "--cpus", resources.cpus, "CPU workers on this rank (default: its cores)",
               {0, 1 << 20});
    add_number(app, "--gpus", resources.gpus, "GPUs on this rank; fails if fewer work",
               {0, 1 << 20});
    add_number(app, "--gpu-memory", resources.gpu_memory, "Most data on each GPU, as 12G",
               sizes_in_bytes());
    app.add_option_function<std::string>(
           "--gpu-messages",
           [&](const std::string& name) { options.gpu_path = gpu_paths().at(name); },
           "How messages leave a GPU; auto uses CUDA IPC within a node")
        ->check(CLI::IsMember(gpu_paths()).description(""))
        ->type_name("auto|mpi|host");
    app.add_option("--sched", options.scheduler,
                   "inlay (default), another that `inlay info` lists, or a plug-in's path")
        ->type_name("NAME");
    app.add_option("--sched-opt", options.scheduler_options, "For the policy; may be repeated")
        ->allow_extra_args(false)
        ->type_name("KEY=VALUE");
    add_number(app, "--window", options.window,
               "Most tasks that are submitted ahead (default: 8192)", {1, 1 << 24});
    app.add_option("--trace", options.files.trace,
                   "The last run as Chrome's trace (.json) or a chart (.svg)")
        ->type_name("FILE");
    app.add_option("--dag", options.files.dag,
                   "The last run's tasks, for Graphviz or the simulator (.json)")
        ->type_name("FILE");
}

}  // namespace inlay::driver
