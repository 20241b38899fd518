#include "interfaces/drop_in/scalapack/caller.hpp"

namespace inlay::drop_in {

Counts getrf_counts;
Counts getrs_counts;
Counts gesv_counts;

namespace scalapack {

#define EXPORT(t, T)                                                                               \
    INLAY_EXPORT(p##t##getrf_, getrf, t, (Int m, Int n, INLAY_TAKE(a), int* pivots, int* info),    \
                 (m, n, INLAY_PASS(a), pivots, info), false,                                       \
                 offer(call, routines::Getrf<T>{}, {{{INLAY_WRAP(a), {*m, *n}}}}, pivots, info))   \
    INLAY_EXPORT(                                                                                  \
        p##t##getrs_, getrs, t,                                                                    \
        (Flag op, Int n, Int nrhs, INLAY_TAKE(a), Int pivots, INLAY_TAKE(b), int* info),           \
        (op, n, nrhs, INLAY_PASS(a), pivots, INLAY_PASS(b), info), false,                          \
        op_of(op).valid&& offer(call, routines::Getrs<T>{op_of(op).value},                         \
                                system_of(*n, *nrhs, INLAY_WRAP(a), INLAY_WRAP(b)), pivots, info)) \
    INLAY_EXPORT(p##t##gesv_, gesv, t,                                                             \
                 (Int n, Int nrhs, INLAY_TAKE(a), int* pivots, INLAY_TAKE(b), int* info),          \
                 (n, nrhs, INLAY_PASS(a), pivots, INLAY_PASS(b), info), false,                     \
                 offer(call, routines::Gesv<T>{},                                                  \
                       system_of(*n, *nrhs, INLAY_WRAP(a), INLAY_WRAP(b)), pivots, info))
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace scalapack
}  // namespace inlay::drop_in
