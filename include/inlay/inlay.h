#ifndef INLAY_INLAY_H
#define INLAY_INLAY_H
/* Inlay's C99 interface. Each routine does what its namesake in inlay/routines.hpp does.
 *
 * A routine's last argument says when it returns. With NULL, it waits. Otherwise it returns at
 * once and stores a future there, and its results, `info` too, are written by inlay_wait. */

#include <stddef.h>
#include <stdint.h>

#include "inlay/version.h"

/* NOLINTBEGIN(readability-identifier-naming,modernize-*) */
#ifdef __cplusplus
extern "C" {
#endif

typedef enum inlay_status {
    INLAY_OK = 0,
    INLAY_INVALID_ARGUMENT, /* Nothing was written. */
    INLAY_OUT_OF_MEMORY,    /* Nothing was written. */
    INLAY_DEVICE_ERROR,
    INLAY_TASK_ERROR, /* The outputs are undefined. */
    INLAY_IO_ERROR
} inlay_status;

/* Of the library that is loaded, such as "0.2.0". */
const char* inlay_version(void);

/* Why this thread's latest failed call failed. The text lasts until its next failure. */
const char* inlay_last_error(void);

/* ---- The runtime ---- */

enum { INLAY_AUTO = -1 };

/* Start from inlay_default_options(), in which every number is INLAY_AUTO. */
typedef struct inlay_options {
    int cpus;
    int gpus;
    int64_t gpu_memory; /* Most bytes of data on each GPU. */
    int64_t tile_width;
    const char* scheduler; /* NULL for Inlay's own. */
    int has_communicator;  /* 0 by default. */
    int communicator;      /* MPI_Comm_c2f(comm). */
    /* Gets warnings, one line each. With NULL they go to stderr. */
    void (*notify)(const char* line, void* context);
    void* notify_context;
} inlay_options;

typedef struct inlay_runtime inlay_runtime;
typedef struct inlay_future inlay_future;

typedef struct inlay_resources {
    int rank;
    int rank_count;
    int cpu_count;
    int gpu_count;
} inlay_resources;

typedef enum inlay_panel_method {
    INLAY_AUTOMATIC_PANEL,
    INLAY_SPREAD_PANEL,
    INLAY_GATHERED_PANEL
} inlay_panel_method;

typedef enum inlay_math { INLAY_EXACT, INLAY_TF32, INLAY_EMULATED } inlay_math;

inlay_options inlay_default_options(void);
/* `options` may be NULL. A process has one runtime at a time. */
inlay_status inlay_start(const inlay_options* options, inlay_runtime** runtime);
/* The workers stop once its futures and factorizations are gone too. NULL is ignored. */
void inlay_stop(inlay_runtime* runtime);
inlay_status inlay_get_resources(const inlay_runtime* runtime, inlay_resources* resources);
inlay_status inlay_set_stream(inlay_runtime* runtime, void* cuda_stream);
inlay_status inlay_set_panel_method(inlay_runtime* runtime, inlay_panel_method method);
inlay_status inlay_set_math(inlay_runtime* runtime, inlay_math math);
inlay_status inlay_get_emulated_flops(const inlay_runtime* runtime, double* flops);
inlay_status inlay_free_caches(inlay_runtime* runtime);
/* Waits for a call, and frees its future whatever the status. Inside a task it does neither. */
inlay_status inlay_wait(inlay_future* future);

/* ---- Operands ---- */

typedef enum inlay_type {
    INLAY_FLOAT,
    INLAY_DOUBLE,
    INLAY_COMPLEX_FLOAT,
    INLAY_COMPLEX_DOUBLE,
    INLAY_HALF,
    INLAY_BFLOAT16
} inlay_type;
typedef enum inlay_layout { INLAY_COLUMN_MAJOR, INLAY_ROW_MAJOR } inlay_layout;
typedef enum inlay_op { INLAY_NO_OP, INLAY_TRANSPOSE, INLAY_ADJOINT } inlay_op;
typedef enum inlay_side { INLAY_LEFT, INLAY_RIGHT } inlay_side;
typedef enum inlay_triangle { INLAY_LOWER, INLAY_UPPER } inlay_triangle;
typedef enum inlay_diagonal { INLAY_NON_UNIT, INLAY_UNIT } inlay_diagonal;
typedef enum inlay_precision {
    INLAY_FP32_UPDATES,
    INLAY_TF32_UPDATES,
    INLAY_FP16_UPDATES
} inlay_precision;
typedef enum inlay_norm_kind {
    INLAY_MAX_NORM,
    INLAY_ONE_NORM,
    INLAY_INFINITY_NORM,
    INLAY_FROBENIUS_NORM
} inlay_norm_kind;

/* Alpha and beta, for every type. For a real type, `imag` must be 0. */
typedef struct inlay_scalar {
    double real;
    double imag;
} inlay_scalar;

/* ScaLAPACK's distribution, on a grid that holds all of the runtime's ranks. */
typedef struct inlay_block_cyclic {
    int64_t row_block;
    int64_t col_block;
    int grid_rows;
    int grid_cols;
    inlay_layout rank_order;
    int first_row; /* The process row that has the first block. */
    int first_col;
} inlay_block_cyclic;

/* The caller's array, in host memory or a GPU's. Routines see `op` of it. */
typedef struct inlay_matrix {
    inlay_type type;
    void* data;
    int64_t rows;
    int64_t cols;
    int64_t ld;
    inlay_layout layout;
    inlay_op op;
    /* If not NULL, `data` holds this rank's blocks of a matrix of `rows` x `cols` in all. */
    const inlay_block_cyclic* spread;
} inlay_matrix;

/* Matrices like `first`. Item i starts i `stride` entries after it, or else at pointers[i]. */
typedef struct inlay_batch {
    inlay_matrix first;
    int64_t count; /* An input's may be 1, and all items then share it. */
    int64_t stride;
    const void* const* pointers;
} inlay_batch;

/* Compressed sparse rows, counted from 0. */
typedef struct inlay_csr {
    inlay_type type;
    int64_t rows;
    int64_t cols;
    int64_t entries;
    int index_bytes; /* 4 or 8. */
    const void* row_starts;
    const void* col_indices;
    const void* values;
} inlay_csr;

/* A local matrix, stored by columns. */
inlay_matrix inlay_view(inlay_type type, const void* data, int64_t rows, int64_t cols, int64_t ld);
inlay_scalar inlay_real(double value);

/* ---- Routines ---- */

/* C = alpha A B + beta C. */
inlay_status inlay_gemm(inlay_runtime* runtime, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_scalar beta, inlay_matrix c, inlay_math math, inlay_future** future);
/* Y = alpha A B + beta C, where C is 1 x 1, a row, a column, or has Y's shape. */
inlay_status inlay_gemm_broadcast(inlay_runtime* runtime, inlay_scalar alpha, inlay_matrix a,
                                  inlay_matrix b, inlay_scalar beta, inlay_matrix c, inlay_matrix y,
                                  inlay_math math, inlay_future** future);
inlay_status inlay_gemm_batched(inlay_runtime* runtime, inlay_scalar alpha, inlay_batch a,
                                inlay_batch b, inlay_scalar beta, inlay_batch c, inlay_math math,
                                inlay_future** future);
/* `triangle` is that of op(A). */
inlay_status inlay_trsm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future);
inlay_status inlay_trmm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future);
/* One triangle of C = alpha A A^T + beta C, and the same for A A^H. */
inlay_status inlay_syrk(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                        inlay_matrix a, inlay_scalar beta, inlay_matrix c, inlay_future** future);
inlay_status inlay_herk(inlay_runtime* runtime, inlay_triangle triangle, double alpha,
                        inlay_matrix a, double beta, inlay_matrix c, inlay_future** future);
