#pragma once

// Netlib's reference BLAS and LAPACK, or the installed ones, on column-major blocks.

#include <vector>

#include "runtime/base/block.hpp"

namespace inlay::oracle {

struct Factors {
    std::vector<Index> pivots;  ///< From 0.
    Index info = 0;
};

/// oracle.cpp is compiled once for each. The installed one is OpenBLAS, unless the build chose
/// another.
enum class Library { netlib, installed };

template <class T, Library From = Library::netlib>
struct Reference {
    static Factors getrf(Block<T> a);
    static void getrs(char op, Block<const T> a, const Factors& factors, Block<T> b);
    static void getri(Block<T> a, const Factors& factors);
    static void gemm(char op_a, char op_b, T alpha, Block<const T> a, Block<const T> b, T beta,
                     Block<T> c);
    static void trsm(char side, char triangle, char op, char diagonal, T alpha, Block<const T> a,
                     Block<T> b);
    /// herk if `hermitian` and T is complex, with the real parts of alpha and beta.
    static void syrk(bool hermitian, char triangle, T alpha, Block<const T> a, T beta, Block<T> c);
    /// Returns info, as does `gels`.
    static Index potrf(char triangle, Block<T> a);
    static void potrs(char triangle, Block<const T> a, Block<T> b);
    static void potri(char triangle, Block<T> a);
    static void trtri(char triangle, Block<T> a);
    static Index trtrs(char triangle, char op, char diagonal, Block<const T> a, Block<T> b);
    /// These three are the Hermitian twins if `hermitian` and T is complex. Their pivots are
    /// LAPACK's own, from 1 and with their signs.
    static Factors sytrf(bool hermitian, char triangle, Block<T> a);
    static void sytrs(bool hermitian, char triangle, Block<const T> a,
                      const std::vector<Index>& pivots, Block<T> b);
    static double sycon(bool hermitian, char triangle, Block<const T> a,
                        const std::vector<Index>& pivots, double norm);
    static double gecon(char kind, Block<const T> a, double norm);
    static double pocon(char triangle, Block<const T> a, double norm);
    static double trcon(char kind, char triangle, char diagonal, Block<const T> a);
    /// Returns tau.
    static std::vector<T> geqrf(Block<T> a);
    static void orgqr(Block<T> a, const std::vector<T>& tau);
    static Index gels(char op, Block<T> a, Block<T> b);
    /// By heevd, from the lower triangle. Returns the eigenvalues, and A becomes their vectors.
    static std::vector<Real<T>> heev(Block<T> a);
    /// Thin, by gesvd's QR iteration. Returns the singular values, and A is lost.
    static std::vector<Real<T>> svd(Block<T> a, Block<T> u, Block<T> vh);
    /// Returns the rank.
    static Index gelss(Block<T> a, Block<T> b, Real<T> rcond);
    static void hegst(int type, char triangle, Block<T> a, Block<const T> factor);
    static double norm(char kind, Block<const T> a);
};

}  // namespace inlay::oracle
