// A plug-in that hands each hook to the class `Policy` of a Python file. docs/policies.md has the
// names, which are those of inlay/policy.hpp.

#include <pybind11/embed.h>
#include <pybind11/stl.h>

#include <mutex>
#include <unordered_map>

#include "inlay/policy.hpp"

namespace inlay::sched {
namespace {

namespace py = pybind11;

/// Python may keep what it is given for longer than that lives.
template <class Object>
struct Lent {
    [[nodiscard]] Object& get() const {
        if (!*is_alive) throw py::value_error("its task has finished, or its hook has returned");
        return *object;
    }
    Object* object;
    std::shared_ptr<bool> is_alive;
};
using LentTask = Lent<Task>;
using LentMachine = Lent<const Machine>;
struct LentData : Lent<const Data> {
    Index id = object->id();
};

template <class Handle, class Object, class Result, class... Arguments>
auto through(Result (Object::*method)(Arguments...) const) {
    return [method](const Handle& lent, Arguments... arguments) {
        return (lent.get().*method)(arguments...);
    };
}

template <class Value>
auto through(Value Summary::*member) {
    return [member](const LentTask& lent) { return lent.get().*member; };
}

void define_data(py::module_& module) {
    py::class_<LentData>(module, "Data", py::module_local())
        .def_readonly("id", &LentData::id)
        .def_property_readonly("bytes", through<LentData>(&Data::bytes))
        .def("valid_in", through<LentData>(&Data::valid_in))
        .def("on_its_way_to", through<LentData>(&Data::on_its_way_to));
}

void define_task(py::module_& module) {
    const auto operands = [](const LentTask& task) {
        std::vector<std::pair<LentData, const char*>> all;
        for (const auto& [data, mode] : task.get().operands())
            all.emplace_back(LentData{{data, task.is_alive}},
                             std::array{"read", "write", "readwrite"}[int(mode)]);
        return all;
    };
    py::class_<LentTask>(module, "Task", py::module_local(), py::dynamic_attr())
        .def_property_readonly("id", through<LentTask>(&Task::id))
        .def_property_readonly("kind", through(&Summary::kind))
        .def_property_readonly("tile_row", through(&Summary::tile_row))
        .def_property_readonly("tile_col", through(&Summary::tile_col))
        .def_property_readonly("priority", through(&Summary::priority))
        .def_property_readonly("urgent", through(&Summary::urgent))
        .def_property_readonly("home_gpu", through<LentTask>(&Task::home_gpu))
        .def_property_readonly("operands", operands)
        .def_property_readonly("predecessors",
                               [](const LentTask& task) {
                                   const std::span<const Index> ids = task.get().predecessors();
                                   return std::vector(ids.begin(), ids.end());
                               })
        .def("has_successors", through<LentTask>(&Task::has_successors))
        .def("can_run", through<LentTask>(&Task::can_run))
        .def("seconds", through<LentTask>(&Task::seconds))
        .def("transfer_seconds", through<LentTask>(&Task::transfer_seconds))
        .def("prefetch", [](const LentTask& task, int worker) { task.get().prefetch(worker); })
        .def("reserve", [](const LentTask& task, int worker) { task.get().reserve(worker); })
        .def("prefetch_operand", [](const LentTask& task, const LentData& data, int worker) {
            task.get().prefetch_operand(data.get(), worker);
        });
}

void define_machine(py::module_& module) {
    py::class_<Worker>(module, "Worker", py::module_local())
        .def_readonly("gpu", &Worker::gpu)
        .def_readonly("urgent", &Worker::urgent);
    py::class_<LentMachine>(module, "Machine", py::module_local())
        .def_property_readonly("workers", through<LentMachine>(&Machine::workers))
        .def_property_readonly("gpu_count", through<LentMachine>(&Machine::gpu_count))
        .def_property_readonly("window", through<LentMachine>(&Machine::window))
        .def("free_in", through<LentMachine>(&Machine::free_in))
        .def("option", through<LentMachine>(&Machine::option))
        .def("capacity", through<LentMachine>(&Machine::capacity))
        .def("used", through<LentMachine>(&Machine::used))
        .def("link_rate", through<LentMachine>(&Machine::link_rate))
        .def("mark", through<LentMachine>(&Machine::mark))
        .def("count", through<LentMachine>(&Machine::count))
        .def("numa_node", through<LentMachine>(&Machine::numa_node))
        .def("first_like", [](const LentMachine& machine, int worker) {
            if (worker < 0 || worker >= std::ssize(machine.get().workers()))
                throw py::index_error("there is no such worker");
            return machine.get().first_like(worker);
        });
}

/// It is never stopped, as extensions such as NumPy cannot be loaded twice.
void start_python() {
    if (Py_IsInitialized() == 0) {
        PyConfig config;
        PyConfig_InitPythonConfig(&config);
        config.install_signal_handlers = 0;
        config.configure_c_stdio = 0;
        config.buffered_stdio = 0;
        const PyStatus status = Py_InitializeFromConfig(&config);
        PyConfig_Clear(&config);
        if (PyStatus_Exception(status) != 0)
            throw std::runtime_error(std::string("Python: ") + status.err_msg);
        py::detail::get_internals();
        PyEval_SaveThread();
    }
    const py::gil_scoped_acquire locked;
    auto module =
        py::module_::import("types").attr("ModuleType")("inlay_policy").cast<py::module_>();
    define_data(module);
    define_task(module);
    define_machine(module);
    module.release();
}

/// Runs a step in Python. Its error's text has the lines that raised it.
template <class Step>
auto in_python(const Step& step) {
    const py::gil_scoped_acquire locked;
    try {
        return step();
    } catch (const py::error_already_set& error) {
        throw std::runtime_error(error.what());
    }
}

class PythonPolicy : public Policy {
public:
    PythonPolicy(const Machine& machine, const std::string& path) {
        static std::once_flag started;
        std::call_once(started, start_python);
        in_python([&] {
            const py::dict names = py::module_::import("runpy").attr("run_path")(path);
            if (!names.contains("Policy")) throw std::runtime_error("it has no class Policy");
            const py::object policy = names["Policy"](LentMachine{&machine, is_alive_});
            const auto optional = [&](const char* name) {
                return py::getattr(policy, name, py::none());
            };
            kept_ = std::make_unique<Kept>(Kept{policy.attr("ready"), policy.attr("idle"),
                                                optional("submitted"), optional("finished"),
                                                optional("victim")});
        });
    }
    PythonPolicy(const PythonPolicy&) = delete;
    PythonPolicy& operator=(const PythonPolicy&) = delete;
    ~PythonPolicy() override {
        for (const auto& [task, lent] : kept_->tasks) *lent.is_alive = false;
        *is_alive_ = false;
        if (Py_IsInitialized() == 0) {  // the application's Python has ended
            std::ignore = kept_.release();
            return;
        }
        const py::gil_scoped_acquire locked;
        kept_.reset();
    }