inlay_status inlay_syr2k(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                         inlay_matrix a, inlay_matrix b, inlay_scalar beta, inlay_matrix c,
                         inlay_future** future);
inlay_status inlay_her2k(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                         inlay_matrix a, inlay_matrix b, double beta, inlay_matrix c,
                         inlay_future** future);
/* C = alpha A B + beta C, or alpha B A + beta C, from one triangle of A. */
inlay_status inlay_symm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_scalar alpha, inlay_matrix a, inlay_matrix b, inlay_scalar beta,
                        inlay_matrix c, inlay_future** future);
inlay_status inlay_hemm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_scalar alpha, inlay_matrix a, inlay_matrix b, inlay_scalar beta,
                        inlay_matrix c, inlay_future** future);

/* `pivots` has min(rows, cols) entries. A singular matrix is no error: `info` is then LAPACK's. */
inlay_status inlay_getrf(inlay_runtime* runtime, inlay_matrix a, int64_t* pivots, int64_t* info,
                         inlay_future** future);
inlay_status inlay_getrs(inlay_runtime* runtime, inlay_op op, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future);
/* `pivots` may be NULL. */
inlay_status inlay_gesv(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, int64_t* pivots,
                        int64_t* info, inlay_future** future);
inlay_status inlay_laswp(inlay_runtime* runtime, inlay_matrix a, const int64_t* pivots,
                         int64_t count, int64_t first, int backwards, inlay_future** future);

/* A matrix that is not positive definite is no error: `info` is then LAPACK's. */
inlay_status inlay_potrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* info, inlay_future** future);
inlay_status inlay_potrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         inlay_matrix b, inlay_future** future);
inlay_status inlay_posv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* info, inlay_future** future);

