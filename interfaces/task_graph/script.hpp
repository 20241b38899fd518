#pragma once
// A TaskGraph's steps, as the library sees them.

#include "inlay/graph.hpp"
#include "interfaces/call/call.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::detail {

using Stores = std::vector<std::shared_ptr<const TileStore>>;

struct Script::Routine {
    const char* name;
    std::span<const routines::Role> roles;
    std::vector<Part> parts;
    std::array<bool, 3> unread;
    std::function<void(Call&, const Call::Arguments&)> check;
    std::function<void(Graph&, const Stores&)> submit;
};

using SharedRoutine = std::shared_ptr<const Script::Routine>;

template <class OnTask, class OnRoutine>
void visit_step(auto& step, OnTask on_task, OnRoutine on_routine) {
    if (auto* task = std::get_if<Script::Task>(&step.work)) return on_task(*task);
    on_routine(*std::get<SharedRoutine>(step.work));
}

inline bool is_written(const Script::Use& use) {
    return use.mode != Mode::read;
}

/// The tiles that a step which has been checked uses.
std::vector<Script::Use> uses_of(const Script& script, const Script::Step& step);

/// Tiles the matrices of a script that has been checked. The result submits its steps.
std::function<void(Graph&)> tile_script(Call& call, Script script);

}  // namespace inlay::detail
