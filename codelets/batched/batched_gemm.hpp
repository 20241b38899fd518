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

/// The tasks on batches learn their models from real calls.
template <class T>
void calibrate_batched_gemm(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