inlay_status inlay_getri(inlay_runtime* runtime, inlay_matrix factors, const int64_t* pivots,
                         int64_t* info, inlay_future** future);
inlay_status inlay_potri(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         int64_t* info, inlay_future** future);
inlay_status inlay_trtri(inlay_runtime* runtime, inlay_triangle triangle, inlay_diagonal diagonal,
                         inlay_matrix a, int64_t* info, inlay_future** future);
inlay_status inlay_trtrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_op op,
                         inlay_diagonal diagonal, inlay_matrix a, inlay_matrix b, int64_t* info,
                         inlay_future** future);

/* `tau` has min(rows, cols) entries of A's type, in host memory. */
inlay_status inlay_geqrf(inlay_runtime* runtime, inlay_matrix a, void* tau, inlay_future** future);
/* These two use the first `count` reflectors. They are LAPACK's unmqr and ungqr too. */
inlay_status inlay_ormqr(inlay_runtime* runtime, inlay_side side, inlay_op op,
                         inlay_matrix reflectors, const void* tau, int64_t count, inlay_matrix c,
                         inlay_future** future);
inlay_status inlay_orgqr(inlay_runtime* runtime, inlay_matrix a, const void* tau, int64_t count,
                         inlay_future** future);
/* B has max(rows, cols) rows. */
inlay_status inlay_gels(inlay_runtime* runtime, inlay_op op, inlay_matrix a, inlay_matrix b,
                        int64_t* info, inlay_future** future);

typedef enum inlay_job { INLAY_VALUES, INLAY_VECTORS } inlay_job;
/* A x = lambda B x, A B x = lambda x, or B A x = lambda x. */
typedef enum inlay_pencil { INLAY_AX_BX, INLAY_ABX, INLAY_BAX } inlay_pencil;
typedef enum inlay_spectrum_kind { INLAY_ALL, INLAY_INDICES, INLAY_INTERVAL } inlay_spectrum_kind;
/* The eigenvalues that are wanted. A null pointer to it stands for all. */
typedef struct inlay_spectrum {
    inlay_spectrum_kind kind;
    int64_t begin, end;  /* In ascending order from 0, and without `end`. */
    double above, up_to; /* The interval is open below. */
} inlay_spectrum;
typedef struct inlay_eigen_result {
    int64_t info;
    int64_t found;
} inlay_eigen_result;

/* `values` has a float or a double for each of A's rows. */
inlay_status inlay_heev(inlay_runtime* runtime, inlay_job job, inlay_triangle triangle,
                        inlay_matrix a, void* values, const inlay_spectrum* spectrum,
                        inlay_eigen_result* result, inlay_future** future);
inlay_status inlay_heevx(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         void* values, inlay_matrix z, const inlay_spectrum* spectrum,
                         inlay_eigen_result* result, inlay_future** future);
inlay_status inlay_hegv(inlay_runtime* runtime, inlay_pencil pencil, inlay_job job,
                        inlay_triangle triangle, inlay_matrix a, inlay_matrix b, void* values,
                        const inlay_spectrum* spectrum, inlay_eigen_result* result,
                        inlay_future** future);
inlay_status inlay_hegvx(inlay_runtime* runtime, inlay_pencil pencil, inlay_triangle triangle,
                         inlay_matrix a, inlay_matrix b, void* values, inlay_matrix z,
                         const inlay_spectrum* spectrum, inlay_eigen_result* result,
                         inlay_future** future);
inlay_status inlay_hegst(inlay_runtime* runtime, inlay_pencil pencil, inlay_triangle triangle,
                         inlay_matrix a, inlay_matrix factor, inlay_future** future);

/* `kind` is the 1-norm or the infinity norm, and `norm` is A's before it was factored. */
inlay_status inlay_gecon(inlay_runtime* runtime, inlay_norm_kind kind, inlay_matrix factors,
                         double norm, double* rcond, inlay_future** future);
inlay_status inlay_pocon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         double norm, double* rcond, inlay_future** future);
inlay_status inlay_trcon(inlay_runtime* runtime, inlay_norm_kind kind, inlay_triangle triangle,
                         inlay_diagonal diagonal, inlay_matrix a, double* rcond,
                         inlay_future** future);

/* `values` has min(rows, cols) floats or doubles. An output that has no entries is not formed. */
inlay_status inlay_svd(inlay_runtime* runtime, inlay_matrix a, void* values, inlay_matrix u,
                       inlay_matrix vh, inlay_future** future);
inlay_status inlay_polar(inlay_runtime* runtime, inlay_side side, inlay_matrix a, inlay_matrix u,
                         inlay_matrix p, inlay_future** future);
