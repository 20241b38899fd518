// BLAS's and LAPACK's routines, but for gemm. routines.hpp includes this file twice: in `inlay`,
// where Returned<Status> is Status, and in `inlay::async`, where it is Future<Status>.
//
// docs/reference/rules.md says how any of them fails, what a list is, and what the parameters mean
// that are not described here.

// ---- Triangular and symmetric products ----

/// B = alpha inverse(A) B on the left, or alpha B inverse(A) on the right. A zero on A's diagonal
/// is not looked for, and gives infinities or NaNs. trtrs() looks.
/// @param a Square and triangular. Its order is B's rows on the left, and B's columns on the right.
/// @param b Overwritten with the result.
template <Scalar T>
Returned<> trsm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
                Compute<T> alpha, const ConstMatrix<T>& a, const Matrix<T>& b) {
    return Twin::call<"trsm">(runtime, {a, b}, side, triangle, diagonal, alpha);
}

/// One triangle of C = alpha A A^T + beta C.
/// @param a n x k.
/// @param c n x n. The triangle is overwritten.
template <Scalar T>
Returned<> syrk(const Runtime& runtime, Triangle triangle, Compute<T> alpha,
                const ConstMatrix<T>& a, Compute<T> beta, const Matrix<T>& c) {
    return Twin::call<"syrk">(runtime, {a, c}, triangle, alpha, beta);
}

/// One triangle of C = alpha A A^H + beta C, where C's diagonal is taken as real.
/// @copydetails syrk
template <Scalar T>
Returned<> herk(const Runtime& runtime, Triangle triangle, double alpha, const ConstMatrix<T>& a,
                double beta, const Matrix<T>& c) {
    return Twin::call<"herk">(runtime, {a, c}, triangle, alpha, beta);
}

/// B = alpha A B on the left, or alpha B A on the right.
/// @param a Square and triangular. Its order is B's rows on the left, and B's columns on the right.
/// @param b Overwritten with the product.
template <Scalar T>
Returned<> trmm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
                Compute<T> alpha, const ConstMatrix<T>& a, const Matrix<T>& b) {
    return Twin::call<"trmm">(runtime, {a, b}, side, triangle, diagonal, alpha);
}

/// One triangle of C = alpha A B^T + alpha B A^T + beta C.
/// @param a,b Both n x k.
/// @param c n x n. The triangle is overwritten.
template <Scalar T>
Returned<> syr2k(const Runtime& runtime, Triangle triangle, Compute<T> alpha,
                 const ConstMatrix<T>& a, const ConstMatrix<T>& b, Compute<T> beta,
                 const Matrix<T>& c) {
    return Twin::call<"syr2k">(runtime, {a, b, c}, triangle, alpha, beta);
}

/// One triangle of C = alpha A B^H + conj(alpha) B A^H + beta C, with a real diagonal.
/// @copydetails syr2k
template <Scalar T>
Returned<> her2k(const Runtime& runtime, Triangle triangle, Compute<T> alpha,
                 const ConstMatrix<T>& a, const ConstMatrix<T>& b, double beta,
                 const Matrix<T>& c) {
    return Twin::call<"her2k">(runtime, {a, b, c}, triangle, alpha, beta);
}

/// C = alpha A B + beta C on the left, or alpha B A + beta C on the right, for a symmetric A.
/// @param a Square. Its order is B's rows on the left, and B's columns on the right.
/// @param b m x n.
/// @param c m x n. Overwritten.
template <Scalar T>
Returned<> symm(const Runtime& runtime, Side side, Triangle triangle, Compute<T> alpha,
                const ConstMatrix<T>& a, const ConstMatrix<T>& b, Compute<T> beta,
                const Matrix<T>& c) {
    return Twin::call<"symm">(runtime, {a, b, c}, side, triangle, alpha, beta);
}

/// As symm(), for a Hermitian A whose diagonal is taken as real.
/// @copydetails symm
template <Scalar T>
Returned<> hemm(const Runtime& runtime, Side side, Triangle triangle, Compute<T> alpha,
                const ConstMatrix<T>& a, const ConstMatrix<T>& b, Compute<T> beta,
                const Matrix<T>& c) {
    return Twin::call<"hemm">(runtime, {a, b, c}, side, triangle, alpha, beta);
}

