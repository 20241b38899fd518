#ifndef INLAY_INLAY_H
#define INLAY_INLAY_H
/* Inlay's C99 interface. A routine has the parameters of its namesake in inlay/routines.hpp or
 * inlay/blas_and_lapack.hpp, and docs/reference/rules.md has the rules that all share.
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

/* ---- Errors ---- */

/** What most functions return. After any but INLAY_OK, inlay_last_error() names the cause. */
typedef enum inlay_status {
    INLAY_OK = 0,           /**< Done. A singular matrix is reported by `info`. */
    INLAY_INVALID_ARGUMENT, /**< Nothing was written. */
    INLAY_OUT_OF_MEMORY,    /**< Nothing was written. */
    INLAY_DEVICE_ERROR,     /**< A GPU is missing, or one of its libraries reported an error. */
    INLAY_TASK_ERROR,       /**< A task failed, and the outputs are undefined. */
    INLAY_IO_ERROR          /**< A file or directory could not be written. */
} inlay_status;

/** The version of the library that is loaded, such as "0.2.0". */
const char* inlay_version(void);

/** Why this thread's latest failed call failed. The text lasts until its next failure. */
const char* inlay_last_error(void);

/* ---- The runtime ---- */

/** For an option that Inlay is to choose. */
enum { INLAY_AUTO = -1 };

/** What a runtime starts with. Begin with inlay_default_options(). */
typedef struct inlay_options {
    int cpus;              /**< CPU workers. By default, the caller's cores. */
    int gpus;              /**< By default, all. Fewer that work is an error. */
    int64_t gpu_memory;    /**< Most bytes of data on each GPU. */
    int64_t tile_width;    /**< By default, the fastest. */
    const char* scheduler; /**< NULL for Inlay's own. */
    int has_communicator;  /**< 0 by default. */
    int communicator;      /**< MPI_Comm_c2f(comm). */
    /** Gets warnings, one line each. With NULL they go to stderr. */
    void (*notify)(const char* line, void* context);
    void* notify_context; /**< Given to `notify`. */
} inlay_options;

/** The workers, with their models and caches. Any thread may use them. */
typedef struct inlay_runtime inlay_runtime;
/** A call under way. inlay_wait() ends it. */
typedef struct inlay_future inlay_future;

/** What a runtime has. */
typedef struct inlay_resources {
    int rank;       /**< In the communicator, or 0. */
    int rank_count; /**< The communicator's size, or 1. */
    int cpu_count;  /**< This rank's CPU workers. */
    int gpu_count;  /**< This rank's GPUs. */
} inlay_resources;

/** Where LU factors a block column that lies on several ranks. See inlay::PanelMethod. */
typedef enum inlay_panel_method {
    INLAY_AUTOMATIC_PANEL,
    INLAY_SPREAD_PANEL,
    INLAY_GATHERED_PANEL
} inlay_panel_method;

/** The arithmetic of products. See inlay::Math. */
typedef enum inlay_math { INLAY_EXACT, INLAY_TF32, INLAY_EMULATED } inlay_math;

/** Options in which the workers, the memory and the width are INLAY_AUTO, and the rest is 0. */
inlay_options inlay_default_options(void);
/** Starts the process's one runtime. It fails if an option makes no sense, if another runtime is
 *  running, or if fewer GPUs work than were asked for. With a communicator, it is collective.
 *  @param options NULL for the defaults.
 *  @param runtime Gets the runtime, or NULL after a failure. */
inlay_status inlay_start(const inlay_options* options, inlay_runtime** runtime);
/** Frees the runtime. The workers stop once its futures and factorizations are gone too.
 *  @param runtime NULL is ignored. */
void inlay_stop(inlay_runtime* runtime);
/** Overwrites `resources` with the runtime's. */
inlay_status inlay_get_resources(const inlay_runtime* runtime, inlay_resources* resources);
/** From now on, a call on device or pinned memory starts after what `cuda_stream`, a cudaStream_t,
 *  holds when the call is made. At first it is the default stream. */
