#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/support/harness.hpp"

namespace inlay::test {

inline int occurrences(const std::string& text, const std::string& part) {
    int count = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

/// Runs the programs on PATH as a user does, in an empty directory. A hang ends as status 124.
class InShell : public testing::Test {
protected:
    int shell(const std::string& script) {
        here.write(".script", script);
        const std::string command =
            "cd '" + here.path().string() + "' && timeout 120 bash .script >.out 2>.err";
        const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
        out = here.read(".out");
        err = here.read(".err");
        return WEXITSTATUS(status);
    }

    [[nodiscard]] nlohmann::json json(const std::string& file) const {
        return nlohmann::json::parse(here.read(file));
    }

    void TearDown() override {
        if (HasFailure()) std::cerr << here.read(".script") << "\n" << out << err;
    }

    Scratch here;
    std::string out;
    std::string err;
};

}  // namespace inlay::test
