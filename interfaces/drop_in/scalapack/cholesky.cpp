#include "interfaces/drop_in/scalapack/caller.hpp"

namespace inlay::drop_in {

Counts potrf_counts;
Counts potrs_counts;
Counts posv_counts;

namespace scalapack {
namespace {

template <class Routine>
bool on_triangle(Interception& call, Given<Triangle> triangle, const Operands<Routine>& operands,
                 int* info) {
    return triangle.valid && offer(call, Routine{triangle.value}, operands, info);
}

}  // namespace

#define EXPORT_ON_SYSTEM(t, name, Routine)                                         \
    INLAY_EXPORT(                                                                  \
        p##t##name##_, name, t,                                                    \
        (Flag triangle, Int n, Int nrhs, INLAY_TAKE(a), INLAY_TAKE(b), int* info), \
        (triangle, n, nrhs, INLAY_PASS(a), INLAY_PASS(b), info), false,            \
        on_triangle<routines::Routine>(call, triangle_of(triangle),                \
                                       system_of(*n, *nrhs, INLAY_WRAP(a), INLAY_WRAP(b)), info))
#define EXPORT(t, T)                                                                       \
    INLAY_EXPORT(p##t##potrf_, potrf, t, (Flag triangle, Int n, INLAY_TAKE(a), int* info), \
                 (triangle, n, INLAY_PASS(a), info), false,                                \
                 on_triangle<routines::Potrf<T>>(call, triangle_of(triangle),              \
                                                 {{{INLAY_WRAP(a), {*n, *n}}}}, info))     \
    EXPORT_ON_SYSTEM(t, potrs, Potrs<T>)                                                   \
    EXPORT_ON_SYSTEM(t, posv, Posv<T>)
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace scalapack
}  // namespace inlay::drop_in