inlay_status inlay_set_stream(inlay_runtime* runtime, void* cuda_stream);
/** For the distributed calls that are made from now on. All ranks must choose the same `method`. */
inlay_status inlay_set_panel_method(inlay_runtime* runtime, inlay_panel_method method);
/** Chooses how the routines that are called from now on make their FP64 products.
 *  @param math INLAY_EXACT or INLAY_EMULATED. */
inlay_status inlay_set_math(inlay_runtime* runtime, inlay_math math);
/** Overwrites `flops` with how many of this rank's operations have been emulated. */
inlay_status inlay_get_emulated_flops(const inlay_runtime* runtime, double* flops);
/** Returns the host and GPU memory that is kept for later calls. */
inlay_status inlay_free_caches(inlay_runtime* runtime);
/** Waits for a call, writes its results, and returns its status.
 *  @param future What the call stored. It is freed whatever the status, unless this is called
 *      within a task, which is refused. */
inlay_status inlay_wait(inlay_future* future);

/* ---- Operands ---- */

/** Of a matrix's entries. The two of 16 bits are for inlay_gemm(), copies and fills. */
typedef enum inlay_type {
    INLAY_FLOAT,
    INLAY_DOUBLE,
    INLAY_COMPLEX_FLOAT,
    INLAY_COMPLEX_DOUBLE,
    INLAY_HALF,
    INLAY_BFLOAT16
} inlay_type;
/** Whether a column's entries are next to each other in memory, or a row's. */
typedef enum inlay_layout { INLAY_COLUMN_MAJOR, INLAY_ROW_MAJOR } inlay_layout;
/** Chooses among A, A^T and A^H. */
typedef enum inlay_op { INLAY_NO_OP, INLAY_TRANSPOSE, INLAY_ADJOINT } inlay_op;
/** Where a matrix stands in a product. */
typedef enum inlay_side { INLAY_LEFT, INLAY_RIGHT } inlay_side;
/** One triangle of a square matrix, with the diagonal. */
typedef enum inlay_triangle { INLAY_LOWER, INLAY_UPPER } inlay_triangle;
/** Whether a triangular matrix's diagonal is read, or is taken as ones. */
typedef enum inlay_diagonal { INLAY_NON_UNIT, INLAY_UNIT } inlay_diagonal;
/** Of the products in a factorization whose entries are FP32. */
typedef enum inlay_precision {
    INLAY_FP32_UPDATES,
    INLAY_TF32_UPDATES,
    INLAY_FP16_UPDATES
} inlay_precision;
/** See inlay::Norm. */
typedef enum inlay_norm_kind {
    INLAY_MAX_NORM,
    INLAY_ONE_NORM,
    INLAY_INFINITY_NORM,
    INLAY_FROBENIUS_NORM
} inlay_norm_kind;

/** Alpha and beta, for every type. */
typedef struct inlay_scalar {
    double real; /**< Rounded to the matrices' type. */
    double imag; /**< For a real type, it must be 0. */
} inlay_scalar;

/** ScaLAPACK's distribution, on a grid that holds all of the runtime's ranks. */
typedef struct inlay_block_cyclic {
    int64_t row_block;       /**< The rows of a block. At least 1. */
    int64_t col_block;       /**< The columns of a block. At least 1. */
    int grid_rows;           /**< Times `grid_cols`, it must be the number of ranks. */
    int grid_cols;           /**< The ranks in each process row. */
    inlay_layout rank_order; /**< How the ranks are numbered in the grid. */
    int first_row;           /**< The process row that has the first block. */
    int first_col;           /**< The process column that has it. */
} inlay_block_cyclic;

/** The caller's array. Routines see `op` of it, and their shapes and triangles are of that. */
typedef struct inlay_matrix {
    inlay_type type;     /**< A call's matrices have one type, unless it says otherwise. */
    void* data;          /**< In host memory or a GPU's. */
    int64_t rows;        /**< Before `op`. */
    int64_t cols;        /**< Before `op`. */
    int64_t ld;          /**< At least the array's rows, or if it is row-major its columns. */
    inlay_layout layout; /**< How the array is stored. */
    inlay_op op;         /**< A complex matrix that is written cannot be an adjoint. */
    /** If not NULL, `data` holds this rank's blocks of a matrix of `rows` x `cols` in all. */
    const inlay_block_cyclic* spread;
} inlay_matrix;

