#pragma once
// The peers' routines in BLAS, LAPACK and ScaLAPACK, which have no headers.

#include <deque>
#include <string>

#include "drivers/tool/bench/blacs_grid.hpp"

namespace inlay::bench {

/// In a call, these stand for `info`, and for `work`, `lwork` and `info`.
struct Info {};
struct WorkAndInfo {
    bool reals = false;     ///< With `rwork` and `lrwork` before `info`,
    bool integers = false;  ///< and with `iwork` and `liwork`.
    Index spare = 0;        ///< Entries beyond those that the routine asks for.
    std::vector<const void*>
        arrays{};  ///< Further workspaces before `info`, which have no lengths.
};

/// One call's arguments, as the addresses that Fortran takes.
class FortranCall {
public:
    void add(char flag) { add(Index{flag}); }
    void add(Index number) { addresses_.push_back(&integers_.emplace_back(narrow(number))); }
    void add(const void* array) { addresses_.push_back(array); }
    template <Scalar T>
    void add(const T& scalar) {
        add(&scalar);
    }
    template <class T>
    void add(const Block<T>& matrix) {
        add(matrix.data);
        add(matrix.ld);
    }
    void add(const BlacsGrid::Matrix& matrix);
    void add(Info /*tag*/) { add(&info_); }
    void add(WorkAndInfo work) { work_ = std::move(work); }

    /// Throws unless `info` is 0.
    void make(const std::string& symbol, std::size_t entry_bytes, std::size_t real_bytes);

private:
    std::deque<int> integers_;
    std::vector<const void*> addresses_;
    int info_ = 0;
    std::optional<WorkAndInfo> work_;
};

/// Calls the routine for T's letter, or ScaLAPACK's if it is given a grid's matrix. A matrix stands
/// for all the arguments that describe it.
template <class T, class... Arguments>
void fortran(const std::string& name, const Arguments&... arguments) {
    FortranCall call;
    (call.add(arguments), ...);
    const bool on_grid = (std::is_same_v<Arguments, BlacsGrid::Matrix> || ...);
    call.make(std::string(on_grid ? "p" : "") + form_for<T>('s', 'd', 'c', 'z') + name + "_",
              sizeof(T), sizeof(Real<T>));
}

}  // namespace inlay::bench
