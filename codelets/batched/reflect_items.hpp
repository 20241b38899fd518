#pragma once
// Householder's reflectors, as LAPACK stores them.

#include "codelets/batched/items.hpp"

namespace inlay::codelets {

/// geqrf.
template <class T>
struct FactorItemsQr {
    void cpu(BatchWorker on, Items<T> a, Items<T> tau) const;
    void cuda(BatchWorker on, Items<T> a, Items<T> tau) const;
};

/// orgqr.
template <class T>
struct FormItemsQ {
    void cpu(BatchWorker on, Items<T> a, Items<const T> tau) const;
    void cuda(BatchWorker on, Items<T> a, Items<const T> tau) const;
};

/// C = Q C, where Q may be taken as its adjoint, and as its conjugate.
template <class T>
struct ApplyItemsQ {
    bool adjoint;
    bool conjugated;

    void cpu(BatchWorker on, Items<const T> a, Items<const T> tau, Items<T> c) const;
    void cuda(BatchWorker on, Items<const T> a, Items<const T> tau, Items<T> c) const;
};

/// gels, for an A that is not wide, or for its adjoint or their conjugates. A GPU's workspace holds
/// each item's tau.
template <class T>
struct FitItems {
    bool adjoint;
    bool conjugated;

    void cpu(BatchWorker on, Items<T> a, Items<T> b) const;
    void cuda(BatchWorker on, Items<T> a, Items<T> b) const;
};

}  // namespace inlay::codelets
