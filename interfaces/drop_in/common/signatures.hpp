#pragma once
// The routines that both drop-ins have. A signature takes the arguments of the Fortran, CBLAS and
// ScaLAPACK symbols, which differ only in how they give a matrix, and offers their description to
// the `caller`. It returns false if the call is the next library's.

#include "interfaces/drop_in/common/arguments.hpp"

namespace inlay::drop_in::signatures {

template <class Routine>
using EntryOf = decltype(Routine::operands)::template Entry<0>;
template <class Routine>
using RealOf = Real<EntryOf<Routine>>;
template <class Routine, class Parameter>
using IfComplex = Only<is_complex<EntryOf<Routine>>, Parameter>;
template <class Routine>
using Alpha = decltype(Routine::alpha);
template <class Routine>
using Beta = decltype(Routine::beta);

/// BLAS names the stored triangle, and Inlay that of op(A).
inline Triangle seen_through(Op op, Triangle stored) {
    return op == Op::none ? stored : opposite(stored);
}

template <class Routine>
bool gemm(auto& caller, Op op_a, Op op_b, Size m, Size n, Size k, Alpha<Routine> alpha, Stored a,
          Stored b, Beta<Routine> beta, Stored c) {
    return caller.offer(Routine{alpha, beta}, {a(m, k, op_a), b(k, n, op_b), c(m, n)});
}

template <class Routine>
bool trsm(auto& caller, Side side, Triangle triangle, Op op, Diagonal diagonal, Size m, Size n,
          Alpha<Routine> alpha, Stored a, Stored b) {
    const Size order = side == Side::left ? m : n;
    return caller.offer(Routine{side, seen_through(op, triangle), diagonal, alpha},
                        {a(order, order, op), b(m, n)});
}

template <class Routine>
bool syrk(auto& caller, Triangle triangle, Op op, Size n, Size k, Alpha<Routine> alpha, Stored a,
          Beta<Routine> beta, Stored c) {
    caller.require(Routine::takes(op), 2);
    return caller.offer(Routine{triangle, alpha, beta}, {a(n, k, op), c(n, n)});
}

template <class Routine>
bool syr2k(auto& caller, Triangle triangle, Op op, Size n, Size k, Alpha<Routine> alpha, Stored a,
           Stored b, Beta<Routine> beta, Stored c) {
    caller.require(Routine::takes(op), 2);
    return caller.offer(Routine{triangle, alpha, beta}, {a(n, k, op), b(n, k, op), c(n, n)});
}

template <class Routine>
bool symm(auto& caller, Side side, Triangle triangle, Size m, Size n, Alpha<Routine> alpha,
          Stored a, Stored b, Beta<Routine> beta, Stored c) {
    const Size order = side == Side::left ? m : n;
    return caller.offer(Routine{side, triangle, alpha, beta}, {a(order, order), b(m, n), c(m, n)});
}

template <class Routine>
bool getrf(auto& caller, Size m, Size n, Stored a, Pivots pivots, Info info) {
    return caller.offer(Routine{}, {a(m, n)}, info, pivots);
}

template <class Routine>
bool getrs(auto& caller, Op op, Size n, Size nrhs, Stored a, Pivots pivots, Stored b, Info info) {
    return caller.offer(Routine{op}, {a(n, n), b(n, nrhs)}, info, pivots);
}

template <class Routine>
bool gesv(auto& caller, Size n, Size nrhs, Stored a, Pivots pivots, Stored b, Info info) {
    return caller.offer(Routine{}, {a(n, n), b(n, nrhs)}, info, pivots);
}

template <class Routine>
bool potrf(auto& caller, Triangle triangle, Size n, Stored a, Info info) {
    return caller.offer(Routine{triangle}, {a(n, n)}, info);
}

template <class Routine>
bool potrs(auto& caller, Triangle triangle, Size n, Size nrhs, Stored a, Stored b, Info info) {
    return caller.offer(Routine{triangle}, {a(n, n), b(n, nrhs)}, info);
}

template <class Routine>
bool trtri(auto& caller, Triangle triangle, Diagonal diagonal, Size n, Stored a, Info info) {
    return caller.offer(Routine{triangle, diagonal}, {a(n, n)}, info);
}

}  // namespace inlay::drop_in::signatures
