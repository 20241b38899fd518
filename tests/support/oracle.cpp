#include "tests/support/oracle.hpp"

#include <algorithm>
#include <tuple>

#ifndef ORACLE_LIBRARY
#define ORACLE_LIBRARY netlib
#endif

namespace inlay::oracle {

// Fortran takes everything by reference, and the lengths of its strings last.
using Int = const int&;
using Flag = const char&;
using Length = std::size_t;
template <class T>
using Getrf = void(Int, Int, T*, Int, int*, int&);
template <class T>
using Getrs = void(Flag, Int, Int, const T*, Int, const int*, T*, Int, int&, Length);
template <class T>
using Getri = void(Int, T*, Int, const int*, T*, Int, int&);
template <class T>
using Gemm = void(Flag, Flag, Int, Int, Int, const T&, const T*, Int, const T*, Int, const T&, T*,
                  Int, Length, Length);
template <class T>
using Trsm = void(Flag, Flag, Flag, Flag, Int, Int, const T&, const T*, Int, T*, Int, Length,
                  Length, Length, Length);
template <class T>
using Syrk = void(Flag, Flag, Int, Int, const T&, const T*, Int, const T&, T*, Int, Length, Length);
template <class T>
using Potrf = void(Flag, Int, T*, Int, int&, Length);
template <class T>
using Potrs = void(Flag, Int, Int, const T*, Int, T*, Int, int&, Length);
template <class T>
using Trtri = void(Flag, Flag, Int, T*, Int, int&, Length, Length);
template <class T>
using Trtrs = void(Flag, Flag, Flag, Int, Int, const T*, Int, T*, Int, int&, Length, Length,
                   Length);
template <class T>
using Sytrf = void(Flag, Int, T*, Int, int*, T*, Int, int&, Length);
// The estimates' second workspace is of integers for real types. The complex sycon has none.
template <class T, class... Work>
using Sycon = void(Flag, Int, const T*, Int, const int*, const Real<T>&, Real<T>&, T*, Work...,
                   int&, Length);
template <class T>
using Gecon = void(Flag, Int, const T*, Int, const Real<T>&, Real<T>&, T*, void*, int&, Length);
template <class T>
using Trcon = void(Flag, Flag, Flag, Int, const T*, Int, Real<T>&, T*, void*, int&, Length, Length,
                   Length);
template <class T>
using Geqrf = void(Int, Int, T*, Int, T*, T*, Int, int&);
template <class T>
using Orgqr = void(Int, Int, Int, T*, Int, const T*, T*, Int, int&);
template <class T>
using Gels = void(Flag, Int, Int, Int, T*, Int, T*, Int, T*, Int, int&, Length);
template <class T>
using Lange = Real<T>(Flag, Int, Int, const T*, Int, Real<T>*, Length);

template <class T>
using Hegst = void(Int, Flag, Int, T*, Int, const T*, Int, int&, Length);
template <class T, class... RealWork>
using Heevd = void(Flag, Flag, Int, T*, Int, Real<T>*, T*, Int, RealWork..., int*, Int, int&,
                   Length, Length);

template <class T, class... RealWork>
using Gesvd = void(Flag, Flag, Int, Int, T*, Int, Real<T>*, T*, Int, T*, Int, T*, Int, RealWork...,
                   int&, Length, Length);
template <class T, class... RealWork>
using Gelss = void(Int, Int, Int, T*, Int, T*, Int, Real<T>*, const Real<T>&, int&, T*, Int,
                   RealWork..., int&);

#define DECLARE(letter, T, generate)    \
    extern "C" Potrf<T> letter##potrf_; \
    extern "C" Potrs<T> letter##potrs_; \
    extern "C" Potrf<T> letter##potri_; \
    extern "C" Trtri<T> letter##trtri_; \
    extern "C" Trtrs<T> letter##trtrs_; \
    extern "C" Sytrf<T> letter##sytrf_; \
    extern "C" Getrs<T> letter##sytrs_; \
    extern "C" Gecon<T> letter##gecon_; \
    extern "C" Gecon<T> letter##pocon_; \
    extern "C" Trcon<T> letter##trcon_; \
    extern "C" Getrs<T> letter##getrs_; \
    extern "C" Getri<T> letter##getri_; \
    extern "C" Geqrf<T> letter##geqrf_; \
    extern "C" Orgqr<T> generate;       \
    extern "C" Gels<T> letter##gels_;   \
    extern "C" Getrf<T> letter##getrf_; \
    extern "C" Gemm<T> letter##gemm_;   \
    extern "C" Trsm<T> letter##trsm_;   \
    extern "C" Syrk<T> letter##syrk_;   \
    extern "C" Lange<T> letter##lange_
// NOLINTBEGIN(readability-identifier-naming)
DECLARE(s, float, sorgqr_);
DECLARE(d, double, dorgqr_);
DECLARE(c, std::complex<float>, cungqr_);
DECLARE(z, std::complex<double>, zungqr_);
extern "C" Sytrf<std::complex<float>> chetrf_;
extern "C" Sytrf<std::complex<double>> zhetrf_;
extern "C" Getrs<std::complex<float>> chetrs_;
extern "C" Getrs<std::complex<double>> zhetrs_;
extern "C" Sycon<float, void*> ssycon_;
extern "C" Sycon<double, void*> dsycon_;
extern "C" Sycon<std::complex<float>> csycon_, checon_;
extern "C" Sycon<std::complex<double>> zsycon_, zhecon_;
extern "C" Hegst<float> ssygst_;
extern "C" Hegst<double> dsygst_;
extern "C" Hegst<std::complex<float>> chegst_;
extern "C" Hegst<std::complex<double>> zhegst_;
extern "C" Heevd<float> ssyevd_;
extern "C" Heevd<double> dsyevd_;
extern "C" Heevd<std::complex<float>, float*, Int> cheevd_;
extern "C" Heevd<std::complex<double>, double*, Int> zheevd_;
extern "C" Gesvd<float> sgesvd_;
extern "C" Gesvd<double> dgesvd_;
extern "C" Gesvd<std::complex<float>, float*> cgesvd_;
extern "C" Gesvd<std::complex<double>, double*> zgesvd_;
extern "C" Gelss<float> sgelss_;
extern "C" Gelss<double> dgelss_;
extern "C" Gelss<std::complex<float>, float*> cgelss_;
extern "C" Gelss<std::complex<double>, double*> zgelss_;
// A complex number's address is that of its real part.
extern "C" Syrk<std::complex<float>> cherk_;
extern "C" Syrk<std::complex<double>> zherk_;
// NOLINTEND(readability-identifier-naming)

#define FORM_OF(Signature, name) \
    std::get<Signature<T>*>(std::make_tuple(s##name##_, d##name##_, c##name##_, z##name##_))

template <class T, Library From>
Factors Reference<T, From>::getrf(Block<T> a) {
    std::vector<int> pivots(std::min(a.rows, a.cols));
    int info = 0;
    FORM_OF(Getrf, getrf)(int(a.rows), int(a.cols), a.data, int(a.ld), pivots.data(), info);
    Factors factors{{}, info};
    for (const int pivot : pivots) factors.pivots.push_back(pivot - 1);
    return factors;
}

template <class T, Library From>
void Reference<T, From>::gemm(char op_a, char op_b, T alpha, Block<const T> a, Block<const T> b,
                              T beta, Block<T> c) {
    FORM_OF(Gemm, gemm)
    (op_a, op_b, int(c.rows), int(c.cols), int(op_a == 'N' ? a.cols : a.rows), alpha, a.data,
     int(a.ld), b.data, int(b.ld), beta, c.data, int(c.ld), 1, 1);
}

template <class T, Library From>
void Reference<T, From>::trsm(char side, char triangle, char op, char diagonal, T alpha,
                              Block<const T> a, Block<T> b) {
    FORM_OF(Trsm, trsm)
    (side, triangle, op, diagonal, int(b.rows), int(b.cols), alpha, a.data, int(a.ld), b.data,
     int(b.ld), 1, 1, 1, 1);
}

template <class T, Library From>
void Reference<T, From>::syrk(bool hermitian, char triangle, T alpha, Block<const T> a, T beta,
                              Block<T> c) {
    (hermitian ? form_for<T>(ssyrk_, dsyrk_, cherk_, zherk_) : FORM_OF(Syrk, syrk))(
        triangle, 'N', int(c.rows), int(a.cols), alpha, a.data, int(a.ld), beta, c.data, int(c.ld),
        1, 1);
}

template <class T, Library From>
Index Reference<T, From>::potrf(char triangle, Block<T> a) {
    int info = 0;
    FORM_OF(Potrf, potrf)(triangle, int(a.rows), a.data, int(a.ld), info, 1);
    return info;
}

/// Enough for LAPACK's blocked routines, on matrices with these many columns in all.
template <class T>
std::vector<T> workspace(Index cols) {
    return std::vector<T>(64 * (cols + 65));
}

inline std::vector<int> from_one(const Factors& factors) {
    std::vector<int> pivots;
    pivots.reserve(factors.pivots.size());
    for (const Index pivot : factors.pivots) pivots.push_back(int(pivot + 1));
    return pivots;
}

template <class T, Library From>
void Reference<T, From>::getrs(char op, Block<const T> a, const Factors& factors, Block<T> b) {
    int info = 0;
    FORM_OF(Getrs, getrs)
    (op, int(b.rows), int(b.cols), a.data, int(a.ld), from_one(factors).data(), b.data, int(b.ld),
     info, 1);
}

template <class T, Library From>
void Reference<T, From>::getri(Block<T> a, const Factors& factors) {
    auto work = workspace<T>(a.cols);
    int info = 0;
    FORM_OF(Getri, getri)
    (int(a.rows), a.data, int(a.ld), from_one(factors).data(), work.data(), int(work.size()), info);
}

template <class T, Library From>
void Reference<T, From>::potrs(char triangle, Block<const T> a, Block<T> b) {
    int info = 0;
    FORM_OF(Potrs, potrs)
    (triangle, int(b.rows), int(b.cols), a.data, int(a.ld), b.data, int(b.ld), info, 1);
}

template <class T, Library From>
void Reference<T, From>::potri(char triangle, Block<T> a) {
    int info = 0;
    FORM_OF(Potrf, potri)(triangle, int(a.rows), a.data, int(a.ld), info, 1);
}

template <class T, Library From>
void Reference<T, From>::trtri(char triangle, Block<T> a) {
    int info = 0;
    FORM_OF(Trtri, trtri)(triangle, 'N', int(a.rows), a.data, int(a.ld), info, 1, 1);
}

template <class T, Library From>
Index Reference<T, From>::trtrs(char triangle, char op, char diagonal, Block<const T> a,
                                Block<T> b) {
    int info = 0;
    FORM_OF(Trtrs, trtrs)
    (triangle, op, diagonal, int(a.rows), int(b.cols), a.data, int(a.ld), b.data, int(b.ld), info,
     1, 1, 1);
    return info;
}

#define SYMMETRIC_FORM_OF(name)                                                      \
    (hermitian ? form_for<T>(ssy##name##_, dsy##name##_, che##name##_, zhe##name##_) \
               : form_for<T>(ssy##name##_, dsy##name##_, csy##name##_, zsy##name##_))

template <class T, Library From>
Factors Reference<T, From>::sytrf(bool hermitian, char triangle, Block<T> a) {
    std::vector<int> pivots(a.rows);
    auto work = workspace<T>(a.cols);
    int info = 0;
    SYMMETRIC_FORM_OF(trf)
    (triangle, int(a.rows), a.data, int(a.ld), pivots.data(), work.data(), int(work.size()), info,
     1);
    return {{pivots.begin(), pivots.end()}, info};
}

template <class T, Library From>
void Reference<T, From>::sytrs(bool hermitian, char triangle, Block<const T> a,
                               const std::vector<Index>& pivots, Block<T> b) {
    const std::vector<int> rows(pivots.begin(), pivots.end());
    int info = 0;
    SYMMETRIC_FORM_OF(trs)
    (triangle, int(b.rows), int(b.cols), a.data, int(a.ld), rows.data(), b.data, int(b.ld), info,
     1);
}

/// Calls `estimate(rcond, first workspace, second workspace, info)`.
template <class T>
double estimated(Index order, const auto& estimate) {
    auto first = workspace<T>(order);
    auto second = first;
    Real<T> rcond = 0;
    int info = 0;
    estimate(rcond, first.data(), second.data(), info);
    return rcond;
}

template <class T, Library From>
double Reference<T, From>::sycon(bool hermitian, char triangle, Block<const T> a,
                                 const std::vector<Index>& pivots, double norm) {
    const std::vector<int> rows(pivots.begin(), pivots.end());
    return estimated<T>(a.rows, [&](Real<T>& rcond, T* work, T* more, int& info) {
        const auto call = [&](auto... workspaces) {
            SYMMETRIC_FORM_OF(con)
            (triangle, int(a.rows), a.data, int(a.ld), rows.data(), Real<T>(norm), rcond,
             workspaces..., info, 1);
        };
        if constexpr (is_complex<T>) {
            call(work);
        } else {
            call(work, more);
        }
    });
}

template <class T, Library From>
double Reference<T, From>::gecon(char kind, Block<const T> a, double norm) {
    return estimated<T>(a.rows, [&](auto&&... rest) {
        FORM_OF(Gecon, gecon)(kind, int(a.rows), a.data, int(a.ld), Real<T>(norm), rest..., 1);
    });
}

template <class T, Library From>
double Reference<T, From>::pocon(char triangle, Block<const T> a, double norm) {
    return estimated<T>(a.rows, [&](auto&&... rest) {
        FORM_OF(Gecon, pocon)(triangle, int(a.rows), a.data, int(a.ld), Real<T>(norm), rest..., 1);
    });
}

template <class T, Library From>
double Reference<T, From>::trcon(char kind, char triangle, char diagonal, Block<const T> a) {
    return estimated<T>(a.rows, [&](auto&&... rest) {
        FORM_OF(Trcon, trcon)
        (kind, triangle, diagonal, int(a.rows), a.data, int(a.ld), rest..., 1, 1, 1);
    });
}

template <class T, Library From>
std::vector<T> Reference<T, From>::geqrf(Block<T> a) {
    std::vector<T> tau(std::min(a.rows, a.cols));
    auto work = workspace<T>(a.cols);
    int info = 0;
    FORM_OF(Geqrf, geqrf)
    (int(a.rows), int(a.cols), a.data, int(a.ld), tau.data(), work.data(), int(work.size()), info);
    return tau;
}

template <class T, Library From>
void Reference<T, From>::orgqr(Block<T> a, const std::vector<T>& tau) {
    auto work = workspace<T>(a.cols);
    int info = 0;
    form_for<T>(sorgqr_, dorgqr_, cungqr_, zungqr_)(int(a.rows), int(a.cols), int(tau.size()),
                                                    a.data, int(a.ld), tau.data(), work.data(),
                                                    int(work.size()), info);
}

template <class T, Library From>
Index Reference<T, From>::gels(char op, Block<T> a, Block<T> b) {
    auto work = workspace<T>(a.cols + b.cols);
    int info = 0;
    FORM_OF(Gels, gels)
    (op, int(a.rows), int(a.cols), int(b.cols), a.data, int(a.ld), b.data, int(b.ld), work.data(),
     int(work.size()), info, 1);
    return info;
}

template <class T, Library From>
std::vector<Real<T>> Reference<T, From>::heev(Block<T> a) {
    const int n = int(a.rows);
    const int length = 3 + 70 * n + 2 * n * n;
    std::vector<Real<T>> values(n);
    std::vector<T> work(length);
    std::vector<Real<T>> reals(length);
    std::vector<int> integers(length);
    int info = 0;
    const auto call = [&](auto... real_work) {
        form_for<T>(ssyevd_, dsyevd_, cheevd_, zheevd_)(
            'V', 'L', n, a.data, int(a.ld), values.data(), work.data(), length, real_work...,
            integers.data(), length, info, 1, 1);
    };
    if constexpr (is_complex<T>) {
        call(reals.data(), length);
    } else {
        call();
    }
    return values;
}

namespace {

/// Calls a routine with `work` and `lwork` for this matrix, and for a complex one `rwork`.
template <class T>
void with_svd_workspace(Index rows, Index cols, const auto& call) {
    const int length = int(8 * (rows + cols + 1));
    std::vector<T> work(length);
    std::vector<Real<T>> reals(length);
    if constexpr (is_complex<T>) {
        call(work.data(), length, reals.data());
    } else {
        call(work.data(), length);
    }
}

}  // namespace

template <class T, Library From>
std::vector<Real<T>> Reference<T, From>::svd(Block<T> a, Block<T> u, Block<T> vh) {
    std::vector<Real<T>> values(std::min(a.rows, a.cols));
    int info = 0;
    with_svd_workspace<T>(a.rows, a.cols, [&](auto... work) {
        form_for<T>(sgesvd_, dgesvd_, cgesvd_, zgesvd_)('S', 'S', int(a.rows), int(a.cols), a.data,
                                                        int(a.ld), values.data(), u.data, int(u.ld),
                                                        vh.data, int(vh.ld), work..., info, 1, 1);
    });
    return values;
}

template <class T, Library From>
Index Reference<T, From>::gelss(Block<T> a, Block<T> b, Real<T> rcond) {
    std::vector<Real<T>> values(std::min(a.rows, a.cols));
    int rank = 0;
    int info = 0;
    with_svd_workspace<T>(b.rows, b.cols, [&](auto... work) {
        form_for<T>(sgelss_, dgelss_, cgelss_, zgelss_)(int(a.rows), int(a.cols), int(b.cols),
                                                        a.data, int(a.ld), b.data, int(b.ld),
                                                        values.data(), rcond, rank, work..., info);
    });
    return rank;
}

template <class T, Library From>
void Reference<T, From>::hegst(int type, char triangle, Block<T> a, Block<const T> factor) {
    int info = 0;
    form_for<T>(ssygst_, dsygst_, chegst_, zhegst_)(type, triangle, int(a.rows), a.data, int(a.ld),
                                                    factor.data, int(factor.ld), info, 1);
}

template <class T, Library From>
double Reference<T, From>::norm(char kind, Block<const T> a) {
    std::vector<Real<T>> work(a.rows);
    return FORM_OF(Lange, lange)(kind, int(a.rows), int(a.cols), a.data, int(a.ld), work.data(), 1);
}

template struct Reference<float, Library::ORACLE_LIBRARY>;
template struct Reference<double, Library::ORACLE_LIBRARY>;
template struct Reference<std::complex<float>, Library::ORACLE_LIBRARY>;
template struct Reference<std::complex<double>, Library::ORACLE_LIBRARY>;

}  // namespace inlay::oracle
