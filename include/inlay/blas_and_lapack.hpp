// BLAS's and LAPACK's routines, but for gemm. routines.hpp includes this file twice: in `inlay`,
// where Returned<Status> is Status, and in `inlay::async`, where it is Future<Status>.

/// B = alpha inverse(A) B on the left, or alpha B inverse(A) on the right. `triangle` is that of
/// the view: the transposed view of a lower triangle is upper.
template <Scalar T>
Returned<> trsm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
                Compute<T> alpha, const ConstMatrix<T>& a, const Matrix<T>& b) {
    return Twin::call<"trsm">(runtime, {a, b}, side, triangle, diagonal, alpha);
}

/// One triangle of C = alpha A A^T + beta C. The other triangle keeps its values.
template <Scalar T>
Returned<> syrk(const Runtime& runtime, Triangle triangle, Compute<T> alpha,
                const ConstMatrix<T>& a, Compute<T> beta, const Matrix<T>& c) {
    return Twin::call<"syrk">(runtime, {a, c}, triangle, alpha, beta);
}

/// The same for A A^H. The diagonal of C is taken as real.
template <Scalar T>
Returned<> herk(const Runtime& runtime, Triangle triangle, double alpha, const ConstMatrix<T>& a,
                double beta, const Matrix<T>& c) {
    return Twin::call<"herk">(runtime, {a, c}, triangle, alpha, beta);
}

/// B = alpha A B on the left, or alpha B A on the right, for a triangular A.
template <Scalar T>
Returned<> trmm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
                Compute<T> alpha, const ConstMatrix<T>& a, const Matrix<T>& b) {
    return Twin::call<"trmm">(runtime, {a, b}, side, triangle, diagonal, alpha);
}

/// One triangle of C = alpha A B^T + alpha B A^T + beta C.
template <Scalar T>
Returned<> syr2k(const Runtime& runtime, Triangle triangle, Compute<T> alpha,
                 const ConstMatrix<T>& a, const ConstMatrix<T>& b, Compute<T> beta,
                 const Matrix<T>& c) {
    return Twin::call<"syr2k">(runtime, {a, b, c}, triangle, alpha, beta);
}

/// The same for alpha A B^H + conj(alpha) B A^H. The diagonal of C is taken as real.
template <Scalar T>
Returned<> her2k(const Runtime& runtime, Triangle triangle, Compute<T> alpha,
                 const ConstMatrix<T>& a, const ConstMatrix<T>& b, double beta,
                 const Matrix<T>& c) {
    return Twin::call<"her2k">(runtime, {a, b, c}, triangle, alpha, beta);
}

/// C = alpha A B + beta C on the left, or alpha B A + beta C on the right. A is symmetric, and only
/// this triangle of it is read.
template <Scalar T>
Returned<> symm(const Runtime& runtime, Side side, Triangle triangle, Compute<T> alpha,
                const ConstMatrix<T>& a, const ConstMatrix<T>& b, Compute<T> beta,
                const Matrix<T>& c) {
    return Twin::call<"symm">(runtime, {a, b, c}, side, triangle, alpha, beta);
}

/// The same for a Hermitian A, whose diagonal is taken as real.
template <Scalar T>
Returned<> hemm(const Runtime& runtime, Side side, Triangle triangle, Compute<T> alpha,
                const ConstMatrix<T>& a, const ConstMatrix<T>& b, Compute<T> beta,
                const Matrix<T>& c) {
    return Twin::call<"hemm">(runtime, {a, b, c}, side, triangle, alpha, beta);
}

/// P A = L U in place, with partial pivoting. `pivots` is host memory for min(rows, cols) rows,
/// counted from 1 as in LAPACK; every rank gets them all. Later calls may be given it at once.
template <Scalar T>
Returned<LuStatus> getrf(const Runtime& runtime, const Matrix<T>& a, std::span<Index> pivots) {
    return Twin::call<"getrf", LuStatus>(runtime, {a}, pivots);
}

/// B = inverse(op(A)) B, from what getrf left.
template <Scalar T>
Returned<> getrs(const Runtime& runtime, Op op, const ConstMatrix<T>& factors,
                 std::span<const Index> pivots, const Matrix<T>& b) {
    return Twin::call<"getrs">(runtime, {factors, b}, op, pivots);
}

/// getrf, then getrs unless A is singular. `pivots` may be left empty.
template <Scalar T>
Returned<LuStatus> gesv(const Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b,
                        std::span<Index> pivots = {}) {
    return Twin::call<"gesv", LuStatus>(runtime, {a, b}, pivots);
}

