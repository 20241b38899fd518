#include "tests/support/oracle.hpp"

#include <algorithm>
#include <tuple>

namespace inlay::oracle {

// Fortran takes everything by reference, and the lengths of its strings last.
using Int = const int&;
using Flag = const char&;
using Length = std::size_t;
template <class T>
using Getrf = void(Int, Int, T*, Int, int*, int&);
template <class T>
using Gemm = void(Flag, Flag, Int, Int, Int, const T&, const T*, Int, const T*, Int, const T&, T*,
                  Int, Length, Length);
template <class T>
using Trsm = void(Flag, Flag, Flag, Flag, Int, Int, const T&, const T*, Int, T*, Int, Length,
                  Length, Length, Length);
template <class T>
using Syrk = void(Flag, Flag, Int, Int, const T&, const T*, Int, const T&, T*, Int, Length, Length);
template <class T>
using Lange = Real<T>(Flag, Int, Int, const T*, Int, Real<T>*, Length);

#define DECLARE(letter, T)              \
    extern "C" Getrf<T> letter##getrf_; \
    extern "C" Gemm<T> letter##gemm_;   \
    extern "C" Trsm<T> letter##trsm_;   \
    extern "C" Syrk<T> letter##syrk_;   \
    extern "C" Lange<T> letter##lange_
DECLARE(s, float);
DECLARE(d, double);
DECLARE(c, std::complex<float>);
DECLARE(z, std::complex<double>);
// A complex number's address is that of its real part.
extern "C" Syrk<std::complex<float>> cherk_;   // NOLINT(readability-identifier-naming)
extern "C" Syrk<std::complex<double>> zherk_;  // NOLINT(readability-identifier-naming)

#define FORM_OF(Signature, name) \
    std::get<Signature<T>*>(std::make_tuple(s##name##_, d##name##_, c##name##_, z##name##_))

template <class T>
Factors Reference<T>::getrf(Block<T> a) {
    std::vector<int> pivots(std::min(a.rows, a.cols));
    int info = 0;
    FORM_OF(Getrf, getrf)(int(a.rows), int(a.cols), a.data, int(a.ld), pivots.data(), info);
    Factors factors{{}, info};
    for (const int pivot : pivots) factors.pivots.push_back(pivot - 1);
    return factors;
}

template <class T>
void Reference<T>::gemm(char op_a, char op_b, T alpha, Block<const T> a, Block<const T> b, T beta,
                        Block<T> c) {
    FORM_OF(Gemm, gemm)
    (op_a, op_b, int(c.rows), int(c.cols), int(op_a == 'N' ? a.cols : a.rows), alpha, a.data,
     int(a.ld), b.data, int(b.ld), beta, c.data, int(c.ld), 1, 1);
}

template <class T>
void Reference<T>::trsm(char side, char triangle, char op, char diagonal, T alpha, Block<const T> a,
                        Block<T> b) {
    FORM_OF(Trsm, trsm)
    (side, triangle, op, diagonal, int(b.rows), int(b.cols), alpha, a.data, int(a.ld), b.data,
     int(b.ld), 1, 1, 1, 1);
}

template <class T>
void Reference<T>::syrk(bool hermitian, char triangle, T alpha, Block<const T> a, T beta,
                        Block<T> c) {
    (hermitian ? form_for<T>(ssyrk_, dsyrk_, cherk_, zherk_) : FORM_OF(Syrk, syrk))(
        triangle, 'N', int(c.rows), int(a.cols), alpha, a.data, int(a.ld), beta, c.data, int(c.ld),
        1, 1);
}

template <class T>
double Reference<T>::norm(char kind, Block<const T> a) {
    std::vector<Real<T>> work(a.rows);
    return FORM_OF(Lange, lange)(kind, int(a.rows), int(a.cols), a.data, int(a.ld), work.data(), 1);
}

template struct Reference<float>;
template struct Reference<double>;
template struct Reference<std::complex<float>>;
template struct Reference<std::complex<double>>;

}  // namespace inlay::oracle
