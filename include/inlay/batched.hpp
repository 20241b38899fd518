// The routines that take batches, but for gemm. routines.hpp includes this file twice, as it does
// blas_and_lapack.hpp. Each does to every item what its twin there does to one matrix.
//
// The inputs' dimensions broadcast to the last output's. A list has the items' parts one after
// another, and may be in host memory or a GPU's. docs/routines.md has the rules.

// ---- Batches ----

/// trsm() for each item of B.
template <detail::InputItem A, detail::OutputItemLike<A> B>
Returned<> trsm(const Runtime& runtime, Side side, Triangle triangle, Diagonal diagonal,
                detail::EntryOf<B> alpha, const Batch<A>& a, const Batch<B>& b) {
    return Twin::each<"trsm", void, A>(runtime, {a, b}, {}, side, triangle, diagonal, alpha);
}

/// getrf() for each item.
/// @param pivots min(rows, cols) entries for each item.
/// @param info Empty, or it gets each item's `info`.
template <detail::OutputItem A>
Returned<BatchStatus> getrf(const Runtime& runtime, const Batch<A>& a, std::span<Index> pivots,
                            std::span<Index> info = {}) {
    return Twin::each<"getrf", BatchStatus, A>(runtime, {a}, info, pivots);
}

/// getrs() for each item of B.
/// @param pivots As getrf() left them. Items that share their factors share these too.
/// @throws Error `task`, with the item's number, for a pivot that is not one of its rows.
template <detail::InputItem A, detail::OutputItemLike<A> B>
Returned<> getrs(const Runtime& runtime, Op op, const Batch<A>& factors,
                 std::span<const Index> pivots, const Batch<B>& b) {
    return Twin::each<"getrs", void, A>(runtime, {factors, b}, {}, op, pivots);
}

/// gesv() for each item. A singular one's B is left alone.
/// @param pivots Empty, or as many entries for each item as it has rows.
/// @param info Empty, or it gets each item's `info`.
template <detail::OutputItem A>
Returned<BatchStatus> gesv(const Runtime& runtime, const Batch<A>& a, const Batch<A>& b,
                           std::span<Index> pivots = {}, std::span<Index> info = {}) {
    return Twin::each<"gesv", BatchStatus, A>(runtime, {a, b}, info, pivots);
}

/// getri() for each item. A singular one is left alone.
/// @param info Empty, or it gets each item's `info`.
/// @throws Error `task`, with the item's number, for a pivot that is not one of its rows.
template <detail::OutputItem A>
Returned<BatchStatus> getri(const Runtime& runtime, const Batch<A>& factors,
                            std::span<const Index> pivots, std::span<Index> info = {}) {
    return Twin::each<"getri", BatchStatus, A>(runtime, {factors}, info, pivots);
}

/// potrf() for each item. The other triangle is never written.
/// @param info Empty, or it gets each item's `info`.
template <detail::OutputItem A>
Returned<BatchStatus> potrf(const Runtime& runtime, Triangle triangle, const Batch<A>& a,
                            std::span<Index> info = {}) {
    return Twin::each<"potrf", BatchStatus, A>(runtime, {a}, info, triangle);
}

/// potrs() for each item of B.
template <detail::InputItem A, detail::OutputItemLike<A> B>
Returned<> potrs(const Runtime& runtime, Triangle triangle, const Batch<A>& factor,
                 const Batch<B>& b) {
    return Twin::each<"potrs", void, A>(runtime, {factor, b}, {}, triangle);
}

/// posv() for each item. B is left alone where A is not positive definite.
/// @param info Empty, or it gets each item's `info`.
template <detail::OutputItem A>
Returned<BatchStatus> posv(const Runtime& runtime, Triangle triangle, const Batch<A>& a,
                           const Batch<A>& b, std::span<Index> info = {}) {
    return Twin::each<"posv", BatchStatus, A>(runtime, {a, b}, info, triangle);
}

/// geqrf() for each item.
/// @param tau min(rows, cols) entries for each item.
template <detail::OutputItem A>
Returned<> geqrf(const Runtime& runtime, const Batch<A>& a, Tau<detail::EntryOf<A>> tau) {
    return Twin::each<"geqrf", void, A>(runtime, {a}, {}, tau);
}

/// ormqr() for each item of C.
/// @param tau The same number of entries for each distinct item of `reflectors`, and no more.
template <detail::InputItem A, detail::OutputItemLike<A> C>
Returned<> ormqr(const Runtime& runtime, Side side, Op op, const Batch<A>& reflectors,
                 Tau<const detail::EntryOf<A>> tau, const Batch<C>& c) {
    return Twin::each<"ormqr", void, A>(runtime, {reflectors, c}, {}, side, op, tau);
}

/// orgqr() for each item.
/// @param tau The same number of entries for each item, and no more.
template <detail::OutputItem A>
Returned<> orgqr(const Runtime& runtime, const Batch<A>& a, Tau<const detail::EntryOf<A>> tau) {
    return Twin::each<"orgqr", void, A>(runtime, {a}, {}, tau);
}

/// gels() for each item.
/// @param info Empty, or it gets each item's `info`.
template <detail::OutputItem A>
Returned<BatchStatus> gels(const Runtime& runtime, const Batch<A>& a, const Batch<A>& b,
                           Op op = Op::none, std::span<Index> info = {}) {
    return Twin::each<"gels", BatchStatus, A>(runtime, {a, b}, info, op);
}

/// heev() for each item's whole spectrum.
/// @param values As many entries for each item as it has rows.
/// @param info Empty, or it gets each item's `info`.
template <detail::OutputItem A>
Returned<BatchStatus> heev(const Runtime& runtime, Job job, Triangle triangle, const Batch<A>& a,
                           Eigenvalues<detail::EntryOf<A>> values, std::span<Index> info = {}) {
    return Twin::each<"heev", BatchStatus, A>(runtime, {a}, info, job, triangle, values,
                                              Spectrum{});
}

/// svd() for each item.
/// @param values min(rows, cols) entries for each item.
/// @param u,vh Either is not wanted if its items have no entries.
template <detail::InputItem A, detail::OutputItemLike<A> U>
Returned<> svd(const Runtime& runtime, const Batch<A>& a, SingularValues<detail::EntryOf<A>> values,
               const Batch<U>& u, const Batch<U>& vh) {
    return Twin::each<"svd", void, A>(runtime, {a, u, vh}, {}, values);
}

/// svdvals() for each item.
/// @param values min(rows, cols) entries for each item.
template <detail::InputItem A>
Returned<> svdvals(const Runtime& runtime, const Batch<A>& a,
                   SingularValues<detail::EntryOf<A>> values) {
    const detail::BatchView none(detail::no_output(a.first).untyped(), {}, {});
    return Twin::each<"svd", void, A>(runtime, {a, none, none}, {}, values);
}
