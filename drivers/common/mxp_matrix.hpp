#pragma once

#include "algorithms/mixed/coefficients.hpp"
#include "drivers/common/layout.hpp"

namespace inlay::driver {

/// HPL-MxP's matrix: HPL's, with more on its diagonal. It is generated anew for each use, so that
/// its factors may fill the memory.
class MxpMatrix final : public Coefficients<double> {
public:
    MxpMatrix(Graph& graph, Index order, Method method);

    /// What each entry of HPL's diagonal gains.
    [[nodiscard]] const Column& shifts() const { return shifts_; }

    ColumnsOf<double> times(Graph& graph, const ColumnsOf<double>& x) const override;
    ColumnsOf<double> moduli_times(Graph& graph, const ColumnsOf<double>& weights) const override;
    void round_into(Graph& graph, const Column& scales, const TiledMatrix<float>& b) const override;

private:
    /// With HPL's matrix, or with its moduli, plus a diagonal.
    ColumnsOf<double> product(Graph& graph, bool of_moduli, const Column& diagonal,
                              const ColumnsOf<double>& x) const;

    Index order_;
    Column shifts_;
    Column shifts_of_moduli_;
};

}  // namespace inlay::driver
