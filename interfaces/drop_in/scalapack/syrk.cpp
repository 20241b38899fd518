#include "interfaces/drop_in/scalapack/caller.hpp"

namespace inlay::drop_in {

Counts syrk_counts;
Counts herk_counts;
Counts syr2k_counts;
Counts her2k_counts;

namespace scalapack {
namespace {

template <class Routine, class... Factors>
bool update(Interception& call, Routine routine, Given<Triangle> triangle, Given<Op> op, int n,
            int k, const Argument& c, const Factors&... factors) {
    routine.triangle = triangle.value;
    return triangle.valid && op.valid && routine.takes(op.value) &&
           offer(call, routine, {Operand{factors, {n, k}, op.value}..., Operand{c, {n, n}}});
}

}  // namespace

#define EXPORT(t, name, Routine, T, Factor)                                                      \
    INLAY_EXPORT(                                                                                \
        p##t##name##_, name, t,                                                                  \
        (Flag triangle, Flag op, Int n, Int k, In alpha, INLAY_TAKE(a), In beta, INLAY_TAKE(c)), \
        (triangle, op, n, k, alpha, INLAY_PASS(a), beta, INLAY_PASS(c)), false,                  \
        update(call, routines::Routine<T>{{}, value_of<Factor>(alpha), value_of<Factor>(beta)},  \
               triangle_of(triangle), op_of(op), *n, *k, INLAY_WRAP(c), INLAY_WRAP(a)))
INLAY_FOR_EACH_MIRRORING(EXPORT, syrk, Syrk, herk, Herk)
#undef EXPORT

#define EXPORT(t, name, Routine, T, Factor)                                                     \
    INLAY_EXPORT(                                                                               \
        p##t##name##_, name, t,                                                                 \
        (Flag triangle, Flag op, Int n, Int k, In alpha, INLAY_TAKE(a), INLAY_TAKE(b), In beta, \
         INLAY_TAKE(c)),                                                                        \
        (triangle, op, n, k, alpha, INLAY_PASS(a), INLAY_PASS(b), beta, INLAY_PASS(c)), false,  \
        update(call, routines::Routine<T>{{}, value_of<T>(alpha), value_of<Factor>(beta)},      \
               triangle_of(triangle), op_of(op), *n, *k, INLAY_WRAP(c), INLAY_WRAP(a),          \
               INLAY_WRAP(b)))
INLAY_FOR_EACH_MIRRORING(EXPORT, syr2k, Syr2k, her2k, Her2k)
#undef EXPORT

}  // namespace scalapack
}  // namespace inlay::drop_in
