// inlay._native: the runtime, and views of arrays. inlay/_native.pyi has the signatures.

#include <pybind11/stl.h>

#include "interfaces/call/session.hpp"
#include "interfaces/python/routines.hpp"

namespace inlay::python {
namespace py = pybind11;
namespace {

void define_tracing(py::module_& module, py::class_<Runtime>& runtimes) {
    py::class_<Timeline>(module, "Timeline")
        .def("__len__", [](const Timeline& timeline) { return timeline.runs.size(); })
        .def("save", [](const Timeline& timeline, const std::string& path) {
            const TraceFiles files{path, ""};
            files.check(1);
            files.write(timeline, {});
        });
    runtimes.def("start_trace",
                 [](const Runtime& runtime) { runtime.session()->engine.recorder().start(); });
    runtimes.def("stop_trace", [](const Runtime& runtime) {
        runtime.session()->engine.recorder().stop();
        return runtime.session()->engine.timeline();
    });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is pybind11's
void translate(std::exception_ptr thrown) {
    try {
        if (thrown) std::rethrow_exception(thrown);
    } catch (const Error& error) {
        PyErr_SetString(error.fault() == Fault::invalid_argument ? PyExc_ValueError
                        : error.fault() == Fault::out_of_memory  ? PyExc_MemoryError
                        : error.fault() == Fault::io             ? PyExc_OSError
                                                                 : PyExc_RuntimeError,
                        error.what());
    }
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    py::register_local_exception_translator(translate);
    py::register_local_exception<NotDense>(module, "NotDense");
    py::class_<AnyMatrix>(module, "Matrix")
        .def(py::init([](const py::object& array) { return AnyMatrix(AnyArray(array)); }))
        .def_static("on_gpu", &AnyMatrix::on_gpu)
        .def_property_readonly("shape", &AnyMatrix::shape)
        .def_property_readonly("steps", &AnyMatrix::steps)
        .def("diagonal", &AnyMatrix::diagonal)
        .def("transposed", &AnyMatrix::transposed)
        .def("part_of", [](const AnyMatrix& local, std::pair<Index, Index> whole, Index ld,
                           std::array<Index, 2> block, std::array<int, 2> grid, int first_col) {
            return local.part_of(
                whole, ld, {block[0], block[1], grid[0], grid[1], Layout::row_major, 0, first_col});
        });
    module.attr("mpi_family") = mpi_family();

    py::class_<Runtime> runtimes(module, "Runtime");
    runtimes
        .def(py::init([](std::optional<int> cpus, std::optional<int> gpus,
                         std::optional<std::size_t> gpu_memory, std::optional<Index> tile_width,
                         const std::string& policy, std::optional<int> communicator) {
            const WithoutGil others_run;
            return Runtime({cpus, gpus, gpu_memory, tile_width, policy, communicator});
        }))
        .def_static("running",
                    [] {
                        const auto session = detail::Session::current();
                        return session ? std::optional(Runtime(session)) : std::nullopt;
                    })
        .def_property_readonly("gpus", &Runtime::gpu_count)
        .def_property_readonly("emulated_flops", &Runtime::emulated_flops)
        .def("emulate",
             [](const Runtime& runtime, bool emulates) {
                 runtime.set_math(emulates ? Math::emulated : Math::exact);
             })
        .def("never_stop", [](const Runtime& runtime) { py::cast(Runtime(runtime)).release(); })
        .def("free_caches", &Runtime::free_caches);
    define_routines(runtimes);
    define_tracing(module, runtimes);
}

}  // namespace inlay::python