/// Swaps row first + t, counted from 0, with row pivots[t], counted from 1, for each t in turn.
template <Scalar T>
Returned<> laswp(const Runtime& runtime, const Matrix<T>& a, std::span<const Index> pivots,
                 Index first = 0, bool backwards = false) {
    return Twin::call<"laswp">(runtime, {a}, pivots, first, backwards);
}

/// A = L L^H in the lower triangle, or U^H U in the upper one. The other triangle is left alone.
template <Scalar T>
Returned<CholeskyStatus> potrf(const Runtime& runtime, Triangle triangle, const Matrix<T>& a) {
    return Twin::call<"potrf", CholeskyStatus>(runtime, {a}, triangle);
}

/// B = inverse(A) B, from what potrf left.
template <Scalar T>
Returned<> potrs(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& factor,
                 const Matrix<T>& b) {
    return Twin::call<"potrs">(runtime, {factor, b}, triangle);
}

/// potrf, then potrs if A is positive definite.
template <Scalar T>
Returned<CholeskyStatus> posv(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                              const Matrix<T>& b) {
    return Twin::call<"posv", CholeskyStatus>(runtime, {a, b}, triangle);
}

/// What getrf left becomes inverse(A). As with the next two, a zero on the diagonal changes
/// nothing.
template <Scalar T>
Returned<SolveStatus> getri(const Runtime& runtime, const Matrix<T>& factors,
                            std::span<const Index> pivots) {
    return Twin::call<"getri", SolveStatus>(runtime, {factors}, pivots);
}

/// What potrf left becomes that triangle of inverse(A).
template <Scalar T>
Returned<SolveStatus> potri(const Runtime& runtime, Triangle triangle, const Matrix<T>& factor) {
    return Twin::call<"potri", SolveStatus>(runtime, {factor}, triangle);
}

/// A triangular matrix becomes its inverse.
template <Scalar T>
Returned<SolveStatus> trtri(const Runtime& runtime, Triangle triangle, Diagonal diagonal,
                            const Matrix<T>& a) {
    return Twin::call<"trtri", SolveStatus>(runtime, {a}, triangle, diagonal);
}

/// B = inverse(op(A)) B, from this triangle of A. A zero on the diagonal leaves B as it was.
template <Scalar T>
Returned<SolveStatus> trtrs(const Runtime& runtime, Triangle triangle, Op op, Diagonal diagonal,
                            const ConstMatrix<T>& a, const Matrix<T>& b) {
    return Twin::call<"trtrs", SolveStatus>(runtime, {a, b}, triangle, op, diagonal);
}

/// A = Q R in place, with LAPACK's reflectors below R. `tau` is host memory for min(rows, cols)
/// entries; every rank gets them all. Later calls may be given it at once.
template <Scalar T>
Returned<> geqrf(const Runtime& runtime, const Matrix<T>& a, Tau<T> tau) {
    return Twin::call<"geqrf">(runtime, {a}, tau);
}

/// C = op(Q) C on the left, or C op(Q) on the right, for as many of geqrf's reflectors as `tau` has
/// entries. For complex types it is LAPACK's unmqr.
template <Scalar T>
Returned<> ormqr(const Runtime& runtime, Side side, Op op, const ConstMatrix<T>& reflectors,
                 Tau<const T> tau, const Matrix<T>& c) {
    return Twin::call<"ormqr">(runtime, {reflectors, c}, side, op, tau);
}

/// Those reflectors become the first columns of Q. For complex types it is LAPACK's ungqr.
template <Scalar T>
Returned<> orgqr(const Runtime& runtime, const Matrix<T>& a, Tau<const T> tau) {
    return Twin::call<"orgqr">(runtime, {a}, tau);
}

/// Solves op(A) X = B, for an A of full rank: by least squares if op(A) is tall, and otherwise for
/// the shortest X. B has max(rows, cols) rows. The right-hand sides, and then X, are at its top.
template <Scalar T>
Returned<SolveStatus> gels(const Runtime& runtime, const Matrix<T>& a, const Matrix<T>& b,
                           Op op = Op::none) {
    return Twin::call<"gels", SolveStatus>(runtime, {a, b}, op);
}

