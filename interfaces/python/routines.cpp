// The routines as methods of inlay._native.Runtime, made from their descriptions.
//
// A method takes the matrices by position, and any other parameter by its member's name. But a
// triangle is `lower`, a diagonal `unit`, a side `left` and a kind of norm `infinity`, which are
// true or false. A spectrum is `indices` or `interval`, a pair. It returns the lists that the
// routine writes and then its `info`, `rank` or `rcond`, as a tuple if there are several. Lists are
// NumPy's arrays. Pivots count from 0, and those of a 2 x 2 block are the complement, ~row.
//
// NAME_batched takes stacks. All its lists are given by name, in any memory and as C++ has them,
// and so is `info`. It returns how many items failed. None stands for a matrix with no entries.

#include "interfaces/python/routines.hpp"

#include <pybind11/complex.h>
#include <pybind11/stl.h>

#include "interfaces/python/stack_routines.hpp"

namespace inlay::python {
namespace py = pybind11;
namespace {

using Any = const AnyMatrix&;

/// The keyword that chooses between an option's two values.
template <class Option>
struct Switch {
    const char* name;
    Option if_true;
    Option if_false;
};
template <class Option>
constexpr auto switch_of = nullptr;
template <>
constexpr Switch<Triangle> switch_of<Triangle>{"lower", Triangle::lower, Triangle::upper};
template <>
constexpr Switch<Diagonal> switch_of<Diagonal>{"unit", Diagonal::unit, Diagonal::non_unit};
template <>
constexpr Switch<Side> switch_of<Side>{"left", Side::left, Side::right};
template <>
constexpr Switch<Norm> switch_of<Norm>{"infinity", Norm::infinity, Norm::one};

template <class Entry>
constexpr const char* numpy_type = std::is_same_v<Entry, Index>                 ? "int64"
                                   : std::is_same_v<Entry, float>               ? "float32"
                                   : std::is_same_v<Entry, double>              ? "float64"
                                   : std::is_same_v<Entry, std::complex<float>> ? "complex64"
                                                                                : "complex128";

struct Outcome {
    std::optional<std::variant<Index, double>> status{};
    std::optional<Index> found{};  ///< How many eigenvalues.
};

/// From inlay._resident.Screening.
routines::Screening screening_from(const py::object& given) {
    const auto [kept, rest, finite_rest, least_diagonal, least, most, allow_nan] =
        given.cast<std::tuple<int, int, bool, double, double, double, bool>>();
    return {{codelets::Kept(kept), codelets::Rest(rest)},
            {finite_rest, least_diagonal},
            {least, most, allow_nan}};
}

/// One call's parameters and results.
class Exchange {
public:
    /// `steps` is the length of the lists that it makes. A batch has none.
    Exchange(const py::kwargs& keywords, std::optional<Index> steps)
        : keywords_(keywords), steps_(steps) {}

    /// A value that was not given keeps the description's default.
    template <class Value>
    void operator()(const auto& parameter, Value& member) {
        if constexpr (requires { switch_of<Value>.name; }) {
            const auto& [name, if_true, if_false] = switch_of<Value>;
            if (const py::object given = take(name)) member = py::bool_(given) ? if_true : if_false;
        } else if (const py::object given = take(parameter.name)) {
            member = Value(given.cast<std::conditional_t<std::is_enum_v<Value>, int, Value>>());
        }
    }
    void operator()(const auto& /*parameter*/, Spectrum& member) {
        if (const py::object given = take("indices")) {
            const auto [begin, end] = given.cast<std::pair<Index, Index>>();
            member = Spectrum::indices({begin, end});
        } else if (const py::object bounds = take("interval")) {
            member = std::apply(Spectrum::interval, bounds.cast<std::pair<double, double>>());
        }
    }
    void operator()(const auto& parameter, routines::Screening& member) {
        if (const py::object given = take(parameter.name)) member = screening_from(given);
    }
    template <class Entry>
    std::span<Entry> given_list(const char* name) {
        const py::object given = take(name);
        return given ? given_.emplace_back(given).as_list<Entry>() : std::span<Entry>();
    }
    template <class Entry>
    void operator()(const auto& parameter, std::span<Entry>& member) {
        if (!steps_) {
            member = given_list<Entry>(parameter.name);
            return;
        }
        const char* const type = numpy_type<std::remove_const_t<Entry>>;
        const auto [data, size] =
            list(parameter.name, type, parameter.kind, !std::is_const_v<Entry>);
        member = {static_cast<Entry*>(data), size};
    }

