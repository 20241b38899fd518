#pragma once

#include <functional>
#include <string>
#include <vector>

#include "perfmodels/atomic_file.hpp"
#include "runtime/starpu/engine.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace inlay::driver {

using Arguments = std::vector<std::string>;

/// A driver's main(): cures OpenBLAS's choice of kernel, joins the MPI job if a launcher started
/// one, and turns an Error into one message and the same status on every rank.
int run_program(const char* name, int argc, char** argv,
                const std::function<int(const Arguments&, const Communicator&)>& body);

/// One line on stderr, after the program's name.
void say(const std::string& text);

/// Says so if OMP_NUM_THREADS or its like asks for fewer cores than the engine uses.
void note_thread_variables(const Engine& engine);

/// Returns false where the arguments only asked for help or the version, which rank 0 has then
/// printed. Collective.
bool parse(CLI::App& app, const Arguments& arguments, const Communicator& ranks);

/// --math, which is "exact" or "emulated".
CLI::Option* add_math_option(CLI::App& app, std::string& math);

/// --cpus, --gpus, --gpu-memory and --sched, which may differ between ranks. It first sets
/// `options` to what the variables say.
void add_engine_options(CLI::App& app, EngineOptions& options);

}  // namespace inlay::driver
