#include "algorithms/svd/svd_plan.hpp"

#include "algorithms/qr/qr_plan.hpp"
#include "codelets/svd/polar_svd.hpp"
#include "codelets/svd/vendor_svd.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

/// In stages. On cores they have twice the eigensolver's work. On a GPU, the chain of kernels
/// counts.
double seconds_of_svd(const Target& target, const MatrixInfo& a, Index vectors) {
    const double on_gpu = (vectors > 0 ? tuning::svd_over_eigen : 1) *
                          (a.entry_bytes > a.real_bytes ? tuning::complex_svd_over_real : 1);
    return (target.own.gpus > 0 ? on_gpu : 2) * seconds_of_stages(target, a, vectors);
}

/// Builds the plan for a matrix of any shape, from that for the tall one that is decomposed.
class SvdPlanner {
public:
    SvdPlanner(const Target& target, const MatrixInfo& a, bool least_squares, Index vectors)
        : target_(target),
          wide_(a.rows < a.cols),
          tall_(a.transposed_if(wide_)),
          by_qr_(least_squares || reduces_by_qr(tall_.shape())),
          core_(tall_) {
        if (by_qr_) core_.rows = core_.cols;
        core_.local = {core_.rows, ceil_div(core_.cols, core_.grid.ranks())};
        const VendorCall call =
            vendors_svd(target.engine, core_, vectors, a.block && target.engine.ranks().size() > 1);
        // The stages form a least-squares problem's vectors only if its rank is not full.
        if (!vendor_is_quicker(target, core_, call,
                               seconds_of_svd(target, core_, least_squares ? 0 : vectors))) {
            plan_in_stages(vectors);
        } else {
            plan_by_vendor(call, vectors);
        }
        if (by_qr_) {
            const Plan qr = plan_qr(target, tall_);
            plan_.workspace = std::max(plan_.workspace, qr.workspace);
            add_copy_of(a);
            add(qr.tilings.front().transposed_if(wide_));
        } else {
            add(tiling_for_sweep(target, a));
        }
    }

    [[nodiscard]] bool is_wide() const { return wide_; }

    void add(const Tiling& tiling) { plan_.tilings.push_back(tiling); }
    /// Of a matrix that is multiplied by Q, or its transpose.
    void add_through_q(const MatrixInfo& z, bool transposed) {
        const Plan qr = plan_qr(target_, tall_, z.transposed_if(transposed));
        add(qr.tilings.back().transposed_if(transposed));
    }
    /// Of a matrix that gets one side's vectors in its columns, or its rows.
    void add_vectors(Side side, const MatrixInfo& given, bool in_rows) {
        const MatrixInfo z = given.transposed_if(in_rows);
        const Index count = z.rows == 0 ? 0 : z.cols;
        if (side == Side::left && by_qr_ && count > 0) {
            add_slabs(std::min(count, core_.cols));
            return add_through_q(given, in_rows);
        }
        add(tiling_of_vectors(target_, z, count, plan_).transposed_if(in_rows));
    }

    void add_slabs(Index vectors) {
        const Shape shape{core_.rows, vectors};
        if (vectors == 0) return;
        plan_.copies += bytes_of_slabs(target_, core_, vectors,
                                       plan_.width ? slab_width(shape, *plan_.width) : vectors);
    }
    void add_copy_of(const MatrixInfo& a) { plan_.copies += a.bytes_of(a.local); }

    [[nodiscard]] const Plan& plan() const { return plan_; }

private:
    void plan_in_stages(Index vectors) {
        plan_ = plan_stages(target_, core_, vectors > 0 ? 2 : 0);
        plan_.workspace = std::max(plan_.workspace, panel_workspace(core_, *plan_.width));
    }
    void plan_by_vendor(const VendorCall& call, Index vectors) {
        const double square = core_.bytes_of({core_.rows, core_.rows});
        if (call.on_gpu) {
            plan_in_stages(vectors);  // for the room, in case cuSOLVER's result is refused
            plan_.width.reset();
            plan_.copies +=
                2 * square + core_.bytes_of(codelets::PolarSvd<double>::workspace(core_.shape()));
            return;
        }
        plan_.copies = (vectors > 0 ? 8 : 1) * square;  // the matrix, U, Vh, and LAPACK's workspace
        plan_.workspace = square_workspace(core_) + tall_.bytes_of({core_.cols, 1});
        plan_.keeps_to_gpus = core_.on_gpu();
    }

    const Target& target_;
    bool wide_;
    MatrixInfo tall_;
    bool by_qr_;
    MatrixInfo core_;
    Plan plan_;
};

}  // namespace

VendorCall vendors_svd(const Engine& engine, const MatrixInfo& a, Index vectors, bool distributed) {
    VendorCall lapack{false, codelets::VendorSvd<double>{}.cost(a.shape(), {}, {a.rows, vectors}),
                      tuning::largest_lapack_svd};
    if (distributed || engine.gpu_count() == 0) return lapack;
    lapack.in_fp64.efficiency = tuning::lapack_svd_beside_gpu;
    const VendorCall cusolver{true, codelets::PolarSvd<double>{}.cost(a.shape()),
                              tuning::largest_cusolver_svd};
    return cusolver.seconds(engine, a) < lapack.seconds(engine, a) ? cusolver : lapack;
}

Plan plan_svd(const Target& target, const MatrixInfo& a, const MatrixInfo& u,
              const MatrixInfo& vh) {
    SvdPlanner planner(target, a, false, std::max(u.steps(), vh.steps()));
    planner.add_vectors(planner.is_wide() ? Side::right : Side::left, u, false);
    planner.add_vectors(planner.is_wide() ? Side::left : Side::right, vh, true);
    return planner.plan();
}

Plan plan_polar(const Target& target, const MatrixInfo& a, const MatrixInfo& u,
                const MatrixInfo& p) {
    SvdPlanner planner(target, a, false, a.steps());
    planner.add_slabs(a.steps());
    planner.add_slabs(a.steps());
    if (p.rows > a.steps()) planner.add_copy_of(u);
    planner.add_through_q(u, planner.is_wide());
    planner.add(tiling_in_squares(target, p));
    return planner.plan();
}

// Whether the vectors are needed is known only once the values are.
Plan plan_least_squares(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                        const MatrixInfo& vh) {
    SvdPlanner planner(target, a, true, a.steps());
    planner.add_slabs(a.steps());
    planner.add_slabs(a.steps());
    planner.add_copy_of(b);
    planner.add_through_q(b, false);
    planner.add_vectors(planner.is_wide() ? Side::left : Side::right, vh, true);
    return planner.plan();
}

}  // namespace inlay
