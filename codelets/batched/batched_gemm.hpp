#pragma once

#include "codelets/batched/items.hpp"
#include "codelets/blas/gemm.hpp"

namespace inlay::codelets {

template <class In, class Out = In>
struct GemmItems {
    Product<Compute<Out>> product;

    void cpu(BatchWorker on, Items<const In> a, Items<const In> b, Items<Out> c) const;
    void cuda(BatchWorker on, Items<const In> a, Items<const In> b, Items<Out> c) const;
};

}  // namespace inlay::codelets
