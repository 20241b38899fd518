// Solves A x = b in the program's own memory.

#include <cstdio>
#include <inlay/inlay.hpp>
#include <vector>

int main() try {
    constexpr inlay::Index n = 1000;
    std::vector<double> entries(n * n);
    std::vector<double> rhs(n);
    const std::vector<double> ones(n, 1.0);

    const inlay::Runtime runtime;
    const auto a = inlay::view(entries.data(), n, n, n);
    const auto b = inlay::view(rhs.data(), n, 1, n);
    inlay::fill_random(runtime, a, inlay::Random::normal(1));
    inlay::gemm(runtime, 1.0, a, inlay::view(ones.data(), n, 1, n), 0.0, b);
    if (inlay::gesv(runtime, a, b).singular()) return 1;

    for (double& x : rhs) x -= 1;
    const double error = inlay::norm(runtime, inlay::Norm::max, b);
    std::printf("largest error: %.1e\n", error);
    return error < 1e-8 ? 0 : 1;
} catch (const inlay::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