// ---- LU ----

/// P A = L U, with partial pivoting.
/// @param a Of any shape. Overwritten with U, and with L without its unit diagonal.
/// @param pivots A list for min(rows, cols) entries. Each row in turn was swapped with the one that
///     its entry names, counted from 1.
/// @return `info` is 0, or the first column with a zero pivot. The factors are complete even so.
template <Scalar T>
Returned<LuStatus> getrf(const Runtime& runtime, const Matrix<T>& a, std::span<Index> pivots) {
    return Twin::call<"getrf", LuStatus>(runtime, {a}, pivots);
}

/// B = inverse(op(A)) B, from LU's factors. A zero pivot gives infinities or NaNs.
/// @param factors,pivots What getrf() left of a square A. A pivot that names no row is refused.
/// @param b It has A's rows. Overwritten with the solution.
template <Scalar T>
Returned<> getrs(const Runtime& runtime, Op op, const ConstMatrix<T>& factors,
                 std::span<const Index> pivots, const Matrix<T>& b) {
    return Twin::call<"getrs">(runtime, {factors, b}, op, pivots);
}

/// B = inverse(A) B, by LU with partial pivoting.
/// @param a Square. Overwritten with the factors of getrf().
/// @param b It has A's rows. Overwritten with the solution, unless A is singular.
/// @param pivots A list for getrf()'s pivots, or none.
/// @return `info` is 0, or the first column with a zero pivot.
template <Scalar T>
Returned<LuStatus> gesv(const Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b,
                        std::span<Index> pivots = {}) {
    return Twin::call<"gesv", LuStatus>(runtime, {a, b}, pivots);
}

/// Swaps row first + t, counted from 0, with row pivots[t], counted from 1, for each t in turn.
/// @param a Of any shape. Its rows are swapped in place.
/// @param pivots A list of A's rows.
/// @param first Not negative. A must have a row from here on for each pivot.
/// @param backwards Whether the last swap comes first, which undoes them.
template <Scalar T>
Returned<> laswp(const Runtime& runtime, const Matrix<T>& a, std::span<const Index> pivots,
                 Index first = 0, bool backwards = false) {
    return Twin::call<"laswp">(runtime, {a}, pivots, first, backwards);
}

// ---- Cholesky ----

/// A = L L^H in the lower triangle, or U^H U in the upper one.
/// @param a Square and Hermitian. The triangle is overwritten with the factor.
/// @return `info` is 0, or the order of the first minor that is not positive. Then only the rows
///     and columns before that hold their part of the factor.
template <Scalar T>
Returned<CholeskyStatus> potrf(const Runtime& runtime, Triangle triangle, const Matrix<T>& a) {
    return Twin::call<"potrf", CholeskyStatus>(runtime, {a}, triangle);
}

/// B = inverse(A) B, from Cholesky's factor.
/// @param factor What potrf() left in this triangle.
/// @param b It has A's rows. Overwritten with the solution.
template <Scalar T>
Returned<> potrs(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& factor,
                 const Matrix<T>& b) {
    return Twin::call<"potrs">(runtime, {factor, b}, triangle);
}

/// B = inverse(A) B, for a positive definite A.
/// @param a Square and Hermitian. The triangle is overwritten with the factor of potrf().
/// @param b It has A's rows. Overwritten with the solution, unless `info` is not 0.
/// @return `info` is 0, or the order of the first minor that is not positive.
template <Scalar T>
Returned<CholeskyStatus> posv(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                              const Matrix<T>& b) {
    return Twin::call<"posv", CholeskyStatus>(runtime, {a, b}, triangle);
}

// ---- Inverses and triangular systems ----

/// The inverse of A, from LU's factors.
/// @param factors What getrf() left of a square A. Overwritten with the inverse.
/// @param pivots What getrf() gave. One that names no row is refused.
/// @return `info` is 0, or the place of the diagonal's first zero. Then nothing is written.
template <Scalar T>
Returned<SolveStatus> getri(const Runtime& runtime, const Matrix<T>& factors,
                            std::span<const Index> pivots) {
    return Twin::call<"getri", SolveStatus>(runtime, {factors}, pivots);
}

