// A distributed matrix that owns its memory.

#include <cstdlib>

#include "interfaces/call/call.hpp"
#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::detail {

View allocate(const Runtime& runtime, Index rows, Index cols, const BlockCyclic& spread,
              std::size_t entry_bytes, const char* type) {
    const Engine& engine = usable_session(runtime)->engine;
    Argument made{"the new matrix", {nullptr, 0, 0, 1, Layout::column_major, entry_bytes, spread}};
    View& view = made.view;
    std::optional<Error> refusal;
    try {
        made.resolve(engine);
        view.rows = rows;
        view.cols = cols;
        require(rows >= 0 && cols >= 0 && std::in_range<int>(std::max(rows, cols)), "{}",
                made.info());
        const Shape local = local_shape(view, engine.ranks().rank());
        const double bytes = local.entries() * double(entry_bytes);
        view.ld = std::max<Index>(1, local.rows);
        if (bytes <= double(available_host_memory())) {
            view.owner.reset(std::calloc(local.rows * local.cols + 1, entry_bytes), std::free);
        }
        view.data = view.owner.get();
        if (!view.owner)
            fail(Fault::out_of_memory, "there is no room for a rank's {} of {}",
                 format_bytes(bytes), made.name);
    } catch (...) {
        refusal = current_error();
    }
    Agreement agreement("distributed");
    agreement.add("the type", type);
    agreement.add("the shape", fmt::format("{} x {}", rows, cols));
    if (!refusal) agreement.add("the distribution", text_of(spread));
    agreement.settle(engine.ranks(), refusal);
    return view;
}

}  // namespace inlay::detail
