/* A BLAS with a wheel's names, or with -DMODULE a module that is linked with it.
 * PREFIX, SUFFIX, INTEGER and REAL_BLAS say which names, and what does the work. */

#include <dlfcn.h>
#include <stdint.h>

#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define NAMED(name) JOIN(PREFIX, name, SUFFIX)

#ifdef MODULE
#define DEFINE(name, parameters, arguments) \
    void NAMED(name) parameters;            \
    void call_##name parameters {           \
        NAMED(name) arguments;              \
    }
#else
/* It is loaded apart, so that the process has none of its symbols under their usual names. */
static void* real(const char* name) {
    static void* library;
    if (!library) library = dlmopen(LM_ID_NEWLM, REAL_BLAS, RTLD_LAZY);
    return dlsym(library, name);
}
#define DEFINE(name, parameters, arguments)          \
    void NAMED(name) parameters {                    \
        ((void(*) parameters)real(#name)) arguments; \
    }
#endif

typedef void* Any;
#define FORTRAN(name)                                                                           \
    DEFINE(name,                                                                                \
           (Any a, Any b, Any c, Any d, Any e, Any f, Any g, Any h, Any i, Any j, Any k, Any l, \
            Any m, Any n),                                                                      \
           (a, b, c, d, e, f, g, h, i, j, k, l, m, n))

FORTRAN(dgesv_)
FORTRAN(dgetrs_)
FORTRAN(dpotrf_)
FORTRAN(dgeqrf_)
FORTRAN(dsyevd_)
FORTRAN(dsysv_)
FORTRAN(dgelsd_)
DEFINE(cblas_dgemm,
       (int order, int op_a, int op_b, INTEGER m, INTEGER n, INTEGER k, double alpha, Any a,
        INTEGER lda, Any b, INTEGER ldb, double beta, Any c, INTEGER ldc),
       (order, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc))
