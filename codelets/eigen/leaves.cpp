#include "codelets/eigen/leaves.hpp"

#include "codelets/entrywise/scale.hpp"
#include "codelets/vendor/lapack.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {

void SolveLeaves::cpu(Block<double> found) const {
    Crew::divide(found.rows, [&](int /*part*/, Range rows) {
        Scale<double>{0}.cpu(found.row_range(rows.begin, rows.size()));
    });
    std::atomic<std::size_t> next = 0;
    Crew::divide(found.rows, [&](int /*part*/, Range /*rows*/) {
        for (std::size_t number = 0; (number = next++) < leaves.size();) {
            const Range leaf = leaves[number];
            const Index n = leaf.size();
            const Block<double> own = found.row_range(leaf.begin, n);
            std::vector<double> beside(&subdiagonal[leaf.begin], &subdiagonal[leaf.begin] + n);
            std::vector<double> entries(n * n);
            const Block<double> q{entries.data(), n, n, n};
            std::copy_n(&diagonal[leaf.begin], n, &own(0, value));
            if (lapack::stedc(&own(0, value), beside.data(), q) != 0)
                throw std::runtime_error("LAPACK's stedc did not converge");
            for (Index j = 0; j < n; ++j) {
                own(j, first) = q(0, j);
                own(j, last) = q(n - 1, j);
                if (own.cols > vectors) std::copy_n(&q(0, j), n, &own(0, vectors + j));
            }
        }
    });
}

template <class R>
void ApplyLeaves<R>::cpu(Block<const R> vectors, Block<const R> x, Block<R> z) const {
    multiply(OnCore{}, vectors, x, z);
}

template struct ApplyLeaves<float>;
template struct ApplyLeaves<double>;

}  // namespace inlay::codelets
