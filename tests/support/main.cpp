// inlay-tests [--workers=gpu|gpus|both] [GoogleTest's options]. It uses one GPU, all of them, or
// one and the cores. Without --workers it uses the cores.

#include <cstdlib>
#include <fstream>
#include <optional>

#include "drivers/common/process.hpp"
#include "interfaces/call/session.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

Communicator all_ranks;
ResourceRequest workers{.cpus = 2, .gpus = 0, .gpu_memory = {}};
std::optional<Runtime> shared_runtime;

int run_tests(const driver::Arguments& arguments, const Communicator& ranks) {
    for (const std::string& argument : arguments) {
        if (argument == "--workers=gpu") workers = {.cpus = 0, .gpus = 1, .gpu_memory = {}};
        if (argument == "--workers=gpus") workers = {.cpus = 0, .gpu_memory = {}};
        if (argument == "--workers=both") workers = {.cpus = 2, .gpus = 1, .gpu_memory = {}};
    }
    const int needed = workers.gpus == automatic ? 2 : workers.gpus;
    if (ranks.max(needed > 0 && std::ssize(gpu::inventory().devices) < needed ? 1 : 0) > 0) {
        constexpr int skipped = 77;
        driver::say(needed > 1 ? "skipped: it needs several GPUs" : "skipped: there is no GPU");
        return skipped;
    }
    all_ranks = ranks;
    if (ranks.size() > 1) workers.cpus = std::min(workers.cpus, 1);
    if (ranks.rank() > 0) {
        auto& listeners = testing::UnitTest::GetInstance()->listeners();
        delete listeners.Release(listeners.default_result_printer());
    }
    const int status = RUN_ALL_TESTS();
    stop_engine();
    all_ranks = {};
    if (status != 0) driver::say("tests failed on rank " + std::to_string(ranks.rank()));
    return int(ranks.max(status));
}

}  // namespace

const Communicator& world() {
    return all_ranks;
}

EngineOptions engine_options() {
    return {.resources = workers,
            .scheduler = {},
            .notify = {},
            .largest_message = 256 << 10,
            .shortest_between_gpus = 512};
}

const Runtime& runtime() {
    if (!shared_runtime) {
        shared_runtime.emplace(detail::Session::start(engine_options(), all_ranks));
        // The tests allocate on the current GPU, which must be one of the rank's.
        if (const auto& gpus = engine().resources().gpus; !gpus.empty())
            gpu::make_current(gpus.back().device);
    }
    return *shared_runtime;
}

Engine& engine() {
    return runtime().session()->engine;
}

void stop_engine() {
    shared_runtime.reset();
}

std::vector<ProcessGrid> grids() {
    const int ranks = all_ranks.size();
    std::vector<ProcessGrid> all;
    for (int rows = 1; rows <= ranks; ++rows) {
        if (ranks % rows != 0) continue;
        all.emplace_back(rows, ranks / rows,
                         rows % 2 == 0 ? Layout::row_major : Layout::column_major);
    }
    if (ranks > 4) all.emplace_back(2, 2, Layout::column_major);
    if (ranks > 3) all.emplace_back(3, 1, Layout::row_major);
    return all;
}

void for_all(const std::function<void()>& property, int thinned) {
    rc::detail::TestParams cases = rc::detail::configuration().testParams;
    cases.maxSuccess = int(ceil_div(cases.maxSuccess, thinned));
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, cases);
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

Scratch::Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "inlay-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    path_ = name;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

void Scratch::write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << text;
}

std::string Scratch::read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path_ / name, std::ios::binary).rdbuf();
    return text.str();
}

}  // namespace inlay::test

int main(int argc, char** argv) {
    setenv("RC_PARAMS", "seed=1 max_success=40 noshrink=1", 0);
    return inlay::driver::run_program("inlay-tests", argc, argv,
                                      [&](const auto& arguments, const auto& ranks) {
                                          testing::InitGoogleMock(&argc, argv);
                                          return inlay::test::run_tests(arguments, ranks);
                                      });
}