/// One triangle of the inverse of A, from Cholesky's factor.
/// @param factor What potrf() left in this triangle. Overwritten with that triangle of the inverse.
/// @return `info` is 0, or the place of the diagonal's first zero. Then nothing is written.
template <Scalar T>
Returned<SolveStatus> potri(const Runtime& runtime, Triangle triangle, const Matrix<T>& factor) {
    return Twin::call<"potri", SolveStatus>(runtime, {factor}, triangle);
}

/// The inverse of a triangular matrix.
/// @param a Square. The triangle is overwritten with the inverse.
/// @return `info` is 0, or the place of the diagonal's first zero. Then nothing is written.
template <Scalar T>
Returned<SolveStatus> trtri(const Runtime& runtime, Triangle triangle, Diagonal diagonal,
                            const Matrix<T>& a) {
    return Twin::call<"trtri", SolveStatus>(runtime, {a}, triangle, diagonal);
}

/// B = inverse(op(A)) B, for a triangular A.
/// @param a Square. `triangle` is that of A itself, before `op`.
/// @param b It has A's rows. Overwritten with the solution.
/// @return `info` is 0, or the place of the diagonal's first zero. Then nothing is written.
template <Scalar T>
Returned<SolveStatus> trtrs(const Runtime& runtime, Triangle triangle, Op op, Diagonal diagonal,
                            const ConstMatrix<T>& a, const Matrix<T>& b) {
    return Twin::call<"trtrs", SolveStatus>(runtime, {a, b}, triangle, op, diagonal);
}

// ---- QR and least squares ----

/// A = Q R, where Q is a product of reflectors as in LAPACK.
/// @param a Of any shape and rank. Overwritten with R, and below that with the reflectors.
/// @param tau A list for min(rows, cols) entries of A's type, which gets the reflectors' factors.
template <Scalar T>
Returned<> geqrf(const Runtime& runtime, const Matrix<T>& a, Tau<T> tau) {
    return Twin::call<"geqrf">(runtime, {a}, tau);
}

/// C = op(Q) C on the left, or C op(Q) on the right. For complex types it is LAPACK's unmqr.
/// @param reflectors What geqrf() left. It has C's rows on the left, and C's columns on the right,
///     as its rows.
/// @param tau What geqrf() gave, or the start of it. One reflector is used for each entry.
/// @param c Overwritten with the product.
template <Scalar T>
Returned<> ormqr(const Runtime& runtime, Side side, Op op, const ConstMatrix<T>& reflectors,
                 Tau<const T> tau, const Matrix<T>& c) {
    return Twin::call<"ormqr">(runtime, {reflectors, c}, side, op, tau);
}

/// The first columns of Q, from its reflectors. For complex types it is LAPACK's ungqr.
/// @param a What geqrf() left, with no more columns than rows. Overwritten with Q's columns.
/// @param tau What geqrf() gave, or the start of it. One reflector is used for each entry.
template <Scalar T>
Returned<> orgqr(const Runtime& runtime, const Matrix<T>& a, Tau<const T> tau) {
    return Twin::call<"orgqr">(runtime, {a}, tau);
}

/// Solves op(A) X = B by least squares if op(A) is tall, and otherwise for the shortest X.
/// @param a Of full rank. Overwritten with its QR factors, or if it is wide with its LQ factors.
///     As in LAPACK, they are those of a multiple of A if its entries are near the range's ends.
/// @param b It has max(rows, cols) rows, with the right-hand sides at the top. Overwritten with X
///     at the top. Any rows below X have the residual's norm.
/// @return `info` is 0, or the place of an exact zero on R's diagonal. Then B has no solution.
///     Rounding often hides such a zero, so use gelsd() if the rank is in doubt.
template <Scalar T>
Returned<SolveStatus> gels(const Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b,
                           Op op = Op::none) {
    return Twin::call<"gels", SolveStatus>(runtime, {a, b}, op);
}

// ---- Eigenvalues ----

/// The eigenvalues of a symmetric or Hermitian A, and perhaps its orthonormal eigenvectors. If A
/// has a NaN or an infinity, they are all NaN.
/// @param a Square. The vectors overwrite its first columns, in both triangles. If the job is the
///     values alone, it keeps its entries.
/// @return `found` is the number of eigenvalues, and `info` is 0.
template <Scalar T>
Returned<EigenStatus> heev(const Runtime& runtime, Job job, Triangle triangle, const Matrix<T>& a,
                           Eigenvalues<T> values, Spectrum spectrum = {}) {
    return Twin::call<"heev", EigenStatus>(runtime, {a}, job, triangle, values, spectrum);
}

