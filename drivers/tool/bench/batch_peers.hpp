#pragma once
// The peers for batches, in cuBLAS and cuSOLVER. It is empty in a build without CUDA.

#ifdef INLAY_WITH_CUDA

#include "drivers/tool/bench/cusolver.hpp"

namespace inlay::bench {

/// A's items are square, and each operand's stand side by side. The tables of their addresses, and
/// all workspace, are made outside the time.
template <class T>
class BatchPeers {
public:
    BatchPeers(Card& card, Block<T> a, Block<T> b, std::function<void()> refill)
        : card_(card), a_(a), b_(b), refill_(std::move(refill)) {}

    /// Of a second run: a new handle sets itself up in its first.
    double time(std::string_view routine) {
        if (routine == "getrf") return second_run({}, [&] { getrf(); });
        if (routine == "getrs") return second_run([&] { getrf(); }, [&] { getrs(); });
        if (routine == "gesv") return second_run({}, [&] { getrf(), getrs(); });
        if (routine == "getri") return time_getri();
        if (routine == "potrf") return second_run({}, [&] { potrf(); });
        if (routine == "potrs") return second_run([&] { potrf(); }, [&] { potrs(); });
        if (routine == "posv") return second_run({}, [&] { potrf(), potrs(); });
        if (routine == "trsm") return second_run({}, [&] { trsm(); });
        if (routine == "geqrf") return time_geqrf();
        if (routine == "gels") return second_run({}, [&] { gels(); });
        return routine == "heev" ? time_heev() : time_svd();
    }

private:
    using Own = cublas::Own<T>;
    static constexpr int largest_for_jacobi = 32;

