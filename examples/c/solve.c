/* Solves A x = b through the C interface. */

#include <inlay/inlay.h>
#include <stdio.h>
#include <stdlib.h>

enum { n = 1000 };
static double entries[n * n], rhs[n], ones[n];

static void check(inlay_status status) {
    if (status == INLAY_OK) return;
    fprintf(stderr, "%s\n", inlay_last_error());
    exit(1);
}

int main(void) {
    const inlay_matrix a = inlay_view(INLAY_DOUBLE, entries, n, n, n);
    const inlay_matrix b = inlay_view(INLAY_DOUBLE, rhs, n, 1, n);
    const inlay_matrix x = inlay_view(INLAY_DOUBLE, ones, n, 1, n);
    for (int i = 0; i < n; ++i) ones[i] = 1;

    inlay_runtime* runtime = NULL;
    int64_t info = 0;
    check(inlay_start(NULL, &runtime));
    check(inlay_fill_normal(runtime, a, 1, 0, 1, NULL));
    check(inlay_gemm(runtime, inlay_real(1), a, x, inlay_real(0), b, INLAY_EXACT, NULL));
    check(inlay_gesv(runtime, a, b, NULL, &info, NULL));

    double error = 0;
    for (int i = 0; i < n; ++i) rhs[i] -= 1;
    check(inlay_norm(runtime, INLAY_MAX_NORM, b, &error, NULL));
    inlay_stop(runtime);
    printf("largest error: %.1e\n", error);
    return info == 0 && error < 1e-8 ? 0 : 1;
}