/// As heev(), with the vectors in Z, and with A only read.
/// @param a Square.
/// @param z It has A's rows, and a column for each wanted eigenvalue. Its first columns are
///     overwritten with the vectors. With no columns, it asks for the values alone.
/// @return `found` is the number of eigenvalues. `info` counts those of an interval that got no
///     vector, as Z had too few columns.
template <Scalar T>
Returned<EigenStatus> heevx(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& a,
                            Eigenvalues<T> values, const Matrix<T>& z, Spectrum spectrum = {}) {
    return Twin::call<"heevx", EigenStatus>(runtime, {a, z}, triangle, values, spectrum);
}

/// The eigenvalues of a pencil whose B is positive definite, and perhaps its eigenvectors Z. Z^H B
/// Z is the identity. For B A x = lambda x, Z^H inverse(B) Z is.
/// @param a Square. Its triangle is lost, and the vectors overwrite its first columns.
/// @param b Of A's shape. Its triangle is overwritten with the factor of potrf().
/// @return `found` is the number of eigenvalues. `info` is 0, or A's order plus that of B's first
///     minor that is not positive. Then A keeps its entries.
template <Scalar T>
Returned<EigenStatus> hegv(const Runtime& runtime, Pencil pencil, Job job, Triangle triangle,
                           const Matrix<T>& a, const Matrix<T>& b, Eigenvalues<T> values,
                           Spectrum spectrum = {}) {
    return Twin::call<"hegv", EigenStatus>(runtime, {a, b}, pencil, job, triangle, values,
                                           spectrum);
}

/// As hegv(), with the vectors in Z.
/// @param a Square. Its triangle is lost.
/// @param b Of A's shape. Its triangle is overwritten with the factor of potrf().
/// @param z As in heevx().
/// @return `found` is the number of eigenvalues. Up to A's order, `info` is as in heevx(). Beyond
///     it, `info` is as in hegv().
template <Scalar T>
Returned<EigenStatus> hegvx(const Runtime& runtime, Pencil pencil, Triangle triangle,
                            const Matrix<T>& a, const Matrix<T>& b, Eigenvalues<T> values,
                            const Matrix<T>& z, Spectrum spectrum = {}) {
    return Twin::call<"hegvx", EigenStatus>(runtime, {a, b, z}, pencil, triangle, values, spectrum);
}

/// Turns a pencil into one matrix that has its eigenvalues. For B = L L^H, that is inverse(L) A
/// inverse(L^H) for A x = lambda B x, and otherwise L^H A L.
/// @param a Square. Its triangle is overwritten with that matrix's.
/// @param factor What potrf() left of B in the same triangle. It has A's shape.
template <Scalar T>
Returned<> hegst(const Runtime& runtime, Pencil pencil, Triangle triangle, const Matrix<T>& a,
                 const ConstMatrix<T>& factor) {
    return Twin::call<"hegst">(runtime, {a, factor}, pencil, triangle);
}

// ---- Singular values ----

/// A = U diag(values) Vh. If A has a NaN or an infinity, all the outputs are NaN.
/// @param a m x n, of any rank.
/// @param values A list for min(m, n) real numbers, which gets the singular values. They descend.
/// @param u It has m rows and up to m columns, or no entries. Each column is overwritten with a
///     left vector.
/// @param vh It has n columns and up to n rows, or no entries. Each row is overwritten with a right
///     vector's adjoint.
template <Scalar T>
Returned<> svd(const Runtime& runtime, const ConstMatrix<T>& a, SingularValues<T> values,
               const Matrix<T>& u, const Matrix<T>& vh) {
    return Twin::call<"svd">(runtime, {a, u, vh}, values);
}

/// The singular values alone. If A has a NaN or an infinity, they are NaN.
/// @param a Of any shape and rank.
/// @param values A list for min(rows, cols) real numbers, which gets them. They descend.
template <Scalar T>
Returned<> svdvals(const Runtime& runtime, const ConstMatrix<T>& a, SingularValues<T> values) {
    return Twin::call<"svd">(runtime, {a, detail::no_output(a), detail::no_output(a)}, values);
}

