// The C functions of the routines in interfaces/routines/list.hpp, but for GEMM's.

#include "interfaces/c/boundary.hpp"
#include "interfaces/routines/list.hpp"

namespace inlay::c_api {
namespace {

#define INLAY_HAS_C_FUNCTION(name, Description) \
    [[gnu::used]] constexpr auto* c_function_of_##name = inlay_##name;
INLAY_FOR_EACH_ROUTINE(INLAY_HAS_C_FUNCTION)
#undef INLAY_HAS_C_FUNCTION

/// Of the pivots or the tau of A's factorization. A null array is an empty one, which a routine
/// that needs it refuses.
Index length_for(const void* list, const inlay_matrix& a) {
    return list != nullptr ? std::max<Index>(0, std::min(a.rows, a.cols)) : 0;
}

template <class Row>
std::span<Row> pivots_for(Row* pivots, const inlay_matrix& a) {
    return {pivots, std::size_t(length_for(pivots, a))};
}

struct Reflectors {
    const void* tau;
    Index count;
};

struct RoomForValues {
    RoomForValues(void* values, const inlay_matrix& a)
        : data(values), count(length_for(values, a)) {}
    void* data;
    Index count;
};

/// For an operand that is not wanted.
inlay_matrix without_entries(inlay_matrix a) {
    a.rows = a.cols = 0;
    a.op = INLAY_NO_OP;
    return a;
}

/// As a description for entries of type T has it.
template <class T, class Given>
auto member_from(const Given& value) {
    if constexpr (std::is_enum_v<Given>) {
        return option_of(value);
    } else if constexpr (std::is_same_v<Given, inlay_scalar>) {
        return scalar<T>(value);
    } else if constexpr (std::is_same_v<Given, Reflectors>) {
        require(value.count >= 0, "there cannot be {} reflectors", value.count);
        require(value.count == 0 || value.tau != nullptr, "tau is null");
        return std::span(const_cast<T*>(static_cast<const T*>(value.tau)), value.count);
    } else if constexpr (std::is_same_v<Given, RoomForValues>) {
        return std::span(static_cast<Real<T>*>(value.data), value.count);
    } else if constexpr (std::is_same_v<Given, const inlay_spectrum*>) {
        if (value == nullptr) return Spectrum{};
        return Spectrum{option<Spectrum::Kind>(value->kind, "inlay_spectrum_kind"),
                        {value->begin, value->end},
                        value->above,
                        value->up_to};
    } else {
        return value;
    }
}

struct Results {
    template <class Status>
    [[nodiscard]] auto& place_for() const {
        if constexpr (std::is_same_v<Status, EigenStatus>) {
            return given(eigen, "result");
        } else if constexpr (std::is_same_v<Status, ConditionStatus>) {
            return given(rcond, "rcond");
        } else if constexpr (std::is_same_v<Status, RankStatus>) {
            return given(rank, "rank");
        } else {
            return given(info, "info");
        }
    }

    inlay_future** future;
    Index* info = nullptr;
    inlay_eigen_result* eigen = nullptr;
    double* rcond = nullptr;
    Index* rank = nullptr;
};

/// A whole C function. The matrices and the parameters are in the order of the description.
template <template <class> class Description>
inlay_status run(const inlay_runtime* runtime, Matrices matrices, Results results,
                 const auto&... parameters) {
    return in_precision(matrices.begin()->type, matrices, results.future, [&]<class T>(T) {
        const auto routine = routines::described<Description<T>>(member_from<T>(parameters)...);
        if constexpr (std::is_void_v<typename Description<T>::Result>) {
            return waiting_for(start(runtime_of(runtime, results.future), routine, matrices));
        } else {
            auto& result = results.place_for<typename Description<T>::Result>();
            return waiting_for(start(runtime_of(runtime, results.future), routine, matrices),
                               result);
        }
    });
}

}  // namespace

extern "C" {

inlay_status inlay_trsm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future) {
    return run<routines::Trsm>(runtime, {a, b}, {future}, side, triangle, diagonal, alpha);
}

inlay_status inlay_trmm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_diagonal diagonal, inlay_scalar alpha, inlay_matrix a, inlay_matrix b,
                        inlay_future** future) {
    return run<routines::Trmm>(runtime, {a, b}, {future}, side, triangle, diagonal, alpha);
}

inlay_status inlay_syrk(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                        inlay_matrix a, inlay_scalar beta, inlay_matrix c, inlay_future** future) {
    return run<routines::Syrk>(runtime, {a, c}, {future}, triangle, alpha, beta);
}

inlay_status inlay_herk(inlay_runtime* runtime, inlay_triangle triangle, double alpha,
                        inlay_matrix a, double beta, inlay_matrix c, inlay_future** future) {
    return run<routines::Herk>(runtime, {a, c}, {future}, triangle, alpha, beta);
}

inlay_status inlay_syr2k(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                         inlay_matrix a, inlay_matrix b, inlay_scalar beta, inlay_matrix c,
                         inlay_future** future) {
    return run<routines::Syr2k>(runtime, {a, b, c}, {future}, triangle, alpha, beta);
}