/** Matrices with one shape, layout and leading dimension. */
typedef struct inlay_batch {
    inlay_matrix first;          /**< The first item, which is not distributed. */
    int64_t count;               /**< An input's may be 1, and all items then share it. */
    int64_t stride;              /**< The entries from one item's start to the next's. */
    const void* const* pointers; /**< NULL, or the items' addresses, in host memory. */
} inlay_batch;

/** Compressed sparse rows, counted from 0. See inlay::Csr. */
typedef struct inlay_csr {
    inlay_type type;         /**< Of the values. */
    int64_t rows;            /**< Of the whole matrix. */
    int64_t cols;            /**< Of the whole matrix. */
    int64_t entries;         /**< How many are stored. */
    int index_bytes;         /**< 4 or 8. */
    const void* row_starts;  /**< rows + 1 places among the entries, which ascend. */
    const void* col_indices; /**< One for each entry. */
    const void* values;      /**< One for each entry. */
} inlay_csr;

/** A local matrix, stored by columns. It is checked when a routine gets it.
 *  @param type Of its entries.
 *  @param data In host memory or a GPU's. It may be NULL if the matrix has no entries.
 *  @param rows,cols From 0, and below 2^31.
 *  @param ld At least `rows`. */
inlay_matrix inlay_view(inlay_type type, const void* data, int64_t rows, int64_t cols, int64_t ld);
/** The scalar with this `value`, and no imaginary part. */
inlay_scalar inlay_real(double value);

/* ---- Products ---- */

/** C = alpha A B + beta C. */
inlay_status inlay_gemm(inlay_runtime* runtime, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_scalar beta, inlay_matrix c, inlay_math math, inlay_future** future);
/** Y = alpha A B + beta C, where C is 1 x 1, a row, a column, or has Y's shape. */
inlay_status inlay_gemm_broadcast(inlay_runtime* runtime, inlay_scalar alpha, inlay_matrix a,
                                  inlay_matrix b, inlay_scalar beta, inlay_matrix c, inlay_matrix y,
                                  inlay_math math, inlay_future** future);
/** B = alpha inverse(A) B on the left, or alpha B inverse(A) on the right. */
inlay_status inlay_trsm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future);
/** B = alpha A B on the left, or alpha B A on the right, for a triangular A. */
inlay_status inlay_trmm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future);
/** One triangle of C = alpha A A^T + beta C. */
inlay_status inlay_syrk(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                        inlay_matrix a, inlay_scalar beta, inlay_matrix c, inlay_future** future);
/** One triangle of C = alpha A A^H + beta C, where C's diagonal is taken as real. */
inlay_status inlay_herk(inlay_runtime* runtime, inlay_triangle triangle, double alpha,
                        inlay_matrix a, double beta, inlay_matrix c, inlay_future** future);
/** One triangle of C = alpha A B^T + alpha B A^T + beta C. */
inlay_status inlay_syr2k(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                         inlay_matrix a, inlay_matrix b, inlay_scalar beta, inlay_matrix c,
                         inlay_future** future);
/** One triangle of C = alpha A B^H + conj(alpha) B A^H + beta C, with a real diagonal. */
inlay_status inlay_her2k(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                         inlay_matrix a, inlay_matrix b, double beta, inlay_matrix c,
                         inlay_future** future);
/** C = alpha A B + beta C, or alpha B A + beta C, from one triangle of a symmetric A. */
inlay_status inlay_symm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_scalar alpha, inlay_matrix a, inlay_matrix b, inlay_scalar beta,
                        inlay_matrix c, inlay_future** future);
/** As inlay_symm(), for a Hermitian A whose diagonal is taken as real. */
inlay_status inlay_hemm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_scalar alpha, inlay_matrix a, inlay_matrix b, inlay_scalar beta,
                        inlay_matrix c, inlay_future** future);