    double second_run(const std::function<void()>& prepare, const std::function<void()>& work) {
        double seconds = 0;
        for (int run = 0; run < 2; ++run) {
            refill_();
            if (prepare) prepare();
            seconds = Card::time(work);
        }
        return seconds;
    }
    Array<Own*> table_of(Block<T> all) {
        std::vector<Own*> addresses(count_);
        for (Index i = 0; i < count_; ++i)
            addresses[i] = cublas::entries(all) + i * all.rows * (all.cols / count_);
        Array<Own*> table = card_.array<Own*>({count_, 1});
        gpu::check(
            cudaMemcpy(static_cast<void*>(table.data()), static_cast<const void*>(addresses.data()),
                       count_ * sizeof(Own*), cudaMemcpyDefault),
            "a peer's set-up");
        return table;
    }
    template <class Entry>
    Array<Entry> for_each_item(Index entries) {
        return card_.array<Entry>({entries * count_, 1});
    }
    void blas(auto routine, auto... arguments) {
        gpu::check(routine(card_.stream().cublas(), arguments..., count_), "a peer in cuBLAS");
    }

#define INLAY_TYPED(prefix, name) \
    form_for<T>(prefix##S##name, prefix##D##name, prefix##C##name, prefix##Z##name)

    void getrf() {
        blas(INLAY_TYPED(cublas, getrfBatched), n_, as_.data(), n_, pivots_.data(), infos_.data());
    }
    void getrs() {
        blas(INLAY_TYPED(cublas, getrsBatched), CUBLAS_OP_N, n_, 1, as_.data(), n_, pivots_.data(),
             bs_.data(), n_, &info_);
    }
    /// Its inverses go to another array.
    double time_getri() {
        const Array<T> inverses = for_each_item<T>(Index{n_} * n_);
        const Array<Own*> table = table_of({inverses.data(), n_, a_.cols, n_});
        return second_run([&] { getrf(); },
                          [&] {
                              blas(INLAY_TYPED(cublas, getriBatched), n_, as_.data(), n_,
                                   pivots_.data(), table.data(), n_, infos_.data());
                          });
    }
    void potrf() {
        check(INLAY_TYPED(cusolverDn, potrfBatched)(solver_.handle(), CUBLAS_FILL_MODE_LOWER, n_,
                                                    as_.data(), n_, infos_.data(), count_));
    }
    void potrs() {
        check(INLAY_TYPED(cusolverDn, potrsBatched)(solver_.handle(), CUBLAS_FILL_MODE_LOWER, n_, 1,
                                                    as_.data(), n_, bs_.data(), n_, infos_.data(),
                                                    count_));
    }
    void trsm() {
        const Own one = cublas::scalar(T(1));
        blas(INLAY_TYPED(cublas, trsmBatched), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER,
             CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n_, n_, &one, as_.data(), n_, bs_.data(), n_);
    }
    double time_geqrf() {
        return second_run({}, [&] {
            blas(INLAY_TYPED(cublas, geqrfBatched), n_, n_, as_.data(), n_, bs_.data(), &info_);
        });
    }
    void gels() {
        blas(INLAY_TYPED(cublas, gelsBatched), CUBLAS_OP_N, n_, n_, 1, as_.data(), n_, bs_.data(),
             n_, &info_, infos_.data());
    }

    /// The quicker of its two methods.
    double time_heev() {
        const Array<Real<T>> values = for_each_item<Real<T>>(n_);
        double best = HUGE_VAL;
#if CUSOLVER_VERSION >= 11701
        const int most = std::min(count_, 1 << 14);  // it fails on many more
        const auto general = [&](auto routine, Index first, auto... rest) {
            constexpr cudaDataType type = cublas::data_type<T>;
            check(routine(solver_.handle(), nullptr, CUSOLVER_EIG_MODE_VECTOR,
                          CUBLAS_FILL_MODE_LOWER, n_, type, &a_(0, first * n_), n_,
                          cublas::data_type<Real<T>>, values.data() + first * n_, type, rest...,
                          std::min<Index>(most, count_ - first)));
        };
        std::size_t on_device = 0;
        std::size_t on_host = 0;
        general(cusolverDnXsyevBatched_bufferSize, 0, &on_device, &on_host);
        const Array<char> room = card_.bytes(on_device);
        std::vector<char> host_room(on_host);
        best = second_run({}, [&] {
            for (Index first = 0; first < count_; first += most) {
                general(cusolverDnXsyevBatched, first, room.data(), on_device, host_room.data(),
                        on_host, infos_.data());
            }
        });
        if (n_ > largest_for_jacobi) return best;
#endif
        syevjInfo_t settings = nullptr;
        check(cusolverDnCreateSyevjInfo(&settings));
        const gpu::Owned<syevjInfo_t, cusolverDnDestroySyevjInfo> owned(settings);
        const auto jacobi = [&](auto routine, auto... rest) {
            check(routine(solver_.handle(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n_,
                          cublas::entries(a_), n_, values.data(), rest..., settings, count_));
        };
        int entries = 0;
        jacobi(form_for<T>(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
                           cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize),
               &entries);
        const Array<T> work = card_.array<T>({entries, 1});
        return std::min(best, second_run({}, [&] {
                            jacobi(form_for<T>(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched,
                                               cusolverDnCheevjBatched, cusolverDnZheevjBatched),
                                   cublas::entries(work.block()), entries, infos_.data());
                        }));
    }

    /// Larger items have no call for a batch, so each has its own.
    double time_svd() {
        const Array<T> right = for_each_item<T>(Index{n_} * n_);
        const Block<T> v{right.data(), n_, a_.cols, n_};
        if (n_ > largest_for_jacobi) {
            const auto one = [&](Index i) {
                const auto item = [&](Block<T> all) { return all.sub(0, i * n_, n_, n_); };
                return solver_.gesvdp(item(a_), item(b_), item(v));
            };
            one(0);
            refill_();
            double seconds = 0;
            for (Index i = 0; i < count_; ++i) seconds += one(i);
            return seconds;
        }
        const Array<Real<T>> values = for_each_item<Real<T>>(n_);
        gesvdjInfo_t settings = nullptr;
        check(cusolverDnCreateGesvdjInfo(&settings));
        const gpu::Owned<gesvdjInfo_t, cusolverDnDestroyGesvdjInfo> owned(settings);
        const auto jacobi = [&](auto routine, auto... rest) {
            check(routine(solver_.handle(), CUSOLVER_EIG_MODE_VECTOR, n_, n_, cublas::entries(a_),
                          n_, values.data(), cublas::entries(b_), n_, cublas::entries(v), n_,
                          rest..., settings, count_));
        };
        int entries = 0;
        jacobi(INLAY_TYPED(cusolverDn, gesvdjBatched_bufferSize), &entries);
        const Array<T> work = card_.array<T>({entries, 1});
        return second_run({}, [&] {
            jacobi(INLAY_TYPED(cusolverDn, gesvdjBatched), cublas::entries(work.block()), entries,
                   infos_.data());
        });
    }

#undef INLAY_TYPED

    Card& card_;
    Block<T> a_;
    Block<T> b_;
    std::function<void()> refill_;
    int n_ = narrow(a_.rows);
    int count_ = narrow(a_.cols / a_.rows);
    int info_ = 0;
    Cusolver<T> solver_{card_};
    Array<Own*> as_ = table_of(a_);
    Array<Own*> bs_ = table_of(b_);
    Array<int> pivots_ = for_each_item<int>(n_);
    Array<int> infos_ = for_each_item<int>(1);
};

}  // namespace inlay::bench

#endif
