#include "codelets/batched/reflect_items.hpp"

#include "codelets/batched/by_columns.hpp"
#include "codelets/vendor/lapack.hpp"

namespace inlay::codelets {

template <class T>
void FactorItemsQr<T>::cpu(BatchWorker /*on*/, Items<T> a, Items<T> tau) const {
    ByColumns<T> copy(a.shape());
    lapack::Reflections<T> lapack(a.cols());
    for (Index item = 0; item < a.count; ++item) {
        lapack.geqrf(copy.load(a, item), tau[item].data);
        copy.store(a, item);
    }
}

template <class T>
void FormItemsQ<T>::cpu(BatchWorker /*on*/, Items<T> a, Items<const T> tau) const {
    ByColumns<T> copy(a.shape());
    lapack::Reflections<T> lapack(a.cols());
    for (Index item = 0; item < a.count; ++item) {
        lapack.orgqr(copy.load(a, item), tau[item]);
        copy.store(a, item);
    }
}

template <class T>
void ApplyItemsQ<T>::cpu(BatchWorker /*on*/, Items<const T> a, Items<const T> tau,
                         Items<T> c) const {
    ByColumns<T> of_a(a.shape());  // LAPACK writes its diagonal for a while
    ByColumns<T> of_c(c.shape());
    lapack::Reflections<T> lapack(c.cols());
    for (Index item = 0; item < a.count; ++item) {
        lapack.ormqr(adjoint, of_a.load(a, item), tau[item], of_c.load(c, item, conjugated));
        of_c.store(c, item, conjugated);
    }
}

template <class T>
void FitItems<T>::cpu(BatchWorker on, Items<T> a, Items<T> b) const {
    ByColumns<T> of_a(a.shape());
    ByColumns<T> of_b(b.shape());
    lapack::Reflections<T> lapack(a.cols() + b.cols());
    for (Index item = 0; item < a.count; ++item) {
        const int info = lapack.gels(adjoint, of_a.load(a, item), of_b.load(b, item, conjugated));
        of_a.store(a, item);
        if (info == 0) of_b.store(b, item, conjugated);
        on.report(item, info);
    }
}

INLAY_INSTANTIATE(FactorItemsQr);
INLAY_INSTANTIATE(FormItemsQ);
INLAY_INSTANTIATE(ApplyItemsQ);
INLAY_INSTANTIATE(FitItems);

}  // namespace inlay::codelets