    void submitted(Task& task) override {
        in_python([&] {
            const auto is_alive = std::make_shared<bool>(true);
            const py::object lent = py::cast(LentTask{&task, is_alive});
            kept_->tasks[&task] = {lent, is_alive};
            if (!kept_->submitted.is_none()) kept_->submitted(lent);
        });
    }

    void ready(Task& task) override {
        in_python([&] { kept_->ready(kept_->tasks.at(&task).object); });
    }

    Task* idle(int worker) override {
        return in_python([&]() -> Task* {
            const py::object chosen = kept_->idle(worker);
            if (chosen.is_none()) return nullptr;
            if (!py::isinstance<LentTask>(chosen))
                throw std::runtime_error("idle must return a task or None");
            return &chosen.cast<const LentTask&>().get();
        });
    }

    void finished(Task& task, int worker) override {
        in_python([&] {
            if (!kept_->finished.is_none()) kept_->finished(kept_->tasks.at(&task).object, worker);
            *kept_->tasks.extract(&task).mapped().is_alive = false;
        });
    }

    const Data* victim(int gpu, std::span<const Data* const> candidates) override {
        if (kept_->victim.is_none()) return nullptr;
        const auto is_alive = std::make_shared<bool>(true);
        const std::shared_ptr<void> until_return(nullptr, [&](void*) { *is_alive = false; });
        return in_python([&]() -> const Data* {
            py::list lent;
            for (const Data* const data : candidates) lent.append(LentData{{data, is_alive}});
            const py::object chosen = kept_->victim(gpu, lent);
            if (chosen.is_none()) return nullptr;
            if (!py::isinstance<LentData>(chosen))
                throw std::runtime_error("victim must return a candidate or None");
            return &chosen.cast<const LentData&>().get();
        });
    }

private:
    struct KeptTask {
        py::object object;
        std::shared_ptr<bool> is_alive;
    };
    /// All that may be destroyed only under Python's lock.
    struct Kept {
        py::object ready, idle, submitted, finished, victim;
        std::unordered_map<const Task*, KeptTask> tasks{};
    };

    std::shared_ptr<bool> is_alive_ = std::make_shared<bool>(true);
    std::unique_ptr<Kept> kept_;
};

}  // namespace
}  // namespace inlay::sched

extern "C" [[gnu::visibility("default")]] inlay::sched::Policy* inlay_make_python_policy(
    const inlay::sched::Machine& machine, const char* path) {
    return new inlay::sched::PythonPolicy(machine, path);
}
