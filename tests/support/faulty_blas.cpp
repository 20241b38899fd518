// Preloaded, it makes a rank's DGEMM go wrong while certain files exist in the working directory:
// `flip` flips one bit, once, and `stick` keeps the call from returning.

#include <dlfcn.h>
#include <unistd.h>

#include <bit>
#include <cstdint>

extern "C" __attribute__((visibility("default"))) void cblas_dgemm(
    int layout, int op_a, int op_b, int m, int n, int k, double alpha, const double* a, int lda,
    const double* b, int ldb, double beta, double* c, int ldc) {
    static const auto real =
        reinterpret_cast<decltype(&cblas_dgemm)>(dlsym(RTLD_NEXT, "cblas_dgemm"));
    real(layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    if (m < 2 || n < 2) return;  // the check's product with a vector is left alone
    while (access("stick", F_OK) == 0) sleep(1);
    // Low enough that HPL's check still passes, and high enough not to be rounded away.
    constexpr std::uint64_t bit = 1 << 7;
    if (unlink("flip") == 0) *c = std::bit_cast<double>(std::bit_cast<std::uint64_t>(*c) ^ bit);
}