/* ---- LU ---- */

/** P A = L U, with partial pivoting. `pivots` has min(rows, cols) entries. */
inlay_status inlay_getrf(inlay_runtime* runtime, inlay_matrix a, int64_t* pivots, int64_t* info,
                         inlay_future** future);
/** B = inverse(op(A)) B, from LU's factors. */
inlay_status inlay_getrs(inlay_runtime* runtime, inlay_op op, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future);
/** B = inverse(A) B, by LU with partial pivoting and with `pivots` that may be NULL. */
inlay_status inlay_gesv(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, int64_t* pivots,
                        int64_t* info, inlay_future** future);
/** Swaps row first + t, counted from 0, with row pivots[t], counted from 1, for each t in turn.
 *  @param count How many pivots there are. */
inlay_status inlay_laswp(inlay_runtime* runtime, inlay_matrix a, const int64_t* pivots,
                         int64_t count, int64_t first, int backwards, inlay_future** future);

/* ---- Cholesky ---- */

/** A = L L^H in the lower triangle, or U^H U in the upper one. */
inlay_status inlay_potrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* info, inlay_future** future);
/** B = inverse(A) B, from Cholesky's factor. */
inlay_status inlay_potrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         inlay_matrix b, inlay_future** future);
/** B = inverse(A) B, for a positive definite A. */
inlay_status inlay_posv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* info, inlay_future** future);

/* ---- Inverses and triangular systems ---- */

/** The inverse of A, from LU's factors. */
inlay_status inlay_getri(inlay_runtime* runtime, inlay_matrix factors, const int64_t* pivots,
                         int64_t* info, inlay_future** future);
/** One triangle of the inverse of A, from Cholesky's factor. */
inlay_status inlay_potri(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         int64_t* info, inlay_future** future);
/** The inverse of a triangular matrix. */
inlay_status inlay_trtri(inlay_runtime* runtime, inlay_triangle triangle, inlay_diagonal diagonal,
                         inlay_matrix a, int64_t* info, inlay_future** future);
/** B = inverse(op(A)) B, for a triangular A. */
inlay_status inlay_trtrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_op op,
                         inlay_diagonal diagonal, inlay_matrix a, inlay_matrix b, int64_t* info,
                         inlay_future** future);

/* ---- QR and least squares ---- */

/** A = Q R. `tau` has min(rows, cols) entries of A's type. */
inlay_status inlay_geqrf(inlay_runtime* runtime, inlay_matrix a, void* tau, inlay_future** future);
/** C = op(Q) C on the left, or C op(Q) on the right.
 *  @param count How many entries `tau` has. It is at most the shorter side of `reflectors`. */
inlay_status inlay_ormqr(inlay_runtime* runtime, inlay_side side, inlay_op op,
                         inlay_matrix reflectors, const void* tau, int64_t count, inlay_matrix c,
                         inlay_future** future);
/** The first columns of Q, from its reflectors.
 *  @param count How many entries `tau` has. It is at most A's columns. */
inlay_status inlay_orgqr(inlay_runtime* runtime, inlay_matrix a, const void* tau, int64_t count,
                         inlay_future** future);
/** Solves op(A) X = B by least squares if op(A) is tall, and otherwise for the shortest X. */
inlay_status inlay_gels(inlay_runtime* runtime, inlay_op op, inlay_matrix a, inlay_matrix b,
                        int64_t* info, inlay_future** future);

/* ---- Eigenvalues ---- */

