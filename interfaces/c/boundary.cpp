#include "interfaces/c/boundary.hpp"

#include "interfaces/memory/argument.hpp"
#include "interfaces/routines/list.hpp"

namespace inlay::c_api {
namespace {

#define INLAY_HAS_C_FUNCTION(name, Description) \
    [[gnu::used]] constexpr auto* c_function_of_##name = inlay_##name;
INLAY_FOR_EACH_ROUTINE(INLAY_HAS_C_FUNCTION)
#undef INLAY_HAS_C_FUNCTION

Layout layout_of(const inlay_layout& layout) {
    return option<Layout>(layout, "inlay_layout");
}

}  // namespace

detail::View view_of(const inlay_matrix& array, const char* type) {
    detail::View view{array.data, array.rows, array.cols, array.ld};
    const Op op = op_of(array.op);
    bool complex = false;
    with_entry(array.type, [&]<class T>(T) {
        require(std::string_view(type) == detail::type_name<T>,
                "the operands' types do not go together");
        view.entry_bytes = sizeof(T);
        complex = Complex<T>;
    });
    view.layout = layout_of(array.layout);
    if (const inlay_block_cyclic* spread = array.spread) {
        view.spread = {spread->row_block,
                       spread->col_block,
                       spread->grid_rows,
                       spread->grid_cols,
                       layout_of(spread->rank_order),
                       spread->first_row,
                       spread->first_col};
    }
    return with_op(view, op, complex);
}

}  // namespace inlay::c_api
