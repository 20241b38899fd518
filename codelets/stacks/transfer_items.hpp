#pragma once
// Copying items and looking at their entries, in one reading.

#include "codelets/stacks/team.hpp"

namespace inlay::codelets {

enum class Kept { whole, lower, upper, nothing };
enum class Rest { zeros, identity, symmetric, hermitian };

/// How a matrix is made from a part of another.
struct Completion {
    Kept kept = Kept::whole;
    Rest rest = Rest::zeros;

    [[nodiscard]] INLAY_HOST_DEVICE bool keeps(Index row, Index col) const {
        return kept == Kept::whole || (kept == Kept::lower && row >= col) ||
               (kept == Kept::upper && row <= col);
    }
    [[nodiscard]] INLAY_HOST_DEVICE bool mirrors() const { return rest >= Rest::symmetric; }
    [[nodiscard]] INLAY_HOST_DEVICE ldl::Mirror mirror() const { return {rest == Rest::hermitian}; }
    [[nodiscard]] Completion transposed() const {
        return {kept == Kept::lower ? Kept::upper : kept == Kept::upper ? Kept::lower : kept, rest};
    }
};

/// What makes an item's largest part an infinity, beside one among the entries that are kept.
struct Demands {
    bool finite_rest = false;
    double least_diagonal = 0;  ///< Of |re| + |im|.

    template <class S>
    [[nodiscard]] INLAY_HOST_DEVICE bool refuses_diagonal(S entry) const {
        using stacks::abs1;
        return abs1(entry) < least_diagonal;
    }
};

/// To = the completed From, with zeros where To is larger. To may be From, or empty. `largest`, if
/// it is not empty, gets the largest real or imaginary part that is kept, or a NaN if one is.
template <class T>
struct TransferItems {
    Completion completion{};
    Demands demands{};
    bool conjugates = false;

    void cpu(BatchWorker on, Items<const T> from, Items<T> to, Items<double> largest) const;
    void cuda(BatchWorker on, Items<const T> from, Items<T> to, Items<double> largest) const;

    /// So that the side which is written goes by columns.
    template <class Body>
    void by_columns(Items<const T> from, Items<T> to, const Body& body) const {
        if (!(to.empty() ? from.like.row_major : to.like.row_major)) return body(*this, from, to);
        body({completion.transposed(), demands, conjugates}, from.transposed(), to.transposed());
    }
};

/// The largest parts with which a matrix needs no scaling.
struct SafeSizes {
    double least = 0;
    double most = DBL_MAX;
    bool allow_nan = false;

    [[nodiscard]] INLAY_HOST_DEVICE bool include(double largest) const {
        return std::isnan(largest) ? allow_nan
                                   : largest <= most && (largest >= least || largest == 0);
    }
};

/// The info of an item that must be done again, with more care.
constexpr Index doubtful = 1;

/// Reports the items whose sizes are not safe. After a step that has reported all, only those.
struct JudgeItems {
    SafeSizes safe;
    bool follows_a_report = false;

    struct Work;
    void cpu(BatchWorker on, Items<const double> largest) const;
    void cuda(BatchWorker on, Items<const double> largest) const;
};

struct JudgeItems::Work {
    JudgeItems step;
    Items<const double> largest;
    Report report;

    template <class Team>
    INLAY_HOST_DEVICE void operator()(const Team& /*team*/, Index item) const {
        bool is_safe = true;
        for (Index i = 0; i < largest.rows(); ++i)
            is_safe &= step.safe.include(largest[item].data[i]);
        if (!is_safe || !step.follows_a_report) report(item, is_safe ? 0 : doubtful);
    }
};

}  // namespace inlay::codelets