/** Whether an eigensolver also finds the eigenvectors. */
typedef enum inlay_job { INLAY_VALUES, INLAY_VECTORS } inlay_job;
/** A x = lambda B x, A B x = lambda x, or B A x = lambda x. */
typedef enum inlay_pencil { INLAY_AX_BX, INLAY_ABX, INLAY_BAX } inlay_pencil;
/** How the wanted eigenvalues are chosen. */
typedef enum inlay_spectrum_kind { INLAY_ALL, INLAY_INDICES, INLAY_INTERVAL } inlay_spectrum_kind;
/** The eigenvalues that are wanted. A null pointer to it stands for all. */
typedef struct inlay_spectrum {
    inlay_spectrum_kind kind; /**< Which of the members below are used. */
    int64_t begin;            /**< The first index, in ascending order from 0. */
    int64_t end;              /**< One past the last. */
    double above;             /**< The interval's lower end, which it leaves out. */
    double up_to;             /**< Its upper end, which it includes. */
} inlay_spectrum;
/** The result of an eigensolver. */
typedef struct inlay_eigen_result {
    int64_t info;  /**< 0 if all went well. Each solver says what else it may be. */
    int64_t found; /**< How many eigenvalues. */
} inlay_eigen_result;

/** The eigenvalues of a symmetric or Hermitian A, and perhaps its eigenvectors. `values` has a
 *  float or a double for each of A's rows. */
inlay_status inlay_heev(inlay_runtime* runtime, inlay_job job, inlay_triangle triangle,
                        inlay_matrix a, void* values, const inlay_spectrum* spectrum,
                        inlay_eigen_result* result, inlay_future** future);
/** As inlay_heev(), with the vectors in Z, and with A only read. */
inlay_status inlay_heevx(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         void* values, inlay_matrix z, const inlay_spectrum* spectrum,
                         inlay_eigen_result* result, inlay_future** future);
/** The eigenvalues of a pencil whose B is positive definite, and perhaps its eigenvectors Z. */
inlay_status inlay_hegv(inlay_runtime* runtime, inlay_pencil pencil, inlay_job job,
                        inlay_triangle triangle, inlay_matrix a, inlay_matrix b, void* values,
                        const inlay_spectrum* spectrum, inlay_eigen_result* result,
                        inlay_future** future);
/** As inlay_hegv(), with the vectors in Z. */
inlay_status inlay_hegvx(inlay_runtime* runtime, inlay_pencil pencil, inlay_triangle triangle,
                         inlay_matrix a, inlay_matrix b, void* values, inlay_matrix z,
                         const inlay_spectrum* spectrum, inlay_eigen_result* result,
                         inlay_future** future);
/** Turns a pencil into one matrix that has its eigenvalues. */
inlay_status inlay_hegst(inlay_runtime* runtime, inlay_pencil pencil, inlay_triangle triangle,
                         inlay_matrix a, inlay_matrix factor, inlay_future** future);

/* ---- Condition numbers ---- */

/** Estimates the reciprocal of A's condition number, from LU's factors. */
inlay_status inlay_gecon(inlay_runtime* runtime, inlay_norm_kind kind, inlay_matrix factors,
                         double norm, double* rcond, inlay_future** future);
/** Estimates the reciprocal of A's condition number in the 1-norm, from Cholesky's factor. */
inlay_status inlay_pocon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         double norm, double* rcond, inlay_future** future);
/** Estimates the reciprocal of a triangular A's condition number. */
inlay_status inlay_trcon(inlay_runtime* runtime, inlay_norm_kind kind, inlay_triangle triangle,
                         inlay_diagonal diagonal, inlay_matrix a, double* rcond,
                         inlay_future** future);

/* ---- Singular values ---- */

/** A = U diag(values) Vh. `values` has min(rows, cols) floats or doubles. */
inlay_status inlay_svd(inlay_runtime* runtime, inlay_matrix a, void* values, inlay_matrix u,
                       inlay_matrix vh, inlay_future** future);
/** A = U P for a P on the right, or A = P U. */
inlay_status inlay_polar(inlay_runtime* runtime, inlay_side side, inlay_matrix a, inlay_matrix u,
                         inlay_matrix p, inlay_future** future);
/** The shortest X that makes A X - B least. */
inlay_status inlay_gelsd(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, void* values,
                         double rcond, int64_t* rank, inlay_future** future);

/* ---- Symmetric indefinite systems ---- */

