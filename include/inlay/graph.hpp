#pragma once
// Your own tasks, on tiles of your matrices. They get Inlay's models, policies, traces and MPI.

#include <vector>

#include "inlay/codelet.hpp"
#include "inlay/matrix.hpp"
#include "inlay/runtime.hpp"

namespace inlay {

/// Names one tile of a TaskGraph. T is const if its matrix is.
template <class T>
struct TileName {
    int matrix;
    Index row;
    Index col;
    Shape shape;
    std::size_t identity = 0;  ///< Of its matrix, by which a graph knows another's tile.
};

/// A matrix in square tiles; the last row and column of them may be smaller.
template <class T>
class Tiles {
public:
    Tiles(int matrix, Shape shape, Index size, std::size_t identity = 0)
        : matrix_(matrix), shape_(shape), size_(size), identity_(identity) {}

    [[nodiscard]] Index rows() const { return (shape_.rows + size_ - 1) / size_; }
    [[nodiscard]] Index cols() const { return (shape_.cols + size_ - 1) / size_; }
    TileName<T> operator()(Index row, Index col) const {
        if (row < 0 || col < 0 || row >= rows() || col >= cols()) {
            throw Error(Fault::invalid_argument, "there is no tile (" + std::to_string(row) + ", " +
                                                     std::to_string(col) + ")");
        }
        return {matrix_,
                row,
                col,
                {std::min(size_, shape_.rows - row * size_),
                 std::min(size_, shape_.cols - col * size_)},
                identity_};
    }

private:
    int matrix_;
    Shape shape_;
    Index size_;
    std::size_t identity_;
};

namespace detail {
template <class T>
struct TileUse {
    TileName<T> tile;
    Mode mode;
};

struct Script {
    struct Use {
        int matrix;
        Index row;
        Index col;
        Mode mode;
        std::size_t identity;
    };
    struct Tiled {
        View view;
        Index size;
        const char* type;
    };
    struct Step {
        const char* name;
        Body body;
        bool has_gpu_body;
        Cost cost;
        std::vector<Use> uses;
        std::optional<int> priority;
    };
    std::vector<Tiled> matrices;
    std::vector<Step> steps;
};
std::size_t identity_of(const View& view, Index size);
Future<> start(const Runtime& runtime, Script script);
}  // namespace detail

template <class T>
detail::TileUse<const T> read(TileName<T> tile) {
    return {{tile.matrix, tile.row, tile.col, tile.shape, tile.identity}, Mode::read};
}
/// The task sets every entry of the tile, and reads none.
template <Entry T>
detail::TileUse<T> write(TileName<T> tile) {
    return {tile, Mode::write};
}
template <Entry T>
detail::TileUse<T> readwrite(TileName<T> tile) {
    return {tile, Mode::readwrite};
}

/// Collects tasks, which take effect in the order of submission, and runs them as one call. With
/// distributed matrices every rank submits the same tasks; each runs where its output is, and the
/// tiles that it reads are sent there.
class TaskGraph {
public:
    explicit TaskGraph(Runtime runtime) : runtime_(std::move(runtime)) {}

    /// For a distributed matrix, `size` must be that of its blocks.
    template <class T>
    Tiles<T> tiles(const Matrix<T>& matrix, Index size) {
        return add<T>(matrix.untyped(), size);
    }
    template <class T>
    Tiles<const T> tiles(const ConstMatrix<T>& matrix, Index size) {
        return add<const T>(matrix.untyped(), size);
    }

    /// For the tasks from now on; higher runs first. Without it, earlier tasks do.
    void set_priority(int level) { priority_ = std::clamp(level, -(1 << 29), 1 << 29); }

    /// inlay/codelet.hpp says what a codelet is. It takes up to eight tiles.
    template <class Codelet, class... Entries>
    requires(sizeof...(Entries) >= 1 &&
             sizeof...(Entries) <= 8) void submit(Codelet codelet,
                                                  const detail::TileUse<Entries>&... uses) {
        constexpr bool on_gpu = detail::has_cuda_body<Codelet>;
        const Cost cost = codelet.cost(uses.tile.shape...);
        script_.steps.push_back(
            {Codelet::name,
             detail::body_of<on_gpu, Entries...>(std::move(codelet),
                                                 std::index_sequence_for<Entries...>{}),
             on_gpu,
             cost,
             {{uses.tile.matrix, uses.tile.row, uses.tile.col, uses.mode, uses.tile.identity}...},
             priority_});
    }

    /// Starts the tasks submitted since the last start.
    Future<> start() {
        return detail::start(runtime_, {script_.matrices, std::exchange(script_.steps, {})});
    }
    void run() { start().get(); }

private:
    template <class T>
    Tiles<T> add(const detail::View& view, Index size) {
        if (size < 1)
            throw Error(Fault::invalid_argument,
                        "tiles cannot be " + std::to_string(size) + " wide");
        script_.matrices.push_back({view, size, detail::type_name<std::remove_const_t<T>>});
        return {int(script_.matrices.size()) - 1,
                {view.rows, view.cols},
                size,
                detail::identity_of(view, size)};
    }

    Runtime runtime_;
    detail::Script script_;
    std::optional<int> priority_;
};

}  // namespace inlay
