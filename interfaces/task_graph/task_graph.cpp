// A user's TaskGraph: its steps are checked, and become one call.

#include <cmath>
#include <set>

#include "interfaces/call/start.hpp"
#include "interfaces/routines/gemm.hpp"
#include "interfaces/task_graph/script.hpp"

namespace inlay::detail {

namespace {

bool has_matrix(const Script& script, int matrix, std::size_t identity) {
    return matrix >= 0 && matrix < std::ssize(script.matrices) &&
           identity == identity_of(script.matrices[matrix].view, script.matrices[matrix].size);
}

bool has_tile(const Script& script, const Script::Use& use) {
    if (!has_matrix(script, use.matrix, use.identity)) return false;
    const auto& [view, size, type] = script.matrices[use.matrix];
    return std::min(use.row, use.col) >= 0 && use.row < ceil_div(view.rows, size) &&
           use.col < ceil_div(view.cols, size);
}

void check_cost(const Script::Task& task) {
    const Cost& cost = task.cost;
    for (const auto& [name, amount] :
         {std::pair{"flops", cost.flops}, {"bytes", cost.bytes}, {"steps", cost.steps}}) {
        require(std::isfinite(amount) && amount >= 0, "a {} task's cost cannot have {} {}",
                task.name, amount, name);
    }
    require(std::isfinite(cost.efficiency) && cost.efficiency > 0,
            "a {} task's cost cannot have an efficiency of {}", task.name, cost.efficiency);
}

void check_task(const Script& script, const Script::Task& task) {
    check_cost(task);
    std::optional<int> writer;
    for (const Script::Use& use : task.uses) {
        require(has_tile(script, use), "a {} task has a tile of another graph", task.name);
        const View& view = script.matrices[use.matrix].view;
        if (!is_written(use) || !view.spread) continue;
        const int rank = owner_of_block(view, use.row, use.col);
        require(writer.value_or(rank) == rank, "a {} task writes tiles of two ranks", task.name);
        writer = rank;
    }
}

bool overlap(const Part& a, const Part& b) {
    const auto meet = [](Range x, Range y) {
        return std::max(x.begin, y.begin) < std::min(x.end, y.end);
    };
    return a.matrix == b.matrix && meet(a.rows, b.rows) && meet(a.cols, b.cols);
}

void check_routine(Call& call, const Script& script, const Script::Routine& routine) {
    std::vector<View> views;
    for (std::size_t i = 0; i < routine.parts.size(); ++i) {
        const Part& part = routine.parts[i];
        require(has_matrix(script, part.matrix, part.identity), "a {} has tiles of another graph",
                routine.name);
        require_enumerator(part.op);
        const View view = script.matrices[part.matrix].view.sub(part.rows, part.cols);
        views.push_back(with_op(view, part.op, false));
        for (std::size_t j = 0; j < routine.parts.size(); ++j) {
            require(
                routine.roles[i].mode == Mode::read || j == i || !overlap(part, routine.parts[j]),
                "a {} writes {}, which overlaps {}", routine.name, routine.roles[i].name,
                routine.roles[j].name);
        }
    }
    routine.check(call, routines::arguments_for(routine.roles, views));
}

/// What decides a graph's messages and its result, as far as Inlay can see it.
std::vector<Index> outline_of(const Script& script) {
    std::vector<Index> numbers;
    const auto add = [&](std::initializer_list<Index> more) {
        numbers.insert(numbers.end(), more);
    };
    const auto of_task = [&](const Script::Task& task) {
        add({Index(std::hash<std::string_view>{}(task.name))});
        for (const Script::Use& use : task.uses)
            add({use.matrix, use.row, use.col, Index(use.mode)});
    };
    const auto of_routine = [&](const Script::Routine& routine) {
        for (const auto& [matrix, identity, rows, cols, op] : routine.parts)
            add({matrix, rows.begin, rows.end, cols.begin, cols.end, Index(op)});
    };
    for (const Script::Step& step : script.steps) visit_step(step, of_task, of_routine);
    return numbers;
}

/// A matrix is an input if a step reads one of its tiles before any has set that tile.
void note_unread_matrices(Call& call, const Script& script) {
    std::vector<std::set<std::pair<Index, Index>>> set_tiles(script.matrices.size());
    std::vector<bool> is_input(script.matrices.size());
    for (const Script::Step& step : script.steps) {
        for (const Script::Use& use : uses_of(script, step)) {
            auto& tiles = set_tiles[use.matrix];
            if (use.mode == Mode::write) tiles.emplace(use.row, use.col);
            if (!tiles.contains({use.row, use.col})) is_input[use.matrix] = true;
        }
    }
    for (std::size_t i = 0; i < script.matrices.size(); ++i) {
        const auto& [view, size, type] = script.matrices[i];
        const Index tiles = ceil_div(view.rows, size) * ceil_div(view.cols, size);
        if (!is_input[i]) call.leaves_unread(i, std::ssize(set_tiles[i]) == tiles);
    }
}

Future<> prepare_graph(Call& call, Script& script) {
    for (const auto& [view, size, type] : script.matrices) {
        require(!view.conjugated, "tiles cannot be conjugated");
        require(!view.spread || (view.spread->row_block == size && view.spread->col_block == size),
                "tiles of {} are not the distributed matrix's blocks", size);
    }
    const double bytes = call.local_bytes();
    if (call.ranks().size() > 1) {
        call.declare("the number of tasks", std::ssize(script.steps));
        call.declare("the tasks' names and tiles", outline_of(script));
        call.provide_for({.tilings = {}, .copies = bytes});
    }
    for (const Script::Step& step : script.steps) {
        visit_step(
            step, [&](const Script::Task& task) { check_task(script, task); },
            [&](const Script::Routine& routine) { check_routine(call, script, routine); });
    }
    note_unread_matrices(call, script);
    return Future<>(
        call.start([bytes, submit = tile_script(call, std::move(script))](Graph& graph) {
            const auto room = graph.with_workspace(std::size_t(bytes));
            submit(graph);
        }));
}

template <class T>
TiledMatrix<T> matrix_of(const Stores& stores, const Part& part) {
    TiledMatrix<T> matrix = TiledMatrix<T>(stores[part.matrix]).sub(part.rows, part.cols);
    if (part.op == Op::none) return matrix;
    return part.op == Op::adjoint ? matrix.transposed().conjugate() : matrix.transposed();
}

}  // namespace

template <class In, class Out>
SharedRoutine gemm_on(Compute<Out> alpha, Part a, Part b, Compute<Out> beta, Part c) {
    using Gemm = routines::Gemm<In, Out>;
    const Gemm gemm{alpha, beta};
    return std::make_shared<const Script::Routine>(
        Script::Routine{Gemm::name,
                        Gemm::operands,
                        {a, b, c},
                        gemm.unread(),
                        [=](Call& call, const Call::Arguments& all) {
                            declare_parameters(call, gemm);
                            Gemm::check(all[0].info(), all[1].info(), all[2].info());
                        },
                        [=](Graph& graph, const Stores& stores) {
                            gemm.submit(graph, matrix_of<In>(stores, a), matrix_of<In>(stores, b),
                                        matrix_of<Out>(stores, c));
                        }});
}

#define INSTANTIATE(In, Out) \
    template SharedRoutine gemm_on<In, Out>(Compute<Out>, Part, Part, Compute<Out>, Part);
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

std::size_t identity_of(const View& view, Index size) {
    const std::array key{AddressRange::address(view.data),
                         view.rows,
                         view.cols,
                         view.ld,
                         Index(view.layout),
                         Index(view.entry_bytes),
                         view.blocks_above,
                         view.blocks_to_the_left,
                         size};
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&key), sizeof key});
}

Future<> start(const Runtime& runtime, Script script) {
    Call::Arguments matrices;
    for (const auto& [view, size, type] : script.matrices)
        matrices.push_back({"a matrix", view, Mode::read, type});
    const auto note_use = [&](int matrix, std::size_t identity, Mode mode) {
        if (mode != Mode::read && has_matrix(script, matrix, identity))
            matrices[matrix].mode = Mode::readwrite;
    };
    const auto of_task = [&](const Script::Task& task) {
        for (const Script::Use& use : task.uses) note_use(use.matrix, use.identity, use.mode);
    };
    const auto of_routine = [&](const Script::Routine& routine) {
        for (std::size_t i = 0; i < routine.parts.size(); ++i)
            note_use(routine.parts[i].matrix, routine.parts[i].identity, routine.roles[i].mode);
    };
    for (const Script::Step& step : script.steps) visit_step(step, of_task, of_routine);
    return Call::make(runtime, "task graph", std::move(matrices),
                      [&](Call& call) { return prepare_graph(call, script); });
}

}  // namespace inlay::detail
