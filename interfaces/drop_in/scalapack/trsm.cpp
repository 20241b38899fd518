#include "interfaces/drop_in/scalapack/caller.hpp"

namespace inlay::drop_in {

Counts trsm_counts;
Counts trmm_counts;

namespace scalapack {
namespace {

template <class Routine, class T>
bool triangular(Interception& call, Given<Side> side, Given<Triangle> triangle, Given<Op> op,
                Given<Diagonal> diagonal, int m, int n, T alpha, const Argument& a,
                const Argument& b) {
    const int order = side.value == Side::left ? m : n;
    const Routine routine{side.value, seen_through(op.value, triangle.value), diagonal.value,
                          alpha};
    return side.valid && triangle.valid && op.valid && diagonal.valid &&
           offer(call, routine, {{{a, {order, order}, op.value}, {b, {m, n}}}});
}

}  // namespace

#define EXPORT_AS(t, name, Routine, T)                                                             \
    INLAY_EXPORT(p##t##name##_, name, t,                                                           \
                 (Flag side, Flag triangle, Flag op, Flag diagonal, Int m, Int n, In alpha,        \
                  INLAY_TAKE(a), INLAY_TAKE(b)),                                                   \
                 (side, triangle, op, diagonal, m, n, alpha, INLAY_PASS(a), INLAY_PASS(b)), false, \
                 triangular<routines::Routine<T>>(                                                 \
                     call, side_of(side), triangle_of(triangle), op_of(op), diagonal_of(diagonal), \
                     *m, *n, value_of<T>(alpha), INLAY_WRAP(a), INLAY_WRAP(b)))
#define EXPORT(t, T) EXPORT_AS(t, trsm, Trsm, T) EXPORT_AS(t, trmm, Trmm, T)
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace scalapack
}  // namespace inlay::drop_in
