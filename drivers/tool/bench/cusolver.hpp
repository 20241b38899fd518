#pragma once
// The peers in cuSOLVER. It is empty in a build without CUDA.

#ifdef INLAY_WITH_CUDA

#include "codelets/vendor/cusolver.hpp"
#include "drivers/tool/bench/card.hpp"

namespace inlay::bench {

using cusolver::check;

/// Each routine returns its seconds, which leave out the allocation of its workspace.
template <class T>
class Cusolver {
public:
    explicit Cusolver(Card& card) : card_(card), info_(card.array<int>({1, 1})) {}

    [[nodiscard]] cusolverDnHandle_t handle() const { return cusolver::handle_of(card_.stream()); }

    double getrf(Block<T> a) {
        pivots_ = card_.array<Index>({std::min(a.rows, a.cols), 1});
        const auto factor = [&](auto solver, auto... rest) {
            return cusolverDnXgetrf(solver, nullptr, a.rows, a.cols, type, a.data, a.ld,
                                    pivots_->data(), type, rest...);
        };
        const auto query = [&](auto solver, auto... sizes) {
            return cusolverDnXgetrf_bufferSize(solver, nullptr, a.rows, a.cols, type, a.data, a.ld,
                                               type, sizes...);
        };
        return in_bytes(query, factor);
    }
    double getrs(Block<T> a, Block<T> b) {
        return plain(cusolverDnXgetrs, nullptr, CUBLAS_OP_N, a.rows, b.cols, type, a.data, a.ld,
                     pivots_.value().data(), type, b.data, b.ld);
    }

    double potrf(Triangle triangle, Block<T> a) {
        return in_bytes(cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, nullptr,
                        cublas::fill(triangle), a.rows, type, a.data, a.ld, type);
    }
    double potrs(Triangle triangle, Block<T> a, Block<T> b) {
        return plain(cusolverDnXpotrs, nullptr, cublas::fill(triangle), a.rows, b.cols, type,
                     a.data, a.ld, type, b.data, b.ld);
    }
    double potri(Triangle triangle, Block<T> a) {
        return in_entries(
            form_for<T>(cusolverDnSpotri_bufferSize, cusolverDnDpotri_bufferSize,
                        cusolverDnCpotri_bufferSize, cusolverDnZpotri_bufferSize),
            form_for<T>(cusolverDnSpotri, cusolverDnDpotri, cusolverDnCpotri, cusolverDnZpotri),
            cublas::fill(triangle), narrow(a.rows), cublas::entries(a), narrow(a.ld));
    }
    double trtri(Triangle triangle, Block<T> a) {
        return in_bytes(cusolverDnXtrtri_bufferSize, cusolverDnXtrtri, cublas::fill(triangle),
                        CUBLAS_DIAG_NON_UNIT, a.rows, type, a.data, a.ld);
    }

    /// Its pivots are ints, and the solve wants them wider.
    double sytrf(Triangle triangle, Block<T> a) {
        const Array<int> found = card_.array<int>({a.rows, 1});
        const auto query = [&](auto solver, auto /*fill*/, int n, auto entries, int ld,
                               int* /*pivots*/, int* count) {
            return form_for<T>(cusolverDnSsytrf_bufferSize, cusolverDnDsytrf_bufferSize,
                               cusolverDnCsytrf_bufferSize,
                               cusolverDnZsytrf_bufferSize)(solver, n, entries, ld, count);
        };
        const double seconds = in_entries(
            query,
            form_for<T>(cusolverDnSsytrf, cusolverDnDsytrf, cusolverDnCsytrf, cusolverDnZsytrf),
            cublas::fill(triangle), narrow(a.rows), cublas::entries(a), narrow(a.ld), found.data());
        std::vector<int> pivots(a.rows);
        gpu::copy_to_host(pivots.data(), found.data(), a.rows * sizeof(int));
        const std::vector<Index> wide(pivots.begin(), pivots.end());
        pivots_ = card_.array<Index>({a.rows, 1});
        gpu::check(
            cudaMemcpy(pivots_->data(), wide.data(), a.rows * sizeof(Index), cudaMemcpyDefault),
            "a peer's set-up");
        return seconds;
    }
    double sytrs(Triangle triangle, Block<T> a, Block<T> b) {
        return in_bytes(cusolverDnXsytrs_bufferSize, cusolverDnXsytrs, cublas::fill(triangle),
                        a.rows, b.cols, type, a.data, a.ld, pivots_.value().data(), type, b.data,
                        b.ld);
    }

