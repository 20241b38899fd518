#pragma once

#include "algorithms/common/plan.hpp"

namespace inlay {

/// One task that does the work of all the stages: by cuSOLVER, or by LAPACK on one core.
struct VendorCall {
    bool on_gpu;
    Cost in_fp64;
    Index largest;  ///< The most columns that it is given.

    /// For A's type, as the models give them.
    [[nodiscard]] double seconds(const Engine& engine, const MatrixInfo& a) const;
};
bool vendor_is_quicker(const Target& target, const MatrixInfo& a, const VendorCall& call,
                       double seconds_in_stages);

/// For A's eigenvalues and so many vectors. It has no tilings. Its width is that of the strips in
/// which A is reduced, and it has none where one call of the vendor is quicker.
Plan plan_eigen(const Target& target, const MatrixInfo& a, Index vectors);
/// The same for the stages alone, where they keep so many sets of the bulges' reflectors.
Plan plan_stages(const Target& target, const MatrixInfo& a, int sets_of_reflectors);
/// The time of the eigensolver's stages, as the models give it.
double seconds_of_stages(const Target& target, const MatrixInfo& a, Index vectors);
/// This rank's bytes of so many of A's columns, where its slabs go round the ranks.
double bytes_of_slabs(const Target& target, const MatrixInfo& a, Index cols, Index width);
/// For the matrix that gets those vectors. The plan grows by a copy, if they cannot be formed
/// there.
Tiling tiling_of_vectors(const Target& target, const MatrixInfo& z, Index vectors, Plan& plan);

/// Of the tiles in which eigenvectors of this shape are formed.
Index slab_width(Shape vectors, Index width);
Index largest_leaf(Index width);
/// How many sweeps' reflectors make a tile.
Index sweeps_in_a_batch(Index order, Index ranks);
/// How many of the tridiagonal matrix's eigenvectors one task forms.
Index vectors_at_a_time(bool on_gpu, Index order);
/// The bytes that let all of a rank's workers stay busy, in any stage.
double eigen_temporaries(Index order, std::size_t entry_bytes, RowOfWorkers workers, Index ranks);

}  // namespace inlay
