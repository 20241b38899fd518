#pragma once
// One routine's operands for one run, and the ways to time and check it on them.

#include "codelets/entrywise/row_norms.hpp"
#include "drivers/tool/bench/contest.hpp"
#include "drivers/tool/bench/cusolver.hpp"
#include "drivers/tool/bench/fortran.hpp"
#include "drivers/tool/bench/workload.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::bench {

/// A kind of trial is a template over the type, with a constructor that generates the operands and
/// a static `flops(load)` for one call. It may hide the statics below with its own.
class Trial {
public:
    /// Calls that are too short to time alone are repeated.
    static int calls(const Workload& /*load*/) { return 1; }
    /// A larger case on a GPU first runs at this order, to load kernels and raise the clocks.
    static constexpr Index warm_up_order = 16384;
    static constexpr const char* gpu_library = "cuBLAS";

    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    virtual ~Trial() = default;

    /// What Inlay does untimed. On a GPU that is a first call, as the peers make.
    virtual void warm_up();
    /// Inlay's call with this number. The result is empty if the call has been waited for.
    virtual std::optional<Future<>> start(int call) = 0;
    /// Puts back what a call has overwritten and the next one reads.
    virtual void restore() {}
    /// Whether its algorithm names stages, whose times are worth another call.
    [[nodiscard]] virtual bool has_stages() const { return false; }
    /// Of Inlay's result, scaled so that a few units are good. Collective.
    virtual double error() = 0;

    // The peers' seconds for all calls. A GPU's is run again and again, unless it is of a batch.
    virtual double time_on_host() = 0;
#ifdef INLAY_WITH_CUDA
    virtual double time_on_gpu(Card& card, int call_count) = 0;
#endif

    /// Of this rank's part of the operands.
    [[nodiscard]] double bytes() const {
        return bytes_;
    }

protected:
    Trial(const Runtime& runtime, const Workload& load)
        : runtime_(load.queued ? runtime : runtime.blocking()), load_(load) {}

    [[nodiscard]] const Runtime& runtime() const {
        return runtime_;
    }
    [[nodiscard]] const Workload& load() const {
        return load_;
    }

    template <class T>
    RandomMatrix<T> generate(Shape shape, Random entries, std::optional<double> diagonal = {}) {
        RandomMatrix<T> matrix(runtime_, load_, shape, entries, diagonal);
        bytes_ += sizeof(T) * Shape{matrix.block().rows, matrix.block().cols}.entries();
        return matrix;
    }

    template <class Routine, class... Matrices>
    auto call(const Routine& routine, const Matrices&... operands) const {
        return routines::start(runtime_, routine, {operands.matrix().untyped()...});
    }

    /// One of the last columns that starts a block, among so many or among B's.
    [[nodiscard]] Index late_column(std::optional<Index> count = {}) const {
        const Index unit = load_.distribution ? load_.distribution->col_block : 1;
        return (count.value_or(load_.rhs) - 1) / unit * unit;
    }

    /// How far y is from A x, in the worst of some rows, over eps sqrt(N) sum |a| |x|. A's entries
    /// come from a function, and the sums are in double precision.
    template <class T>
    double error_of(const std::function<Wide<T>(Index, Index)>& a, const std::vector<Wide<T>>& x,
                    const std::vector<Wide<T>>& y) const {
        const double eps = std::numeric_limits<Real<Compute<T>>>::epsilon();
        double worst = 0;
        for (Index row = std::ssize(y) - 1; row >= 0 && runtime_.rank() == 0;
             row -= std::ssize(y) / 8 + 1) {
            Wide<T> sum = 0;
            double scale = 0;
            for (Index k = 0; k < std::ssize(x); ++k) {
                const Wide<T> term = a(row, k) * x[k];
                sum += term;
                scale += std::abs(term);
            }
            const double rounding =
                Narrow<T> ? std::ldexp(std::abs(sum), -codelets::FillRandom<T>::digits) + 0x1p-24
                          : 0;
            const double excess = std::abs(sum - y[row]) - rounding;
            worst = join_norms(codelets::VectorNorm::max, worst,
                               excess / (eps * std::sqrt(x.size()) * scale));
        }
        return worst;
    }
    /// The same for the matrix as it was generated.
    template <class T>
    double error_of(const RandomMatrix<T>& a, const std::vector<Wide<T>>& x,
                    const std::vector<Wide<T>>& y) const {
        return error_of<T>(std::bind_front(&RandomMatrix<T>::given, &a), x, y);
    }

private:
    Runtime runtime_;
    Workload load_;
    double bytes_ = 0;
};

double seconds_of(const std::function<void()>& work);

inline char letter_of(Triangle triangle) {
    return triangle == Triangle::lower ? 'L' : 'U';
}

/// Of a routine on the square matrix, and on B if it takes one.
template <class Routine>
double flops_on_system(const Routine& routine, const Workload& load) {
    if constexpr (Routine::operands.size() == 1) {
        return routine.flops(load.square());
    } else {
        return routine.flops(load.square(), load.columns());
    }
}

/// Each of its runs does a small case first, untimed.
Contender warmed_up(std::string name, const Runtime& runtime, const Workload& load, double flops,
                    const std::function<Sample(const Workload&)>& run,
                    Index order_on_gpu = Trial::warm_up_order);

/// A kind of trial, for one workload.
struct Trials {
    const Runtime& runtime;
    Workload load;
    double flops;  ///< Of all calls.
    int calls;
    Index warm_up_order;
    const char* gpu_library;
    std::function<std::unique_ptr<Trial>(const Workload&)> generate;

    /// With its error and workspace. Collective.
    [[nodiscard]] Contender inlay() const;
    /// On one rank: NVIDIA's library on the first GPU, with the data already there, or else BLAS
    /// and LAPACK with a thread for each CPU worker.
    [[nodiscard]] std::vector<Contender> peers() const;
    [[nodiscard]] Contender contender(std::string name,
                                      const std::function<Sample(const Workload&)>& run) const {
        return warmed_up(std::move(name), runtime, load, flops, run, warm_up_order);
    }
};

/// Throws for a type that the kind does not take.
template <template <class> class Kind>
Trials trials_of(const Runtime& runtime, const Workload& load) {
    return with_type(load.type, [&]<class T>(T /*type*/) -> Trials {
        if constexpr (requires { typename Kind<T>; }) {
            const int calls = Kind<T>::calls(load);
            return {runtime,
                    load,
                    calls * Kind<T>::flops(load),
                    calls,
                    Kind<T>::warm_up_order,
                    Kind<T>::gpu_library,
                    [&runtime](const Workload& sized) {
                        return std::make_unique<Kind<T>>(runtime, sized);
                    }};
        }
        fail(Fault::invalid_argument, "only gemm and batched take the type {}", load.type);
    });
}

}  // namespace inlay::bench
