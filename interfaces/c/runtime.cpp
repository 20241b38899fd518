// The C interface to the runtime, to views, to futures and to errors.

#include <array>
#include <cstdio>

#include "interfaces/c/boundary.hpp"
#include "interfaces/call/call.hpp"

namespace inlay::c_api {
namespace {

thread_local std::array<char, 1024> last_error{};  // fixed, so that a lack of memory can be told

inlay_status record(Fault fault, const char* text) {
    std::snprintf(last_error.data(), last_error.size(), "%s", text);
    static_assert(INLAY_INVALID_ARGUMENT + int(Fault::io) == INLAY_IO_ERROR);
    return inlay_status(INLAY_INVALID_ARGUMENT + int(fault));
}

template <class Number>
std::optional<Number> unless_automatic(Number value) {
    return value == INLAY_AUTO ? std::nullopt : std::optional(value);
}

Options options_from(const inlay_options& from) {
    Options options{.cpus = unless_automatic(from.cpus),
                    .gpus = unless_automatic(from.gpus),
                    .gpu_memory = unless_automatic(from.gpu_memory),
                    .tile_width = unless_automatic(from.tile_width),
                    .scheduler = from.scheduler != nullptr ? from.scheduler : ""};
    if (from.has_communicator != 0) options.communicator = from.communicator;
    if (from.notify != nullptr) {
        options.notify = [from](const std::string& line) {
            from.notify(line.c_str(), from.notify_context);
        };
    }
    return options;
}

}  // namespace

inlay_status status_of_exception() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return record(error.fault(), error.what());
    } catch (const std::bad_alloc&) {
        return record(Fault::out_of_memory, "out of host memory");
    } catch (...) {
        const Error error = current_error();
        return record(error.fault(), error.what());
    }
}

detail::View view_of(const inlay_matrix& array, const char* type) {
    detail::View view{array.data, array.rows, array.cols, array.ld};
    const Op op = option_of(array.op);
    bool complex = false;
    with_entry(array.type, [&]<class T>(T) {
        require(std::string_view(type) == detail::type_name<T>,
                "the operands' types do not go together");
        view.entry_bytes = sizeof(T);
        complex = Complex<T>;
    });
    view.layout = option_of(array.layout);
    if (const inlay_block_cyclic* spread = array.spread) {
        view.spread = {spread->row_block,
                       spread->col_block,
                       spread->grid_rows,
                       spread->grid_cols,
                       option_of(spread->rank_order),
                       spread->first_row,
                       spread->first_col};
    }
    return with_op(view, op, complex);
}

extern "C" {

const char* inlay_version() {
    return INLAY_VERSION;
}

const char* inlay_last_error() {
    return last_error.data();
}

inlay_options inlay_default_options() {
    return {INLAY_AUTO, INLAY_AUTO, INLAY_AUTO, INLAY_AUTO, nullptr, 0, 0, nullptr, nullptr};
}

inlay_status inlay_start(const inlay_options* options, inlay_runtime** runtime) {
    return guarded([&] {
        const inlay_options asked = options != nullptr ? *options : inlay_default_options();
        try {
            given(runtime, "the place for the runtime") = nullptr;
            require(asked.gpu_memory >= INLAY_AUTO, "cannot have {} bytes of GPU memory",
                    asked.gpu_memory);
        } catch (const Error& error) {
            detail::refuse_to_start(options_from(asked), error);
        }
        *runtime = new inlay_runtime{Runtime(options_from(asked))};
    });
}

void inlay_stop(inlay_runtime* runtime) {
    delete runtime;
}

inlay_status inlay_get_resources(const inlay_runtime* runtime, inlay_resources* resources) {
    return guarded([&] {
        const Runtime& asked = runtime_of(runtime);
        given(resources, "resources") = {asked.rank(), asked.rank_count(), asked.cpu_count(),
                                         asked.gpu_count()};
    });
}

inlay_status inlay_set_stream(inlay_runtime* runtime, void* cuda_stream) {
    return guarded([&] { runtime_of(runtime).set_stream(cuda_stream); });
}

inlay_status inlay_set_panel_method(inlay_runtime* runtime, inlay_panel_method method) {
    return guarded([&] {
        runtime_of(runtime).set_panel_method(option<PanelMethod>(method, "inlay_panel_method"));
    });
}

inlay_status inlay_set_math(inlay_runtime* runtime, inlay_math math) {
    return guarded([&] { runtime_of(runtime).set_math(option_of(math)); });
}

inlay_status inlay_get_emulated_flops(const inlay_runtime* runtime, double* flops) {
    return guarded([&] { given(flops, "flops") = runtime_of(runtime).emulated_flops(); });
}

inlay_status inlay_free_caches(inlay_runtime* runtime) {
    return guarded([&] { runtime_of(runtime).free_caches(); });
}

inlay_status inlay_wait(inlay_future* future) {
    return guarded([&] {
        detail::require_outside_task();
        const std::unique_ptr<inlay_future> owned(future);
        given(future, "the future").wait();
    });
}

inlay_matrix inlay_view(inlay_type type, const void* data, int64_t rows, int64_t cols, int64_t ld) {
    return {type, const_cast<void*>(data), rows,        cols,
            ld,   INLAY_COLUMN_MAJOR,      INLAY_NO_OP, nullptr};
}

inlay_scalar inlay_real(double value) {
    return {value, 0};
}

}  // extern "C"

}  // namespace inlay::c_api
