// It calls each kind of template that the library holds, so that its symbols must be the same.

#include <array>
#include <inlay/inlay.hpp>

int main() {
    const inlay::Runtime runtime({.cpus = 1, .gpus = 0});
    std::array<double, 3> x{};
    const auto a = inlay::view(x.data(), 1, 1, 1);
    const auto b = inlay::view(&x[1], 1, 1, 1);
    const auto c = inlay::view(&x[2], 1, 1, 1);
    fill_random(runtime, a, inlay::Random::uniform(1));
    fill(runtime, a, [](inlay::Index, inlay::Index) { return 2.0; });
    copy(runtime, a, b);
    gemm(runtime, 1, a, b, 0, c);
    gemm(runtime, 3, batch(a, 1, 0), batch(b, 1, 0), 1, batch(c, 1, 0));
    potrf(runtime, inlay::Triangle::lower, batch(c, 1, 0));
    potrf(runtime, inlay::Triangle::lower, c);
    const inlay::LdlFactorization factors(runtime, inlay::Triangle::lower, a);
    const inlay::Factorization others(runtime, b);
    const bool agree = factors.log_det().sign == others.log_det().sign;
    return agree && norm(runtime, inlay::Norm::max, c) == 2 ? 0 : 1;
}