/// The eigenvalues of a symmetric or Hermitian A, from this triangle, in ascending order. `values`
/// is host memory with an entry for each row; every rank gets those that are found. Their
/// orthonormal vectors replace A's first columns. With `Job::values`, A keeps its entries.
template <Scalar T>
Returned<EigenStatus> heev(const Runtime& runtime, Job job, Triangle triangle, const Matrix<T>& a,
                           Eigenvalues<T> values, Spectrum spectrum = {}) {
    return Twin::call<"heev", EigenStatus>(runtime, {a}, job, triangle, values, spectrum);
}

/// The same with the vectors in Z's first columns. If Z has no columns, only the values are found.
template <Scalar T>
Returned<EigenStatus> heevx(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& a,
                            Eigenvalues<T> values, const Matrix<T>& z, Spectrum spectrum = {}) {
    return Twin::call<"heevx", EigenStatus>(runtime, {a, z}, triangle, values, spectrum);
}

/// As heev, for a pencil whose B is positive definite. B's triangle becomes its Cholesky factor,
/// and A's is lost. Z^H B Z is the identity, or Z^H inverse(B) Z for `Pencil::bax`.
template <Scalar T>
Returned<EigenStatus> hegv(const Runtime& runtime, Pencil pencil, Job job, Triangle triangle,
                           const Matrix<T>& a, const Matrix<T>& b, Eigenvalues<T> values,
                           Spectrum spectrum = {}) {
    return Twin::call<"hegv", EigenStatus>(runtime, {a, b}, pencil, job, triangle, values,
                                           spectrum);
}

/// The same with the vectors in Z's first columns. If Z has no columns, only the values are found.
template <Scalar T>
Returned<EigenStatus> hegvx(const Runtime& runtime, Pencil pencil, Triangle triangle,
                            const Matrix<T>& a, const Matrix<T>& b, Eigenvalues<T> values,
                            const Matrix<T>& z, Spectrum spectrum = {}) {
    return Twin::call<"hegvx", EigenStatus>(runtime, {a, b, z}, pencil, triangle, values, spectrum);
}

/// This triangle of A becomes that of a matrix with the pencil's eigenvalues, from what potrf left
/// of B. For B = L L^H, that is inverse(L) A inverse(L^H) for `Pencil::ax_bx`, and else L^H A L.
template <Scalar T>
Returned<> hegst(const Runtime& runtime, Pencil pencil, Triangle triangle, const Matrix<T>& a,
                 const ConstMatrix<T>& factor) {
    return Twin::call<"hegst">(runtime, {a, factor}, pencil, triangle);
}

/// A = U diag(values) Vh, for an A of any shape and rank. `values` is host memory for min(rows,
/// cols) entries, which descend; every rank gets them. U has A's rows, and gets as many of the left
/// vectors as it has columns. Vh has A's columns, and gets a right vector's adjoint in each row.
template <Scalar T>
Returned<> svd(const Runtime& runtime, const ConstMatrix<T>& a, SingularValues<T> values,
               const Matrix<T>& u, const Matrix<T>& vh) {
    return Twin::call<"svd">(runtime, {a, u, vh}, values);
}

/// The values alone.
template <Scalar T>
Returned<> svdvals(const Runtime& runtime, const ConstMatrix<T>& a, SingularValues<T> values) {
    return Twin::call<"svd">(runtime, {a, detail::no_output(a), detail::no_output(a)}, values);
}

/// A = U P for a P on the right, or P U. U has A's shape, and orthonormal columns or rows. P is
/// Hermitian and positive semidefinite. If it has no entries, only U is found.
template <Scalar T>
Returned<> polar(const Runtime& runtime, Side side, const ConstMatrix<T>& a, const Matrix<T>& u,
                 const Matrix<T>& p) {
    return Twin::call<"polar">(runtime, {a, u, p}, side);
}

/// The shortest X that makes A X - B least, for an A of any rank. B is as in gels, and `values` as
/// in svd. A value up to `rcond` times the largest counts as zero. A negative `rcond` means
/// epsilon, and also drops what rounding has left of zeros.
template <Scalar T>
Returned<RankStatus> gelsd(const Runtime& runtime, const ConstMatrix<T>& a, const Matrix<T>& b,
                           SingularValues<T> values, double rcond = -1) {
    return Twin::call<"gelsd", RankStatus>(runtime, {a, b, detail::no_output(a)}, values, rcond);
}

/// Estimates the reciprocal of A's condition number, from what getrf left. `kind` is `Norm::one` or
/// `Norm::infinity`, and `norm` is that norm of A before it was factored.
template <Scalar T>
Returned<ConditionStatus> gecon(const Runtime& runtime, Norm kind, const ConstMatrix<T>& factors,
                                double norm) {
    return Twin::call<"gecon", ConditionStatus>(runtime, {factors}, kind, norm);
}