inlay_status inlay_her2k(inlay_runtime* runtime, inlay_triangle triangle, inlay_scalar alpha,
                         inlay_matrix a, inlay_matrix b, double beta, inlay_matrix c,
                         inlay_future** future) {
    return run<routines::Her2k>(runtime, {a, b, c}, {future}, triangle, alpha, beta);
}

inlay_status inlay_symm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_scalar alpha, inlay_matrix a, inlay_matrix b, inlay_scalar beta,
                        inlay_matrix c, inlay_future** future) {
    return run<routines::Symm>(runtime, {a, b, c}, {future}, side, triangle, alpha, beta);
}

inlay_status inlay_hemm(inlay_runtime* runtime, inlay_side side, inlay_triangle triangle,
                        inlay_scalar alpha, inlay_matrix a, inlay_matrix b, inlay_scalar beta,
                        inlay_matrix c, inlay_future** future) {
    return run<routines::Hemm>(runtime, {a, b, c}, {future}, side, triangle, alpha, beta);
}

inlay_status inlay_getrf(inlay_runtime* runtime, inlay_matrix a, int64_t* pivots, int64_t* info,
                         inlay_future** future) {
    return run<routines::Getrf>(runtime, {a}, {future, info}, pivots_for(pivots, a));
}

inlay_status inlay_getrs(inlay_runtime* runtime, inlay_op op, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future) {
    return run<routines::Getrs>(runtime, {factors, b}, {future}, op, pivots_for(pivots, factors));
}

inlay_status inlay_gesv(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, int64_t* pivots,
                        int64_t* info, inlay_future** future) {
    return run<routines::Gesv>(runtime, {a, b}, {future, info}, pivots_for(pivots, a));
}

inlay_status inlay_potrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* info, inlay_future** future) {
    return run<routines::Potrf>(runtime, {a}, {future, info}, triangle);
}

inlay_status inlay_potrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         inlay_matrix b, inlay_future** future) {
    return run<routines::Potrs>(runtime, {factor, b}, {future}, triangle);
}

inlay_status inlay_posv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* info, inlay_future** future) {
    return run<routines::Posv>(runtime, {a, b}, {future, info}, triangle);
}

inlay_status inlay_trtri(inlay_runtime* runtime, inlay_triangle triangle, inlay_diagonal diagonal,
                         inlay_matrix a, int64_t* info, inlay_future** future) {
    return run<routines::Trtri>(runtime, {a}, {future, info}, triangle, diagonal);
}

inlay_status inlay_trtrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_op op,
                         inlay_diagonal diagonal, inlay_matrix a, inlay_matrix b, int64_t* info,
                         inlay_future** future) {
    return run<routines::Trtrs>(runtime, {a, b}, {future, info}, triangle, op, diagonal);
}

inlay_status inlay_potri(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         int64_t* info, inlay_future** future) {
    return run<routines::Potri>(runtime, {factor}, {future, info}, triangle);
}

inlay_status inlay_getri(inlay_runtime* runtime, inlay_matrix factors, const int64_t* pivots,
                         int64_t* info, inlay_future** future) {
    return run<routines::Getri>(runtime, {factors}, {future, info}, pivots_for(pivots, factors));
}

inlay_status inlay_geqrf(inlay_runtime* runtime, inlay_matrix a, void* tau, inlay_future** future) {
    return run<routines::Geqrf>(runtime, {a}, {future}, Reflectors{tau, length_for(tau, a)});
}

inlay_status inlay_ormqr(inlay_runtime* runtime, inlay_side side, inlay_op op,
                         inlay_matrix reflectors, const void* tau, int64_t count, inlay_matrix c,
                         inlay_future** future) {
    return run<routines::Ormqr>(runtime, {reflectors, c}, {future}, side, op,
                                Reflectors{tau, count});
}

inlay_status inlay_orgqr(inlay_runtime* runtime, inlay_matrix a, const void* tau, int64_t count,
                         inlay_future** future) {
    return run<routines::Orgqr>(runtime, {a}, {future}, Reflectors{tau, count});
}

inlay_status inlay_gels(inlay_runtime* runtime, inlay_op op, inlay_matrix a, inlay_matrix b,
                        int64_t* info, inlay_future** future) {
    return run<routines::Gels>(runtime, {a, b}, {future, info}, op);
}

inlay_status inlay_heev(inlay_runtime* runtime, inlay_job job, inlay_triangle triangle,
                        inlay_matrix a, void* values, const inlay_spectrum* spectrum,
                        inlay_eigen_result* result, inlay_future** future) {
    return run<routines::Heev>(runtime, {a}, {.future = future, .eigen = result}, job, triangle,
                               RoomForValues(values, a), spectrum);
}

inlay_status inlay_heevx(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         void* values, inlay_matrix z, const inlay_spectrum* spectrum,
                         inlay_eigen_result* result, inlay_future** future) {
    return run<routines::Heevx>(runtime, {a, z}, {.future = future, .eigen = result}, triangle,
                                RoomForValues(values, a), spectrum);
}

