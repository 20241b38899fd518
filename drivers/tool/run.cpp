#include "drivers/tool/run.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstring>
#include <filesystem>

#include "runtime/base/error.hpp"
#include "runtime/base/loaded_libraries.hpp"
#include "runtime/machine/communicator.hpp"

namespace inlay::driver {
namespace {

void prepend_to(const char* variable, const std::string& entry) {
    const char* const given = std::getenv(variable);
    const bool is_empty = given == nullptr || *given == '\0';
    setenv(variable, (is_empty ? entry : entry + ':' + given).c_str(), 1);
}

std::string folder_of_libinlay() {
    for (const std::filesystem::path library : loaded_libraries()) {
        if (library.filename().string().starts_with("libinlay.so"))
            return std::filesystem::canonical(library.parent_path());
    }
    fail(Fault::io, "libinlay.so is not loaded, so its drop-ins cannot be found");
}

void preload(const char* name) {
    const std::string folder = folder_of_libinlay();
    const std::string path = folder + '/' + name;
    require(std::filesystem::exists(path), "there is no {}", path);
    require(folder.find_first_of(":;") == std::string::npos,
            "the dynamic linker cannot preload from {}, which has a colon or a semicolon", folder);
    // A space parts the entries of LD_PRELOAD, but not those of a search path.
    if (folder.find(' ') == std::string::npos) return prepend_to("LD_PRELOAD", path);
    prepend_to("LD_LIBRARY_PATH", folder);
    prepend_to("LD_PRELOAD", name);
}

}  // namespace

int run_with_drop_in(Arguments arguments) try {
    CLI::App app(run_summary, "inlay run");
    app.footer("The program and its arguments follow the options.");
    bool report = false;
    bool scalapack = false;
    app.add_flag("--report", report,
                 "At its exit, time the calls that Inlay has, and those it lacks");
    app.add_flag("--scalapack", scalapack, "Preload ScaLAPACK's drop-in too");
    // CLI11 would take words of the program's for its own, such as `--`.
    const auto program = std::ranges::find_if(
        arguments, [](const std::string& word) { return !word.starts_with('-'); });
    std::vector<char*> words;
    for (auto word = program; word != arguments.end(); ++word) words.push_back(word->data());
    words.push_back(nullptr);
    if (!parse(app, {arguments.begin(), program}, {})) return EXIT_SUCCESS;
    require(program != arguments.end(), "name a program to run (see --help)");

    preload("libinlay_lapack.so.0");
    if (scalapack) {
        require_mpi("--scalapack was given");
        preload("libinlay_scalapack.so.0");
    }
    if (report) setenv("INLAY_REPORT", std::to_string(getpid()).c_str(), 1);
    execvp(words.front(), words.data());
    const int cause = errno;
    const bool searched = cause == ENOENT && program->find('/') == std::string::npos;
    say(fmt::format("error: cannot run {}: {}", *program,
                    searched ? "there is no such program on the PATH" : std::strerror(cause)));
    return cause == ENOENT ? 127 : 126;  // as a shell does
} catch (const Error& error) {
    say(fmt::format("error: {}", error.what()));
    return EXIT_FAILURE;
}

}  // namespace inlay::driver