/// The same from what potrf left, and A's 1-norm.
template <Scalar T>
Returned<ConditionStatus> pocon(const Runtime& runtime, Triangle triangle,
                                const ConstMatrix<T>& factor, double norm) {
    return Twin::call<"pocon", ConditionStatus>(runtime, {factor}, triangle, norm);
}

/// The same for a triangular A, whose norm it finds itself.
template <Scalar T>
Returned<ConditionStatus> trcon(const Runtime& runtime, Norm kind, Triangle triangle,
                                Diagonal diagonal, const ConstMatrix<T>& a) {
    return Twin::call<"trcon", ConditionStatus>(runtime, {a}, kind, triangle, diagonal);
}

/// A = L D L^T in the lower triangle, or U D U^T in the upper one, for a symmetric A, with Bunch
/// and Kaufman's pivoting. The factors and `pivots` are LAPACK's: a 2 x 2 block of D has two
/// negative entries. `pivots` is host memory with an entry for each row. Later calls may be given
/// it at once.
template <Scalar T>
Returned<SolveStatus> sytrf(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                            std::span<Index> pivots) {
    return Twin::call<"sytrf", SolveStatus>(runtime, {a}, triangle, pivots);
}

/// The same for a Hermitian A = L D L^H, whose diagonal is taken as real.
template <Scalar T>
Returned<SolveStatus> hetrf(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                            std::span<Index> pivots) {
    return Twin::call<"hetrf", SolveStatus>(runtime, {a}, triangle, pivots);
}

/// B = inverse(A) B, from what sytrf left.
template <Scalar T>
Returned<> sytrs(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& factors,
                 std::span<const Index> pivots, const Matrix<T>& b) {
    return Twin::call<"sytrs">(runtime, {factors, b}, triangle, pivots);
}

/// The same from what hetrf left.
template <Scalar T>
Returned<> hetrs(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& factors,
                 std::span<const Index> pivots, const Matrix<T>& b) {
    return Twin::call<"hetrs">(runtime, {factors, b}, triangle, pivots);
}

/// sytrf, then sytrs unless A is singular. `pivots` may be left empty.
template <Scalar T>
Returned<SolveStatus> sysv(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                           const Matrix<T>& b, std::span<Index> pivots = {}) {
    return Twin::call<"sysv", SolveStatus>(runtime, {a, b}, triangle, pivots);
}

/// The same for a Hermitian A.
template <Scalar T>
Returned<SolveStatus> hesv(const Runtime& runtime, Triangle triangle, const Matrix<T>& a,
                           const Matrix<T>& b, std::span<Index> pivots = {}) {
    return Twin::call<"hesv", SolveStatus>(runtime, {a, b}, triangle, pivots);
}

/// As pocon, from what sytrf left.
template <Scalar T>
Returned<ConditionStatus> sycon(const Runtime& runtime, Triangle triangle,
                                const ConstMatrix<T>& factors, std::span<const Index> pivots,
                                double norm) {
    return Twin::call<"sycon", ConditionStatus>(runtime, {factors}, triangle, pivots, norm);
}

/// The same from what hetrf left.
template <Scalar T>
Returned<ConditionStatus> hecon(const Runtime& runtime, Triangle triangle,
                                const ConstMatrix<T>& factors, std::span<const Index> pivots,
                                double norm) {
    return Twin::call<"hecon", ConditionStatus>(runtime, {factors}, triangle, pivots, norm);
}

/// B = inverse(A) B to FP64's backward error, by GMRES on a pivoted LU in low precision. B is left
/// alone if A is singular.
template <InDoubles T>
Returned<MixedStatus> gesv_mixed(const Runtime& runtime, const ConstMatrix<T>& a,
                                 const Matrix<T>& b, Precision updates = Precision::fp32) {
    return Twin::call<"gesv_mixed", MixedStatus>(runtime, {a, b}, updates, Triangle::lower);
}

/// The same by Cholesky's factor, from this triangle of A. `info` is potrf's.
template <InDoubles T>
Returned<MixedStatus> posv_mixed(const Runtime& runtime, Triangle triangle, const ConstMatrix<T>& a,
                                 const Matrix<T>& b, Precision updates = Precision::fp32) {
    return Twin::call<"posv_mixed", MixedStatus>(runtime, {a, b}, updates, triangle);
}
