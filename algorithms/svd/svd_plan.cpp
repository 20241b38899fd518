#include "algorithms/svd/svd_plan.hpp"

#include "algorithms/eigen/eigen_plan.hpp"
#include "algorithms/qr/qr_plan.hpp"
#include "codelets/svd/vendor_svd.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

/// LAPACK has one core. The stages have all the workers, and twice the eigensolver's work.
bool lapack_is_quicker(const Target& target, const MatrixInfo& a, Index vectors) {
    if (a.cols < 2) return true;
    if (a.cols > target.tile_width.value_or(tuning::largest_vendor_svd)) return false;
    if (a.block) return a.cols <= tuning::largest_gathered_heev;  // the ranks' models may differ
    Cost cost = codelets::VendorSvd<double>{}.cost(a.shape(), {}, {a.rows, vectors});
    cost.flops *= a.flops_in_an_operation();
    cost.bytes *= double(a.entry_bytes) / sizeof(double);
    cost.real_bytes = int(a.real_bytes);
    return roofline_seconds(target.engine.core_model().rates(), cost) <
           2 * seconds_of_stages(target, a, vectors);
}

/// Builds the plan for a matrix of any shape, from that for the tall one that is decomposed.
class SvdPlanner {
public:
    SvdPlanner(const Target& target, const MatrixInfo& a, bool always_by_qr, Index vectors)
        : target_(target),
          wide_(a.rows < a.cols),
          tall_(a.transposed_if(wide_)),
          by_qr_(always_by_qr || reduces_by_qr(tall_.shape())),
          core_(tall_) {
        if (by_qr_) core_.rows = core_.cols;
        core_.local = {core_.rows, ceil_div(core_.cols, core_.grid.ranks())};
        if (lapack_is_quicker(target, core_, vectors)) {
            // The matrix, U, Vh, and LAPACK's workspace.
            plan_.copies = (vectors > 0 ? 8 : 1) * core_.bytes_of({core_.rows, core_.rows});
            plan_.workspace = square_workspace(core_) + tall_.bytes_of({core_.cols, 1});
            plan_.keeps_to_gpus = a.on_gpu();
        } else {
            plan_ = plan_stages(target, core_, vectors > 0 ? 2 : 0);
            plan_.workspace = std::max(plan_.workspace, panel_workspace(core_, *plan_.width));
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
    const Target& target_;
    bool wide_;
    MatrixInfo tall_;
    bool by_qr_;
    MatrixInfo core_;
    Plan plan_;
};

}  // namespace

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
