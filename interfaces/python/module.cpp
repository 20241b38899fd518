// inlay._native: the routines on views. inlay/_native.pyi has their signatures.

#include <pybind11/complex.h>
#include <pybind11/stl.h>
#include <unistd.h>

#include "interfaces/call/session.hpp"
#include "interfaces/python/matrix.hpp"

namespace inlay::python {
namespace py = pybind11;
namespace {

/// Lets other Python threads run. Before Python 3.14, a daemon thread that asks for the GIL during
/// the interpreter's exit is unwound, which C++ cannot survive. It stays here instead.
class WithoutGil {
public:
    WithoutGil() = default;
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;
    ~WithoutGil() {
        try {
            PyEval_RestoreThread(thread_);
        } catch (...) {
            for (;;) pause();
        }
    }

private:
    PyThreadState* thread_ = PyEval_SaveThread();
};

using Any = const AnyMatrix&;
using Pivots = std::vector<Index>;
/// QR's `tau`, in a type that holds any.
using AnyTau = std::vector<std::complex<double>>;

Triangle triangle(bool lower) {
    return lower ? Triangle::lower : Triangle::upper;
}

std::optional<Triangle> triangle_if_any(std::optional<bool> lower) {
    return lower ? std::optional(triangle(*lower)) : std::nullopt;
}

template <class T>
T narrowed(std::complex<double> value) {
    if constexpr (Complex<T>) {
        return T(value);
    } else {
        return T(value.real());
    }
}

template <class T>
std::vector<T> tau_for(const Matrix<T>& /*a*/, const AnyTau& tau) {
    std::vector<T> typed(tau.size());
    std::ranges::transform(tau, typed.begin(), narrowed<T>);
    return typed;
}

/// Adds a method whose arguments after the first matrix are `Rest`. `body` gets that one typed.
template <class... Rest>
void define(py::class_<Runtime>& runtimes, const char* name, auto body) {
    runtimes.def(name, [body](const Runtime& runtime, Any a, Rest... rest) {
        const WithoutGil others_run;
        return a.typed([&](const auto& typed) { return body(runtime, typed, rest...); });
    });
}

void define_products(py::class_<Runtime>& runtimes) {
    define<Any>(runtimes, "copy",
                [](auto& runtime, auto& a, Any b) { copy(runtime, a, b.like(a)); });
    define<std::optional<bool>>(
        runtimes, "norm", [](auto& runtime, auto& a, std::optional<bool> lower) {
            const auto [value, unit] = detail::one_norm(runtime, a, triangle_if_any(lower));
            return std::pair(value, unit);
        });
    runtimes.def("gemm", [](const Runtime& runtime, Any a, Any b, Any c) {
        const WithoutGil others_run;
        c.typed([&]<class T>(const Matrix<T>& out) {
            if (!c.is_stack()) return gemm(runtime, 1, a.like(out), b.like(out), 0, out);
            detail::gemm_batched<T, T>(runtime, 1, a.stack_like(out), b.stack_like(out), 0,
                                       c.stack_like(out), Math::exact)
                .get();
        });
    });
    define<Any, bool, bool, int>(
        runtimes, "trsm", [](auto& runtime, auto& a, Any b, bool lower, bool unit, int op) {
            auto seen = a.adjoint();
            if (Op(op) != Op::adjoint) seen = Op(op) == Op::none ? a : a.transposed();
            trsm(runtime, Side::left, triangle(lower == (Op(op) == Op::none)),
                 unit ? Diagonal::unit : Diagonal::non_unit, 1, seen, b.like(a));
        });
}

void define_solvers(py::class_<Runtime>& runtimes) {
    define(runtimes, "getrf", [](auto& runtime, auto& a) {
        Pivots pivots(std::min(a.rows(), a.cols()));
        const Index info = getrf(runtime, a, pivots).info;
        return std::pair(pivots, info);
    });
    define<const Pivots&, Any, int>(
        runtimes, "getrs", [](auto& runtime, auto& lu, const Pivots& pivots, Any b, int op) {
            getrs(runtime, Op(op), lu, pivots, b.like(lu));
        });
    define<const Pivots&>(runtimes, "getri", [](auto& runtime, auto& lu, const Pivots& pivots) {
        getri(runtime, lu, pivots);
    });
    define<bool>(runtimes, "potrf", [](auto& runtime, auto& a, bool lower) {
        return potrf(runtime, triangle(lower), a).info;
    });
    define<bool, Any>(runtimes, "potrs", [](auto& runtime, auto& factor, bool lower, Any b) {
        potrs(runtime, triangle(lower), factor, b.like(factor));
    });
    define<bool>(runtimes, "potri", [](auto& runtime, auto& factor, bool lower) {
        potri(runtime, triangle(lower), factor);
    });
    define<std::optional<bool>, double, double>(
        runtimes, "rcond",
        [](auto& runtime, auto& factors, std::optional<bool> lower, double norm, double unit) {
            return detail::rcond(runtime, factors, triangle_if_any(lower), {norm, unit});
        });
    define(runtimes, "product_of_diagonal", [](auto& runtime, auto& a) {
        const auto [sign, logarithm] = detail::product_of_diagonal(runtime, a);
        return std::pair(std::complex<double>(sign), logarithm);
    });
}

void define_qr(py::class_<Runtime>& runtimes) {
    define(runtimes, "geqrf", [](auto& runtime, auto& a) {
        auto tau = tau_for(a, AnyTau(std::min(a.rows(), a.cols())));
        geqrf(runtime, a, tau);
        return AnyTau(tau.begin(), tau.end());
    });
    define<const AnyTau&, Any, int>(
        runtimes, "ormqr", [](auto& runtime, auto& a, const AnyTau& tau, Any c, int op) {
            ormqr(runtime, Side::left, Op(op), a, tau_for(a, tau), c.like(a));
        });
    define<const AnyTau&>(runtimes, "orgqr", [](auto& runtime, auto& a, const AnyTau& tau) {
        orgqr(runtime, a, tau_for(a, tau));
    });
}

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
        .def(py::init<const py::object&>())
        .def_static("on_gpu", &AnyMatrix::on_gpu)
        .def_property_readonly("shape", &AnyMatrix::shape)
        .def("top", &AnyMatrix::top);

    py::class_<Runtime> runtimes(module, "Runtime");
    runtimes
        .def(py::init([](std::optional<int> cpus, std::optional<int> gpus,
                         std::optional<std::size_t> gpu_memory, std::optional<Index> tile_width,
                         const std::string& policy) {
            const WithoutGil others_run;
            return Runtime({cpus, gpus, gpu_memory, tile_width, policy});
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
        .def("free_caches", &Runtime::free_caches);
    define_products(runtimes);
    define_solvers(runtimes);
    define_qr(runtimes);
    define_tracing(module, runtimes);
}

}  // namespace inlay::python