/** A = L D L^T in the lower triangle, or U D U^T in the upper one, for a symmetric A. */
inlay_status inlay_sytrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* pivots, int64_t* info, inlay_future** future);
/** As inlay_sytrf(), for a Hermitian A = L D L^H whose diagonal is taken as real. */
inlay_status inlay_hetrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* pivots, int64_t* info, inlay_future** future);
/** B = inverse(A) B, from the factors of inlay_sytrf(). */
inlay_status inlay_sytrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future);
/** B = inverse(A) B, from the factors of inlay_hetrf(). */
inlay_status inlay_hetrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future);
/** B = inverse(A) B, for a symmetric A and with `pivots` that may be NULL. */
inlay_status inlay_sysv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* pivots, int64_t* info, inlay_future** future);
/** B = inverse(A) B, for a Hermitian A and with `pivots` that may be NULL. */
inlay_status inlay_hesv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* pivots, int64_t* info, inlay_future** future);
/** Estimates the reciprocal of A's condition number in the 1-norm, after inlay_sytrf(). */
inlay_status inlay_sycon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, double norm, double* rcond, inlay_future** future);
/** As inlay_sycon(), after inlay_hetrf(). */
inlay_status inlay_hecon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, double norm, double* rcond, inlay_future** future);

/* ---- Batches ---- */

/** Which items of a batch failed. A function that takes one also takes `info`, which gets an entry
 *  for each item, in host memory or a GPU's. Either may be NULL, but not both. */
typedef struct inlay_batch_result {
    int64_t failed; /**< How many have an info other than 0. */
    int64_t first;  /**< The first of those, counted from 0, or -1. */
    int64_t info;   /**< That item's info. */
} inlay_batch_result;

/** C = alpha A B + beta C, for each item of C.
 *  @param a,b Their items are m x k and k x n. Each has C's count, or 1. An adjoint must be of a
 *      matrix with C's layout. */
inlay_status inlay_gemm_batched(inlay_runtime* runtime, inlay_scalar alpha, inlay_batch a,
                                inlay_batch b, inlay_scalar beta, inlay_batch c, inlay_math math,
                                inlay_future** future);
/** inlay_trsm() for each item of B. */
inlay_status inlay_trsm_batched(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                                inlay_diagonal diagonal, inlay_scalar alpha, inlay_batch a,
                                inlay_batch b, inlay_future** future);
/** inlay_getrf() for each item. Here and below, a list has the items' parts one after another, and
 *  may be in host memory or a GPU's. */
inlay_status inlay_getrf_batched(inlay_runtime* runtime, inlay_batch a, int64_t* pivots,
                                 int64_t* info, inlay_batch_result* result, inlay_future** future);
/** inlay_getrs() for each item of B. Items that share their factors share their pivots. */
inlay_status inlay_getrs_batched(inlay_runtime* runtime, inlay_op op, inlay_batch factors,
                                 const int64_t* pivots, inlay_batch b, inlay_future** future);
/** inlay_gesv() for each item. `pivots` may be NULL. */
inlay_status inlay_gesv_batched(inlay_runtime* runtime, inlay_batch a, inlay_batch b,
                                int64_t* pivots, int64_t* info, inlay_batch_result* result,
                                inlay_future** future);
/** inlay_getri() for each item. */
inlay_status inlay_getri_batched(inlay_runtime* runtime, inlay_batch factors, const int64_t* pivots,
                                 int64_t* info, inlay_batch_result* result, inlay_future** future);
/** inlay_potrf() for each item. */
inlay_status inlay_potrf_batched(inlay_runtime* runtime, inlay_triangle triangle, inlay_batch a,
                                 int64_t* info, inlay_batch_result* result, inlay_future** future);
/** inlay_potrs() for each item of B. */
inlay_status inlay_potrs_batched(inlay_runtime* runtime, inlay_triangle triangle,
                                 inlay_batch factor, inlay_batch b, inlay_future** future);
/** inlay_posv() for each item. */
inlay_status inlay_posv_batched(inlay_runtime* runtime, inlay_triangle triangle, inlay_batch a,
                                inlay_batch b, int64_t* info, inlay_batch_result* result,
                                inlay_future** future);
