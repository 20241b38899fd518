#include "interfaces/drop_in/scalapack/eigen.hpp"

namespace inlay::drop_in::scalapack {
namespace {

using signatures::Driver;
using signatures::LeastSizes;

/// ScaLAPACK's NUMROC, where process 0 has the first block.
Index share_of(Index count, Index block, int processes, int me = 0) {
    return Dimension{count, block, block, 0, processes, me, 0, count}.mine();
}

LeastSizes least_for_ev(bool complex, const SubMatrix& a, Index vectors) {
    const Index n = a.rows.count;
    const Index nb = a.rows.block;
    const Index to_reduce = std::max(nb * (a.rows.mine() + 1), 3 * nb);
    if (vectors == 0) return {complex ? 3 * n + to_reduce : 5 * n + to_reduce + 1, 2 * n};
    const Index to_reflect =
        std::max(nb * (nb - 1) / 2, (a.rows.mine() + a.cols.mine()) * nb) + nb * nb;
    // It deals the vectors' rows to all processes.
    const int me = a.rows.me * a.cols.processes + a.cols.me;
    const Index of_rows =
        n * std::max<Index>(1, share_of(n, nb, a.rows.processes * a.cols.processes, me));
    if (complex) return {3 * n + std::max({to_reduce, to_reflect, of_rows}), 4 * n - 2};
    return {5 * n + of_rows + std::max(to_reflect, 2 * n - 2) + 1};
}

LeastSizes least_for_evd(bool complex, const SubMatrix& a) {
    const Index n = a.rows.count;
    const Index nb = a.rows.block;
    const Index local = a.rows.mine() * a.cols.mine();
    const Index integers = 7 * n + 8 * Index{a.cols.processes} + 2;
    if (complex) {
        const Index cols = share_of(std::max({n, nb, Index{2}}), nb, a.cols.processes);
        return {n + (a.rows.mine() + cols + nb) * nb, 1 + 9 * n + 3 * local, integers};
    }
    const Index to_reduce = 3 * n + std::max(nb * (a.rows.mine() + 1), 3 * nb);
    return {2 * n + std::max(1 + 6 * n + 2 * local, to_reduce), 0, integers};
}

LeastSizes least_for_evx(bool complex, const SubMatrix& a, Index vectors) {
    const Index n = a.rows.count;
    const Index nb = a.rows.block;
    const Index padded = std::max({n, nb, Index{2}});
    const Index processes = Index{a.rows.processes} * a.cols.processes;
    const Index rows = share_of(n, nb, a.rows.processes);
    const Index integers = 6 * std::max({n, processes + 1, Index{4}});
    if (vectors == 0) {
        if (complex) return {n + std::max<Index>(nb * (rows + 1), 3), 4 * n + 5 * padded, integers};
        return {5 * n + std::max(5 * padded, nb * (rows + 1)), 0, integers};
    }
    const Index cols = share_of(std::max({vectors, nb, Index{2}}), nb, a.cols.processes);
    const Index of_own = ceil_div(vectors, processes) * padded;
    if (complex)
        return {n + (rows + cols + nb) * nb, 4 * n + std::max(5 * padded, rows * cols) + of_own,
                integers};
    return {5 * n + std::max(5 * padded, rows * cols + 2 * nb * nb) + of_own, 0, integers};
}

}  // namespace

LeastSizes least_sizes(Driver driver, bool complex, const SubMatrix& a, Index vectors) {
    if (driver == Driver::ev) return least_for_ev(complex, a, vectors);
    return driver == Driver::evd ? least_for_evd(complex, a) : least_for_evx(complex, a, vectors);
}

}  // namespace inlay::drop_in::scalapack
