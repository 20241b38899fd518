// Files that releases wrote, which stand in folders named for them.

#include <fstream>

#include "perfmodels/store.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using nlohmann::json;

std::string released(const std::string& name) {
    return RELEASED_FILES "/" + name;
}

/// Whether a reader of `old` finds each of its keys in `found`, with the same kind of value.
bool has_form_of(const json& old, const json& found) {
    if (old.is_object()) {
        return found.is_object() &&
               std::all_of(old.items().begin(), old.items().end(), [&](auto item) {
                   return found.contains(item.key()) &&
                          has_form_of(item.value(), found[item.key()]);
               });
    }
    if (old.is_array()) {
        return found.is_array() && std::all_of(old.begin(), old.end(), [&](const json& item) {
                   return std::any_of(found.begin(), found.end(),
                                      std::bind_front(has_form_of, item));
               });
    }
    return old.is_null() || std::string_view(old.type_name()) == found.type_name();
}

TEST(Release, ItsModelOpensWhole) {
    const auto model = ModelStore::open(released("model.json"));
    const Scratch home;
    const ModelStore store(home.path());
    ASSERT_TRUE(store.save(*model));
    const json old = json::parse(std::ifstream(released("model.json")));
    for (const json& change : json::diff(old, json::parse(std::ifstream(store.file_of(*model)))))
        EXPECT_EQ(change["op"], "add") << change;
}

using ProgramOutput = InShell;

TEST_F(ProgramOutput, KeepsTheReleasesFormats) {
    ASSERT_EQ(shell(R"(set -e
        export INLAY_HOME=$PWD
        inlay-hpl -N 16 --nb 8 --gpus 0 --json hpl.json --trace trace.json
        inlay bench gemm -N 16 --gpus 0 --repeat 1 --json bench.json
        inlay compare trsm -N 16 --gpus 0 --cpus 2 --sched inlay --repeat 1 --json compare.json)"),
              0);
    for (const char* name : {"hpl.json", "trace.json", "bench.json", "compare.json"}) {
        const auto old = nlohmann::json::parse(std::ifstream(released(name)));
        EXPECT_EQ(json(name)["format"], old["format"]) << name;
        EXPECT_TRUE(has_form_of(old, json(name))) << name;
    }
}

TEST_F(ProgramOutput, AnOldGetrfIsNotTakenForTodays) {
    // The rule of docs/schedulers.md.
    const auto work_of = [](const nlohmann::json& race) -> std::string {
        return race["routine"] == "getrf" && !race.contains("keeps_l") ? "hpl" : race["routine"];
    };
    const auto old = nlohmann::json::parse(std::ifstream(released("../df4ec24/compare.json")));
    EXPECT_EQ(work_of(old), "hpl");
    // With no routine named, it times what it always did.
    for (const auto& [routine, work] : {std::pair{"", "hpl"}, {"getrf", "getrf"}}) {
        ASSERT_EQ(shell(std::string("inlay compare ") + routine +
                        " -N 16 --gpus 0 --cpus 2 --sched inlay --repeat 1 --json c.json"),
                  0);
        EXPECT_EQ(work_of(json("c.json")), work);
        EXPECT_EQ(json("c.json")["format"], old["format"]);
        EXPECT_TRUE(has_form_of(old, json("c.json"))) << work;
    }
}

}  // namespace
}  // namespace inlay::test