    void require_all_taken() const {
        if (taken_ != keywords_.size()) throw py::type_error("the routine has no such parameter");
    }
    [[nodiscard]] py::object results(Outcome outcome) const {
        py::list all;
        for (const auto& [array, kind, written] : lists_) {
            if (!written) continue;
            all.append(kind == routines::Kind::pivots
                           ? (array - array.attr("__gt__")(0)).attr("astype")("int32")
                           : array[py::slice(0, outcome.found.value_or(*steps_), 1)]);
        }
        if (outcome.status) all.append(*outcome.status);
        if (all.size() > 1) return py::tuple(all);
        return all.empty() ? py::none() : py::object(all[0]);
    }

private:
    struct List {
        py::object array;
        routines::Kind kind;
        bool written;
    };

    py::object take(const char* name) {
        if (!keywords_.contains(name)) return {};
        ++taken_;
        return keywords_[name];
    }
    std::pair<void*, std::size_t> list(const char* name, const char* type, routines::Kind kind,
                                       bool written) {
        const py::module_ numpy = py::module_::import("numpy");
        const py::object given = written ? py::object() : take(name);
        if (!written && !given) throw py::type_error(std::string("the routine needs ") + name);
        py::object array = written ? numpy.attr("empty")(*steps_, type)
                                   : numpy.attr("ascontiguousarray")(given, type);
        if (!written && kind == routines::Kind::pivots) array = array + array.attr("__ge__")(0);
        lists_.push_back({array, kind, written});
        const py::buffer_info buffer = py::buffer(array).request();
        return {buffer.ptr, buffer.size};
    }