/// A = U P for a P on the right, or A = P U. If A has a NaN or an infinity, U and P are NaN.
/// @param side Where P stands.
/// @param a m x n, of any rank.
/// @param u m x n. Overwritten with orthonormal columns or rows.
/// @param p n x n on the right, and m x m on the left. Both triangles are overwritten with a
///     positive semidefinite matrix. With no entries, it asks for U alone.
template <Scalar T>
Returned<> polar(const Runtime& runtime, Side side, const ConstMatrix<T>& a, const Matrix<T>& u,
                 const Matrix<T>& p) {
    return Twin::call<"polar">(runtime, {a, u, p}, side);
}

/// The shortest X that makes A X - B least. If A has a NaN or an infinity, B and the values are
/// NaN, and the rank is 0.
/// @param a Of any shape and rank.
/// @param b It has max(rows, cols) rows, with the right-hand sides at the top. Overwritten with X
///     at the top.
/// @param values A list for min(rows, cols) real numbers, which gets A's singular values.
/// @param rcond A value up to this times the largest counts as zero. A negative one means epsilon,
///     and also drops what rounding has left of zeros. NaN is refused.
/// @return `rank` counts the values that were not taken for zero.
template <Scalar T>
Returned<RankStatus> gelsd(const Runtime& runtime, const ConstMatrix<T>& a, const Matrix<T>& b,
                           SingularValues<T> values, double rcond = -1) {
    return Twin::call<"gelsd", RankStatus>(runtime, {a, b, detail::no_output(a)}, values, rcond);
}

// ---- Condition numbers ----

/// Estimates the reciprocal of A's condition number, from LU's factors.
/// @param kind The 1-norm or the infinity norm. Any other is refused.
/// @param factors What getrf() left of a square A.
/// @param norm That norm of A before it was factored. A negative one is refused.
/// @return `rcond` is the estimate, which is 0 if A is singular.
template <Scalar T>
Returned<ConditionStatus> gecon(const Runtime& runtime, Norm kind, const ConstMatrix<T>& factors,
                                double norm) {
    return Twin::call<"gecon", ConditionStatus>(runtime, {factors}, kind, norm);
}

/// Estimates the reciprocal of A's condition number in the 1-norm, from Cholesky's factor.
/// @param factor What potrf() left in this triangle.
/// @param norm A's 1-norm before it was factored. A negative one is refused.
/// @return `rcond` is the estimate, which is 0 if A is singular.
template <Scalar T>
Returned<ConditionStatus> pocon(const Runtime& runtime, Triangle triangle,
                                const ConstMatrix<T>& factor, double norm) {
    return Twin::call<"pocon", ConditionStatus>(runtime, {factor}, triangle, norm);
}

/// Estimates the reciprocal of a triangular A's condition number.
/// @param kind The 1-norm or the infinity norm. Any other is refused.
/// @param a Square.
/// @return `rcond` is the estimate, which is 0 if A is singular or has a NaN.
template <Scalar T>
Returned<ConditionStatus> trcon(const Runtime& runtime, Norm kind, Triangle triangle,
                                Diagonal diagonal, const ConstMatrix<T>& a) {
    return Twin::call<"trcon", ConditionStatus>(runtime, {a}, kind, triangle, diagonal);
}

// ---- Symmetric indefinite systems ----

/// A = L D L^T in the lower triangle, or U D U^T in the upper one, for a symmetric A.
/// @param a Square. The triangle is overwritten with LAPACK's factors, by Bunch and Kaufman's
///     pivoting.
/// @param pivots A list with an entry for each row, which gets LAPACK's pivots. A 2 x 2 block of D
///     has two negative ones.
/// @return `info` is 0, or the place of a 1 x 1 block of D that is zero or NaN. The factors are
///     complete even so.
template <Scalar T>
Returned<SolveStatus> sytrf(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                            std::span<Index> pivots) {
    return Twin::call<"sytrf", SolveStatus>(runtime, {a}, triangle, pivots);
}

/// As sytrf(), for a Hermitian A = L D L^H whose diagonal is taken as real.
/// @copydetails sytrf
template <Scalar T>
Returned<SolveStatus> hetrf(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                            std::span<Index> pivots) {
    return Twin::call<"hetrf", SolveStatus>(runtime, {a}, triangle, pivots);
}

