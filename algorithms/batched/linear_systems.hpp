#pragma once
// LAPACK's solvers on the items of one task, for a core or a GPU.

#include "codelets/batched/items.hpp"

namespace inlay {

template <class T>
struct BatchedSystems {
    using Worker = codelets::BatchWorker;
    template <class Entry>
    using Items = codelets::Items<Entry>;

    static void getrf(Worker on, Items<T> a, Items<Index> pivots);
    static void getrs(Worker on, Op op, Items<const T> a, Items<const Index> pivots, Items<T> b);
    /// If there is no room for the pivots, the workspace holds them.
    static void gesv(Worker on, Items<T> a, Items<Index> pivots, Items<T> b);
    static void getri(Worker on, Items<T> a, Items<const Index> pivots);

    static void potrf(Worker on, Triangle triangle, Items<T> a);
    static void potrs(Worker on, Triangle triangle, Items<const T> a, Items<T> b);
    static void posv(Worker on, Triangle triangle, Items<T> a, Items<T> b);

    static void trsm(Worker on, Side side, Triangle triangle, Diagonal diagonal, T alpha,
                     Items<const T> a, Items<T> b);
};

}  // namespace inlay