    const py::kwargs& keywords_;
    std::optional<Index> steps_;
    std::size_t taken_ = 0;
    std::vector<List> lists_;
    std::vector<AnyArray> given_;
};

template <class Routine>
Outcome outcome_of_call(const Runtime& runtime, const Routine& routine,
                        const routines::Views<Routine>& views) {
    const WithoutGil others_run;
    auto future = routines::start(runtime.blocking(), routine, views);
    using Result = Routine::Result;
    if constexpr (std::is_void_v<Result>) {
        future.get();
        return {};
    } else if constexpr (std::is_same_v<Result, EigenStatus>) {
        const auto [info, found] = future.get();
        return {info, found};
    } else if constexpr (std::is_same_v<Result, RankStatus>) {
        return {future.get().rank};
    } else if constexpr (std::is_same_v<Result, ConditionStatus>) {
        return {future.get().rcond};
    } else {
        return {future.get().info};
    }
}

template <template <class...> class Description>
py::object call_listed(const Runtime& runtime, const py::args& matrices,
                       const py::kwargs& keywords) {
    if (matrices.size() != Description<double>::operands.size())
        throw py::type_error("the routine takes another number of matrices");
    return matrices[0].cast<Any>().typed([&]<class T>(const Matrix<T>& first) {
        routines::Views<Description<T>> views;
        for (std::size_t i = 0; i < views.size(); ++i)
            views[i] = matrices[i].cast<Any>().like(first).untyped();
        Description<T> routine;
        Exchange exchange(keywords, std::min(first.rows(), first.cols()));
        for_each_parameter(routine, std::ref(exchange));
        exchange.require_all_taken();
        return exchange.results(outcome_of_call(runtime, routine, views));
    });
}

template <template <class...> class Description>
Index call_on_stacks(const Runtime& runtime, const py::args& stacks, const py::kwargs& keywords) {
    if (stacks.size() != Description<double>::operands.size())
        throw py::type_error("the routine takes another number of matrices");
    const py::handle first = stacks[stacks[0].is_none() ? 1 : 0].ptr();
    return first.cast<Any>().typed([&]<class T>(const Matrix<T>& like) {
        routines::Batches<Description<T>> batches{};
        for (std::size_t i = 0; i < batches.size(); ++i) {
            batches[i].first.entry_bytes = sizeof(T);
            if (!stacks[i].is_none()) batches[i] = stacks[i].cast<Any>().stack_like(like);
        }
        Description<T> routine;
        Exchange exchange(keywords, std::nullopt);
        for_each_parameter(routine, std::ref(exchange));
        const std::span info = exchange.given_list<Index>("info");
        exchange.require_all_taken();
        const WithoutGil others_run;
        return routines::start_batch(runtime.blocking(), routine, batches, info).get().failed;
    });
}

std::optional<Triangle> triangle_if_any(std::optional<bool> lower) {
    if (!lower) return {};
    return *lower ? Triangle::lower : Triangle::upper;
}

/// Adds a method whose arguments after the first matrix are `Rest`. `body` gets that one typed.
template <class... Rest>
void define(py::class_<Runtime>& runtimes, const char* name, auto body) {
    runtimes.def(name, [body](const Runtime& runtime, Any a, Rest... rest) {
        const WithoutGil others_run;
        const Runtime blocking = runtime.blocking();
        return a.typed([&](const auto& typed) { return body(blocking, typed, rest...); });
    });
}

}  // namespace

void define_routines(py::class_<Runtime>& runtimes) {
#define INLAY_DEFINE(name, Description) runtimes.def(#name, call_listed<routines::Description>);
    INLAY_FOR_EACH_ROUTINE(INLAY_DEFINE)
#undef INLAY_DEFINE
#define INLAY_DEFINE(name, Description) \
    runtimes.def(#name "_batched", call_on_stacks<routines::Description>);
    INLAY_BATCHED_ROUTINES(INLAY_DEFINE)
    INLAY_STACK_ROUTINES(INLAY_DEFINE)
#undef INLAY_DEFINE

    define<Any>(runtimes, "copy",
                [](auto& runtime, auto& a, Any b) { copy(runtime, a, b.like(a)); });
    runtimes.def("gemm_batched", [](const Runtime& runtime, Any a, Any b, Any c) {
        const WithoutGil others_run;
        c.typed([&]<class T>(const Matrix<T>& out) {
            detail::gemm_batched<T, T>(runtime.blocking(), 1, a.stack_like(out), b.stack_like(out),
                                       0, c.stack_like(out), Math::exact)
                .get();
        });
    });
    define<Any, int, std::optional<bool>>(
        runtimes, "solve_mixed",
        []<class T>(auto& runtime, const Matrix<T>& a, Any b, int precision,
                    std::optional<bool> lower) -> std::tuple<Index, int, bool> {
            if constexpr (InDoubles<T>) {
                const auto triangle = triangle_if_any(lower);
                const MixedStatus status =
                    triangle ? posv_mixed(runtime, *triangle, a, b.like(a), Precision(precision))
                             : gesv_mixed(runtime, a, b.like(a), Precision(precision));
                return {status.info, status.iterations, status.fell_back};
            }
            throw Error(Fault::invalid_argument, "a mixed solve takes doubles");
        });
    define<std::optional<bool>, bool>(
        runtimes, "norm", [](auto& runtime, auto& a, std::optional<bool> lower, bool hermitian) {
            const Symmetry symmetry = hermitian ? Symmetry::hermitian : Symmetry::symmetric;
            const auto found = detail::one_norm(runtime, a, triangle_if_any(lower), symmetry);
            return std::pair(found.value, found.unit);
        });
}

}  // namespace inlay::python