/// B = inverse(A) B, from the factors of sytrf().
/// @param factors,pivots What the factorization left in this triangle, with an `info` of 0. Pivots
///     that no factorization can give are refused.
/// @param b It has A's rows. Overwritten with the solution.
template <Scalar T>
Returned<> sytrs(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& factors,
                 std::span<const Index> pivots, const Matrix<T>& b) {
    return Twin::call<"sytrs">(runtime, {factors, b}, triangle, pivots);
}

/// B = inverse(A) B, from the factors of hetrf().
/// @copydetails sytrs
template <Scalar T>
Returned<> hetrs(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& factors,
                 std::span<const Index> pivots, const Matrix<T>& b) {
    return Twin::call<"hetrs">(runtime, {factors, b}, triangle, pivots);
}

/// B = inverse(A) B, for a symmetric A that need not be definite.
/// @param a Square. The triangle is overwritten with its factors, as in sytrf().
/// @param b It has A's rows. Overwritten with the solution, unless A is singular.
/// @param pivots A list with an entry for each row, which gets the pivots, or none.
/// @return `info` is 0, or the place of a 1 x 1 block of D that is zero or NaN.
template <Scalar T>
Returned<SolveStatus> sysv(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                           const Matrix<T>& b, std::span<Index> pivots = {}) {
    return Twin::call<"sysv", SolveStatus>(runtime, {a, b}, triangle, pivots);
}

/// B = inverse(A) B, for a Hermitian A that need not be definite.
/// @copydetails sysv
template <Scalar T>
Returned<SolveStatus> hesv(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                           const Matrix<T>& b, std::span<Index> pivots = {}) {
    return Twin::call<"hesv", SolveStatus>(runtime, {a, b}, triangle, pivots);
}

/// Estimates the reciprocal of A's condition number in the 1-norm, from the factors of sytrf().
/// @param factors,pivots What the factorization left in this triangle. Pivots that no factorization
///     can give are refused.
/// @param norm A's 1-norm before it was factored. A negative one is refused.
/// @return `rcond` is the estimate, which is 0 if A is singular.
template <Scalar T>
Returned<ConditionStatus> sycon(const Runtime& runtime, Triangle triangle,
                                const ConstMatrix<T>& factors, std::span<const Index> pivots,
                                double norm) {
    return Twin::call<"sycon", ConditionStatus>(runtime, {factors}, triangle, pivots, norm);
}

/// As sycon(), from the factors of hetrf().
/// @copydetails sycon
template <Scalar T>
Returned<ConditionStatus> hecon(const Runtime& runtime, Triangle triangle,
                                const ConstMatrix<T>& factors, std::span<const Index> pivots,
                                double norm) {
    return Twin::call<"hecon", ConditionStatus>(runtime, {factors}, triangle, pivots, norm);
}

// ---- Mixed precision ----

/// B = inverse(A) B to FP64's backward error, by GMRES on a pivoted LU in low precision. Where that
/// fails, it solves in FP64. If there is then no room for the factors, it is out of memory.
/// @param a Square, of real or complex doubles.
/// @param b It has A's rows. Overwritten with the solution, unless A is singular.
/// @return `info` is as in gesv(). `iterations` and `fell_back` say how the solution was found.
template <InDoubles T>
Returned<MixedStatus> gesv_mixed(const Runtime& runtime, const ConstMatrix<T>& a,
                                 const Matrix<T>& b, Precision updates = Precision::fp32) {
    return Twin::call<"gesv_mixed", MixedStatus>(runtime, {a, b}, updates, Triangle::lower);
}

/// As gesv_mixed(), by Cholesky's factor.
/// @param a Square and Hermitian, of real or complex doubles.
/// @param b It has A's rows. Overwritten with the solution, unless A is not positive definite.
/// @return `info` is as in posv(). `iterations` and `fell_back` say how the solution was found.
template <InDoubles T>
Returned<MixedStatus> posv_mixed(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& a,
                                 const Matrix<T>& b, Precision updates = Precision::fp32) {
    return Twin::call<"posv_mixed", MixedStatus>(runtime, {a, b}, updates, triangle);
}
