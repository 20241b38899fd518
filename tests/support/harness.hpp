#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "inlay/runtime.hpp"
#include "runtime/data/distribution.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::test {

const Communicator& world();
/// The workers that --workers asks for, and messages small enough that tiles travel in parts.
EngineOptions engine_options();
/// Shared by the tests, and started on first use.
const Runtime& runtime();
Engine& engine();
/// For a test that starts its own.
void stop_engine();

/// Sets the shared engine's, for as long as it lasts.
class WithPanelMethod {
public:
    explicit WithPanelMethod(PanelMethod method) { runtime().set_panel_method(method); }
    WithPanelMethod(const WithPanelMethod&) = delete;
    WithPanelMethod& operator=(const WithPanelMethod&) = delete;
    ~WithPanelMethod() { runtime().set_panel_method(PanelMethod::automatic); }
};

/// Every grid that uses all the ranks, and one that leaves some idle.
std::vector<ProcessGrid> grids();

/// A generated number from `least` to `most`, both included.
inline Index between(Index least, Index most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}
inline bool either() {
    return between(0, 1) == 1;
}

/// Checks a property on seeded cases, which are the same on every rank. A costly one takes only one
/// of each `thinned` cases.
void for_all(const std::function<void()>& property, int thinned = 1);

inline void for_a_few(const std::function<void()>& property) {
    for_all(property, 4);
}

/// For a property, what ASSERT_TRUE is for a test.
inline void must(const testing::AssertionResult& result) {
    if (!result) RC_FAIL(result.message());
}

inline auto throws_saying(const std::string& text) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

/// An empty directory that lasts as long as this does.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    void write(const std::string& name, const std::string& text) const;
    [[nodiscard]] std::string read(const std::string& name) const;

private:
    std::filesystem::path path_;
};

}  // namespace inlay::test