/* B has max(rows, cols) rows. A negative `rcond` asks for the default. */
inlay_status inlay_gelsd(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, void* values,
                         double rcond, int64_t* rank, inlay_future** future);

/* `pivots` has an entry for each row. A singular matrix is no error: `info` is then LAPACK's. */
inlay_status inlay_sytrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* pivots, int64_t* info, inlay_future** future);
inlay_status inlay_hetrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* pivots, int64_t* info, inlay_future** future);
inlay_status inlay_sytrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future);
inlay_status inlay_hetrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future);
/* In these two, `pivots` may be NULL. */
inlay_status inlay_sysv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* pivots, int64_t* info, inlay_future** future);
inlay_status inlay_hesv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* pivots, int64_t* info, inlay_future** future);
inlay_status inlay_sycon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, double norm, double* rcond, inlay_future** future);
inlay_status inlay_hecon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, double norm, double* rcond, inlay_future** future);

typedef struct inlay_mixed_result {
    int64_t info;
    int iterations;
    int fell_back;
} inlay_mixed_result;

/* These two take doubles, real or complex, and always wait. */
inlay_status inlay_gesv_mixed(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                              inlay_precision updates, inlay_mixed_result* result);
inlay_status inlay_posv_mixed(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                              inlay_matrix b, inlay_precision updates, inlay_mixed_result* result);
/* The same with the usual last argument. */
inlay_status inlay_gesv_mixed_async(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                                    inlay_precision updates, inlay_mixed_result* result,
                                    inlay_future** future);
inlay_status inlay_posv_mixed_async(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    inlay_matrix b, inlay_precision updates,
                                    inlay_mixed_result* result, inlay_future** future);

inlay_status inlay_copy(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                        inlay_future** future);
inlay_status inlay_expand(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                          inlay_future** future);
/* On the other ranks, only the type of `local` is read. */
inlay_status inlay_scatter(inlay_runtime* runtime, inlay_matrix local, int root,
                           inlay_matrix distributed, inlay_future** future);
inlay_status inlay_gather(inlay_runtime* runtime, inlay_matrix distributed, int root,
                          inlay_matrix local, inlay_future** future);
inlay_status inlay_norm(inlay_runtime* runtime, inlay_norm_kind kind, inlay_matrix a, double* norm,
                        inlay_future** future);

/* Several threads call `entry` at once. For a real type its imaginary part is ignored. */
inlay_status inlay_fill(inlay_runtime* runtime, inlay_matrix a,
                        inlay_scalar (*entry)(int64_t row, int64_t col, void* context),
                        void* context, inlay_future** future);
inlay_status inlay_fill_uniform(inlay_runtime* runtime, inlay_matrix a, uint64_t seed, double low,
                                double high, inlay_future** future);
inlay_status inlay_fill_normal(inlay_runtime* runtime, inlay_matrix a, uint64_t seed, double mean,
                               double deviation, inlay_future** future);
/* B = the part of A, of B's shape, that starts at this row and column. */
inlay_status inlay_slice(inlay_runtime* runtime, inlay_csr a, int64_t first_row, int64_t first_col,
                         inlay_matrix b, inlay_future** future);

/* ---- Factors that stay where the work left them, so that each solve moves only B ---- */

/* Its functions are collective if A is distributed. A null one makes a local call, unless B is. */
typedef struct inlay_factorization inlay_factorization;

/* Factors A in place. Its memory must stay as it is until the factorization is freed. */
inlay_status inlay_factor(inlay_runtime* runtime, inlay_matrix a, int64_t* info,
                          inlay_factorization** factorization);
inlay_status inlay_factor_cholesky(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                   int64_t* info, inlay_factorization** factorization);
/* These two take a matrix that need not be definite. For a real one they are the same. */
inlay_status inlay_factor_hermitian(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    int64_t* info, inlay_factorization** factorization);
inlay_status inlay_factor_symmetric(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    int64_t* info, inlay_factorization** factorization);
inlay_status inlay_solve(const inlay_factorization* factorization, inlay_op op, inlay_matrix b,
                         inlay_future** future);
/* An estimate of the reciprocal of A's condition number, in the 1-norm. */
inlay_status inlay_rcond(const inlay_factorization* factorization, double* rcond);
/* A's determinant is `sign` times exp(`logarithm`). */
inlay_status inlay_log_det(const inlay_factorization* factorization, inlay_scalar* sign,
                           double* logarithm);
/* How many eigenvalues have each sign. Only a real or Hermitian matrix from those two has that. */
inlay_status inlay_inertia(const inlay_factorization* factorization, int64_t* positive,
                           int64_t* negative, int64_t* zero);
/* Wait for its solves first. NULL is ignored. */
void inlay_free_factorization(inlay_factorization* factorization);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(readability-identifier-naming,modernize-*) */

#endif
