#include "interfaces/drop_in/lapack/caller.hpp"

namespace inlay::drop_in {

Counts potrf_counts;
Counts potrs_counts;
Counts posv_counts;
Counts potri_counts;

namespace lapack {
namespace {

template <class Routine>
bool on_triangle(const Caller& caller, Given<Triangle> triangle, const Array& a, Info info) {
    return caller.offer({Routine{triangle.value}, {a}},
                        {{1, triangle.valid}, {2, a.rows >= 0}, {4, caller.has_room(a)}}, info);
}

template <class Routine>
bool on_system(const Caller& caller, Given<Triangle> triangle, const Array& a, const Array& b,
               Info info) {
    return caller.offer({Routine{triangle.value}, {a, b}},
                        {{1, triangle.valid},
                         {2, a.rows >= 0},
                         {3, b.cols >= 0},
                         {5, caller.has_room(a)},
                         {7, caller.has_room(b)}},
                        info);
}

}  // namespace

#define EXPORT_ON_TRIANGLE(p, name, Routine)                                                  \
    INLAY_EXPORT(p##name##_, name, p, (Flag triangle, Int n, Out a, Int lda, Integer * info), \
                 (triangle, n, a, lda, info), is_small(*n, *n),                               \
                 on_triangle<routines::Routine>(Caller(call), triangle_of(triangle),          \
                                                {a, *n, *n, *lda}, info))
#define EXPORT_ON_SYSTEM(p, name, Routine)                                                         \
    INLAY_EXPORT(p##name##_, name, p,                                                              \
                 (Flag triangle, Int n, Int nrhs, Out a, Int lda, Out b, Int ldb, Integer * info), \
                 (triangle, n, nrhs, a, lda, b, ldb, info), is_small(*n, *nrhs),                   \
                 on_system<routines::Routine>(Caller(call), triangle_of(triangle),                 \
                                              {a, *n, *n, *lda}, {b, *n, *nrhs, *ldb}, info))
#define EXPORT(p, T)                       \
    EXPORT_ON_TRIANGLE(p, potrf, Potrf<T>) \
    EXPORT_ON_TRIANGLE(p, potri, Potri<T>) \
    EXPORT_ON_SYSTEM(p, potrs, Potrs<T>)   \
    EXPORT_ON_SYSTEM(p, posv, Posv<T>)
INLAY_FOR_EACH_LETTER(EXPORT)
#undef EXPORT

}  // namespace lapack
}  // namespace inlay::drop_in