    double geqrf(Block<T> a) {
        tau_ = card_.array<T>({a.cols, 1});
        return in_bytes(cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, nullptr, a.rows, a.cols,
                        type, a.data, a.ld, type, tau_->data(), type);
    }
    /// C = Q^H C.
    double ormqr(Block<T> a, Block<T> c) {
        return in_entries(
            form_for<T>(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize,
                        cusolverDnCunmqr_bufferSize, cusolverDnZunmqr_bufferSize),
            form_for<T>(cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr, cusolverDnZunmqr),
            CUBLAS_SIDE_LEFT, is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T, narrow(c.rows),
            narrow(c.cols), narrow(a.cols), cublas::entries(a), narrow(a.ld),
            cublas::entries(tau_.value().block()), cublas::entries(c), narrow(c.ld));
    }
    double orgqr(Block<T> a) {
        return in_entries(
            form_for<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                        cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize),
            form_for<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr),
            narrow(a.rows), narrow(a.cols), narrow(a.cols), cublas::entries(a), narrow(a.ld),
            cublas::entries(tau_.value().block()));
    }

    double heevd(Job job, Triangle triangle, Block<T> a) {
        const Array<Real<T>> values = card_.array<Real<T>>({a.rows, 1});
        return in_bytes(cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, nullptr, mode_of(job),
                        cublas::fill(triangle), a.rows, type, a.data, a.ld,
                        cublas::data_type<Real<T>>, values.data(), type);
    }
    double hegvd(Job job, Triangle triangle, Block<T> a, Block<T> b) {
        const Array<Real<T>> values = card_.array<Real<T>>({a.rows, 1});
        return in_entries(
            form_for<T>(cusolverDnSsygvd_bufferSize, cusolverDnDsygvd_bufferSize,
                        cusolverDnChegvd_bufferSize, cusolverDnZhegvd_bufferSize),
            form_for<T>(cusolverDnSsygvd, cusolverDnDsygvd, cusolverDnChegvd, cusolverDnZhegvd),
            CUSOLVER_EIG_TYPE_1, mode_of(job), cublas::fill(triangle), narrow(a.rows),
            cublas::entries(a), narrow(a.ld), cublas::entries(b), narrow(b.ld), values.data());
    }
    /// cuSOLVER has none. Two solves on the whole matrix have twice the operations.
    double hegst(Triangle triangle, Block<T> a, Block<T> factor) {
        return Card::time([&] {
            for (const auto side : {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT}) {
                const bool plain_side = (side == CUBLAS_SIDE_LEFT) == (triangle == Triangle::lower);
                card_.blas(form_for<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm), side,
                           cublas::fill(triangle), plain_side ? CUBLAS_OP_N : CUBLAS_OP_C,
                           CUBLAS_DIAG_NON_UNIT, a.rows, a.cols, T(1), factor, a);
            }
        });
    }

    /// Its quickest SVD with vectors.
    double gesvdp(Block<T> a, Block<T> u, Block<T> v) {
        const Array<Real<T>> values = card_.array<Real<T>>({a.cols, 1});
        double perturbation = 0;
        const int thin = 1;
        return in_bytes(
            cusolverDnXgesvdp_bufferSize,
            [&](auto... arguments) { return cusolverDnXgesvdp(arguments..., &perturbation); },
            nullptr, CUSOLVER_EIG_MODE_VECTOR, thin, a.rows, a.cols, type, a.data, a.ld,
            cublas::data_type<Real<T>>, values.data(), type, u.data, u.ld, type, v.data, v.ld,
            type);
    }
    /// The values alone.
    double gesvd(Block<T> a) {
        const Array<Real<T>> values = card_.array<Real<T>>({a.cols, 1});
        return in_bytes(cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, nullptr, 'N', 'N', a.rows,
                        a.cols, type, a.data, a.ld, cublas::data_type<Real<T>>, values.data(), type,
                        nullptr, a.rows, type, nullptr, a.cols, type);
    }

private:
    static cusolverEigMode_t mode_of(Job job) {
        return job == Job::vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    }
    static constexpr cudaDataType type = cublas::data_type<T>;

    double plain(auto routine, auto... arguments) {
        gpu::check(cudaMemset(info_.data(), 0, sizeof(int)), "a peer's set-up");
        const double seconds =
            Card::time([&] { check(routine(handle(), arguments..., info_.data())); });
        int info = 0;
        gpu::copy_to_host(&info, info_.data(), sizeof info);
        if (info != 0) fail(Fault::task, "cuSOLVER gave info = {}", info);
        return seconds;
    }
    /// The newer routines count their workspace in bytes, on the device and on the host.
    double in_bytes(auto query, auto routine, auto... arguments) {
        std::size_t on_device = 0;
        std::size_t on_host = 0;
        check(query(handle(), arguments..., &on_device, &on_host));
        const Array<char> work = card_.bytes(on_device);
        std::vector<char> host_work(on_host);
        return plain(routine, arguments..., work.data(), on_device, host_work.data(), on_host);
    }
    double in_entries(auto query, auto routine, auto... arguments) {
        int count = 0;
        check(query(handle(), arguments..., &count));
        const Array<char> work = card_.bytes(count * sizeof(T));
        return plain(routine, arguments..., reinterpret_cast<cublas::Own<T>*>(work.data()), count);
    }

    Card& card_;
    Array<int> info_;
    std::optional<Array<Index>> pivots_;
    std::optional<Array<T>> tau_;
};

}  // namespace inlay::bench

#endif