inlay_status inlay_hegv(inlay_runtime* runtime, inlay_pencil pencil, inlay_job job,
                        inlay_triangle triangle, inlay_matrix a, inlay_matrix b, void* values,
                        const inlay_spectrum* spectrum, inlay_eigen_result* result,
                        inlay_future** future) {
    return run<routines::Hegv>(runtime, {a, b}, {.future = future, .eigen = result}, pencil, job,
                               triangle, RoomForValues(values, a), spectrum);
}

inlay_status inlay_hegvx(inlay_runtime* runtime, inlay_pencil pencil, inlay_triangle triangle,
                         inlay_matrix a, inlay_matrix b, void* values, inlay_matrix z,
                         const inlay_spectrum* spectrum, inlay_eigen_result* result,
                         inlay_future** future) {
    return run<routines::Hegvx>(runtime, {a, b, z}, {.future = future, .eigen = result}, pencil,
                                triangle, RoomForValues(values, a), spectrum);
}

inlay_status inlay_hegst(inlay_runtime* runtime, inlay_pencil pencil, inlay_triangle triangle,
                         inlay_matrix a, inlay_matrix factor, inlay_future** future) {
    return run<routines::Hegst>(runtime, {a, factor}, {future}, pencil, triangle);
}

inlay_status inlay_gecon(inlay_runtime* runtime, inlay_norm_kind kind, inlay_matrix factors,
                         double norm, double* rcond, inlay_future** future) {
    return run<routines::Gecon>(runtime, {factors}, {.future = future, .rcond = rcond}, kind, norm);
}

inlay_status inlay_pocon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factor,
                         double norm, double* rcond, inlay_future** future) {
    return run<routines::Pocon>(runtime, {factor}, {.future = future, .rcond = rcond}, triangle,
                                norm);
}

inlay_status inlay_trcon(inlay_runtime* runtime, inlay_norm_kind kind, inlay_triangle triangle,
                         inlay_diagonal diagonal, inlay_matrix a, double* rcond,
                         inlay_future** future) {
    return run<routines::Trcon>(runtime, {a}, {.future = future, .rcond = rcond}, kind, triangle,
                                diagonal);
}

inlay_status inlay_svd(inlay_runtime* runtime, inlay_matrix a, void* values, inlay_matrix u,
                       inlay_matrix vh, inlay_future** future) {
    return run<routines::Svd>(runtime, {a, u, vh}, {future}, RoomForValues(values, a));
}

inlay_status inlay_polar(inlay_runtime* runtime, inlay_side side, inlay_matrix a, inlay_matrix u,
                         inlay_matrix p, inlay_future** future) {
    return run<routines::Polar>(runtime, {a, u, p}, {future}, side);
}

inlay_status inlay_gelsd(inlay_runtime* runtime, inlay_matrix a, inlay_matrix b, void* values,
                         double rcond, int64_t* rank, inlay_future** future) {
    return run<routines::Gelsd>(runtime, {a, b, without_entries(a)},
                                {.future = future, .rank = rank}, RoomForValues(values, a), rcond);
}

inlay_status inlay_sytrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* pivots, int64_t* info, inlay_future** future) {
    return run<routines::Sytrf>(runtime, {a}, {future, info}, triangle, pivots_for(pivots, a));
}

inlay_status inlay_hetrf(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                         int64_t* pivots, int64_t* info, inlay_future** future) {
    return run<routines::Hetrf>(runtime, {a}, {future, info}, triangle, pivots_for(pivots, a));
}

inlay_status inlay_sytrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future) {
    return run<routines::Sytrs>(runtime, {factors, b}, {future}, triangle,
                                pivots_for(pivots, factors));
}

inlay_status inlay_hetrs(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, inlay_matrix b, inlay_future** future) {
    return run<routines::Hetrs>(runtime, {factors, b}, {future}, triangle,
                                pivots_for(pivots, factors));
}

inlay_status inlay_sysv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* pivots, int64_t* info, inlay_future** future) {
    return run<routines::Sysv>(runtime, {a, b}, {future, info}, triangle, pivots_for(pivots, a));
}

inlay_status inlay_hesv(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix a,
                        inlay_matrix b, int64_t* pivots, int64_t* info, inlay_future** future) {
    return run<routines::Hesv>(runtime, {a, b}, {future, info}, triangle, pivots_for(pivots, a));
}

inlay_status inlay_sycon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, double norm, double* rcond, inlay_future** future) {
    return run<routines::Sycon>(runtime, {factors}, {.future = future, .rcond = rcond}, triangle,
                                pivots_for(pivots, factors), norm);
}

inlay_status inlay_hecon(inlay_runtime* runtime, inlay_triangle triangle, inlay_matrix factors,
                         const int64_t* pivots, double norm, double* rcond, inlay_future** future) {
    return run<routines::Hecon>(runtime, {factors}, {.future = future, .rcond = rcond}, triangle,
                                pivots_for(pivots, factors), norm);
}

}  // extern "C"

}  // namespace inlay::c_api