/** inlay_geqrf() for each item. */
inlay_status inlay_geqrf_batched(inlay_runtime* runtime, inlay_batch a, void* tau,
                                 inlay_future** future);
/** inlay_ormqr() for each item of C. Each item has `count` reflectors. */
inlay_status inlay_ormqr_batched(inlay_runtime* runtime, inlay_side side, inlay_op op,
                                 inlay_batch reflectors, const void* tau, int64_t count,
                                 inlay_batch c, inlay_future** future);
/** inlay_orgqr() for each item, which has `count` reflectors. */
inlay_status inlay_orgqr_batched(inlay_runtime* runtime, inlay_batch a, const void* tau,
                                 int64_t count, inlay_future** future);
/** inlay_gels() for each item. */
inlay_status inlay_gels_batched(inlay_runtime* runtime, inlay_op op, inlay_batch a, inlay_batch b,
                                int64_t* info, inlay_batch_result* result, inlay_future** future);
/** inlay_heev() for each item's whole spectrum. */
inlay_status inlay_heev_batched(inlay_runtime* runtime, inlay_job job, inlay_triangle triangle,
                                inlay_batch a, void* values, int64_t* info,
                                inlay_batch_result* result, inlay_future** future);
/** inlay_svd() for each item. U or Vh is not wanted if its items have no entries. */
inlay_status inlay_svd_batched(inlay_runtime* runtime, inlay_batch a, void* values, inlay_batch u,
                               inlay_batch vh, inlay_future** future);

/* ---- Mixed precision ---- */

/** The result of a solve in mixed precision. */
typedef struct inlay_mixed_result {
    int64_t info;   /**< As in inlay_gesv() or inlay_posv(). */
    int iterations; /**< GMRES's, for the right-hand side that took most. */
    int fell_back;  /**< 1 if the answer is from factors in FP64. */
} inlay_mixed_result;

/** B = inverse(A) B to FP64's backward error, by GMRES on a pivoted LU in low precision. */
inlay_status inlay_gesv_mixed(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                              inlay_precision updates, inlay_mixed_result* result);
/** As inlay_gesv_mixed(), by Cholesky's factor. */
inlay_status inlay_posv_mixed(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                              inlay_matrix b, inlay_precision updates, inlay_mixed_result* result);
/** As inlay_gesv_mixed(), with the usual last argument. */
inlay_status inlay_gesv_mixed_async(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                                    inlay_precision updates, inlay_mixed_result* result,
                                    inlay_future** future);
/** As inlay_posv_mixed(), with the usual last argument. */
inlay_status inlay_posv_mixed_async(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    inlay_matrix b, inlay_precision updates,
                                    inlay_mixed_result* result, inlay_future** future);

/* ---- Copies, norms and fills ---- */

/** B = A, rounded to B's type. */
inlay_status inlay_copy(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                        inlay_future** future);
/** As inlay_copy(), but an A with one row or one column is repeated along that dimension of B. */
inlay_status inlay_expand(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b,
                          inlay_future** future);
/** Spreads one rank's local matrix over a distributed one. */
inlay_status inlay_scatter(inlay_runtime* runtime, inlay_matrix local, int root,
                           inlay_matrix distributed, inlay_future** future);
/** Collects a distributed matrix in one rank's local one. */
inlay_status inlay_gather(inlay_runtime* runtime, inlay_matrix distributed, int root,
                          inlay_matrix local, inlay_future** future);
/** A norm of A. */
inlay_status inlay_norm(inlay_runtime* runtime, inlay_norm_kind kind, inlay_matrix a, double* norm,
                        inlay_future** future);

/** A(i, j) = entry(i, j, context).
 *  @param entry It gets the row and the column in the whole matrix, counted from 0. Several threads
 *      call it at once. It cannot make a call. For a real type, its imaginary part is ignored.
 *  @param context Given to `entry`. */
inlay_status inlay_fill(inlay_runtime* runtime, inlay_matrix a,
                        inlay_scalar (*entry)(int64_t row, int64_t col, void* context),
                        void* context, inlay_future** future);
