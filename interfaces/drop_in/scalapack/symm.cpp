#include "interfaces/drop_in/scalapack/caller.hpp"

namespace inlay::drop_in {

Counts symm_counts;
Counts hemm_counts;

namespace scalapack {
namespace {

template <class Routine, class T>
bool symm(Interception& call, Given<Side> side, Given<Triangle> triangle, int m, int n, T alpha,
          const Argument& a, const Argument& b, T beta, const Argument& c) {
    const int order = side.value == Side::left ? m : n;
    return side.valid && triangle.valid &&
           offer(call, Routine{side.value, triangle.value, alpha, beta},
                 {{{a, {order, order}}, {b, {m, n}}, {c, {m, n}}}});
}

}  // namespace

#define EXPORT(t, name, Routine, T, Factor)                                                        \
    INLAY_EXPORT(p##t##name##_, name, t,                                                           \
                 (Flag side, Flag triangle, Int m, Int n, In alpha, INLAY_TAKE(a), INLAY_TAKE(b),  \
                  In beta, INLAY_TAKE(c)),                                                         \
                 (side, triangle, m, n, alpha, INLAY_PASS(a), INLAY_PASS(b), beta, INLAY_PASS(c)), \
                 false,                                                                            \
                 symm<routines::Routine<T>>(call, side_of(side), triangle_of(triangle), *m, *n,    \
                                            value_of<T>(alpha), INLAY_WRAP(a), INLAY_WRAP(b),      \
                                            value_of<T>(beta), INLAY_WRAP(c)))
INLAY_FOR_EACH_MIRRORING(EXPORT, symm, Symm, hemm, Hemm)
#undef EXPORT

}  // namespace scalapack
}  // namespace inlay::drop_in