/** Fills A with uniform random numbers. Each depends on `seed` and its position alone.
 *  @param a Of any shape and type. Overwritten.
 *  @param low,high The ends of the range, which are finite and in this order. */
inlay_status inlay_fill_uniform(inlay_runtime* runtime, inlay_matrix a, uint64_t seed, double low,
                                double high, inlay_future** future);
/** Fills A with normal random numbers. Each depends on `seed` and its position alone.
 *  @param a Of any shape and type. Overwritten.
 *  @param mean,deviation Both are finite, and the standard deviation is not negative. */
inlay_status inlay_fill_normal(inlay_runtime* runtime, inlay_matrix a, uint64_t seed, double mean,
                               double deviation, inlay_future** future);
/** B = a part of a sparse matrix.
 *  @param first_row,first_col Where the part starts, counted from 0. It must lie within A.
 *  @param b It has A's type, and gives the part's shape. Overwritten. */
inlay_status inlay_slice(inlay_runtime* runtime, inlay_csr a, int64_t first_row, int64_t first_col,
                         inlay_matrix b, inlay_future** future);

/* ---- Kept factors ---- */

/** Factors that stay where the work left them, so that each solve moves only B. Its functions are
 *  collective if A is distributed. A null one makes a local call, unless B is distributed. */
typedef struct inlay_factorization inlay_factorization;

/** Factors A as inlay_getrf() does, and keeps the factors.
 *  @param a Square. Overwritten with the factors. Its memory must then stay as it is until the
 *      factorization is freed.
 *  @param info Gets 0, or the first column with a zero pivot.
 *  @param factorization Gets the factors, even of a singular A, or NULL after an error. */
inlay_status inlay_factor(inlay_runtime* runtime, inlay_matrix a, int64_t* info,
                          inlay_factorization** factorization);
/** Factors A as inlay_potrf() does, and keeps the factor.
 *  @param a,factorization As in inlay_factor(), for one triangle of a Hermitian A.
 *  @param info Gets 0, or the order of the first minor that is not positive. Then the factorization
 *      can only be freed. */
inlay_status inlay_factor_cholesky(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                   int64_t* info, inlay_factorization** factorization);
/** Factors A as inlay_hetrf() does, and keeps the factors.
 *  @param a,factorization As in inlay_factor(), for one triangle of A, which need not be definite.
 *  @param info Gets 0, or the place of a 1 x 1 block of D that is zero or NaN. */
inlay_status inlay_factor_hermitian(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    int64_t* info, inlay_factorization** factorization);
/** Factors A as inlay_sytrf() does, and keeps the factors.
 *  @copydetails inlay_factor_hermitian */
inlay_status inlay_factor_symmetric(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                                    int64_t* info, inlay_factorization** factorization);
/** B = inverse(op(A)) B. It is refused if the factorization's `info` was not 0.
 *  @param b It has A's rows and type. Overwritten with the solution. */
inlay_status inlay_solve(const inlay_factorization* factorization, inlay_op op, inlay_matrix b,
                         inlay_future** future);
/** Overwrites `rcond` with an estimate of the reciprocal of A's condition number in the 1-norm,
 *  which is 0 if A is singular. */
inlay_status inlay_rcond(const inlay_factorization* factorization, double* rcond);
/** Overwrites `sign` and `logarithm` so that A's determinant is sign times exp(logarithm). A
 *  singular matrix has 0 and minus infinity. */
inlay_status inlay_log_det(const inlay_factorization* factorization, inlay_scalar* sign,
                           double* logarithm);
/** Overwrites `positive`, `negative` and `zero` with the numbers of A's eigenvalues of each sign.
 *  It is refused unless the factors are those of inlay_factor_hermitian(), or of
 *  inlay_factor_symmetric() for a real A. It is refused if A has a NaN. */
inlay_status inlay_inertia(const inlay_factorization* factorization, int64_t* positive,
                           int64_t* negative, int64_t* zero);
/** Frees the factors. Wait for their solves first.
 *  @param factorization NULL is ignored. */
void inlay_free_factorization(inlay_factorization* factorization);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(readability-identifier-naming,modernize-*) */

#endif
