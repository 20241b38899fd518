#pragma once
// Your own tasks, on tiles of your matrices. They get Inlay's models, policies, traces and MPI.

#include <variant>
#include <vector>

#include "inlay/codelet.hpp"
#include "inlay/matrix.hpp"
#include "inlay/runtime.hpp"

namespace inlay {

/// Names one tile of a TaskGraph. T is const if its matrix is. Tiles::operator()() makes one.
template <class T>
struct TileName {
    int matrix;            ///< Which of the graph's matrices it is in.
    Index row;             ///< Among that matrix's rows of tiles.
    Index col;             ///< Among its columns of tiles.
    Shape shape;           ///< Its own rows and columns.
    std::size_t identity;  ///< Of its matrix, by which a graph knows another's tile.
};

namespace detail {
/// Some rows and columns of one of a graph's matrices.
struct Part {
    int matrix;
    std::size_t identity;
    Range rows;
    Range cols;
    Op op = Op::none;
};
}  // namespace detail

/// A matrix in square tiles; the last row and column of them may be smaller.
template <class T>
class Tiles {
public:
    /// @private
    Tiles(int matrix, Shape shape, Index size, std::size_t identity)
        : part_{matrix, identity, {0, shape.rows}, {0, shape.cols}}, size_(size) {}

    /// The rows of tiles.
    [[nodiscard]] Index rows() const { return count(part_.rows); }
    /// The columns of tiles.
    [[nodiscard]] Index cols() const { return count(part_.cols); }
    /// The tile at `row` and `col`, counted from 0.
    /// @throws Error There is none.
    TileName<T> operator()(Index row, Index col) const {
        if (row < 0 || col < 0 || row >= rows() || col >= cols()) {
            throw Error(Fault::invalid_argument, "there is no tile (" + std::to_string(row) + ", " +
                                                     std::to_string(col) + ")");
        }
        const Range down = entries(part_.rows, {row, row + 1});
        const Range across = entries(part_.cols, {col, col + 1});
        return {part_.matrix,
                down.begin / size_,
                across.begin / size_,
                {down.size(), across.size()},
                part_.identity};
    }
    /// The tiles in `tile_rows` and `tile_cols`, numbered from 0 again.
    /// @throws Error They are not all there.
    [[nodiscard]] Tiles sub(Range tile_rows, Range tile_cols) const {
        Tiles some = *this;
        some.part_.rows = entries(part_.rows, tile_rows);
        some.part_.cols = entries(part_.cols, tile_cols);
        return some;
    }

private:
    friend class TaskGraph;

    [[nodiscard]] Index count(Range all) const {
        return all.empty() ? 0 : (all.size() - 1) / size_ + 1;
    }
    [[nodiscard]] Range entries(Range all, Range tiles) const {
        if (tiles.begin < 0 || tiles.begin > tiles.end || tiles.end > count(all)) {
            throw Error(Fault::invalid_argument, "there are no tiles from " +
                                                     std::to_string(tiles.begin) + " to " +
                                                     std::to_string(tiles.end));
        }
        const auto start_of = [&](Index tile) {
            return tile == count(all) ? all.end : all.begin + tile * size_;
        };
        return {start_of(tiles.begin), start_of(tiles.end)};
    }
    [[nodiscard]] detail::Part part(Op op) const {
        return {part_.matrix, part_.identity, part_.rows, part_.cols, op};
    }

    detail::Part part_;
    Index size_;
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
    struct Task {
        const char* name;
        Body body;
        bool has_gpu_body;
        Cost cost;
        std::vector<Use> uses;
    };
    struct Routine;  // one of Inlay's, on parts of the matrices
    struct Step {
        std::variant<Task, std::shared_ptr<const Routine>> work;
        std::optional<int> priority;
    };
    std::vector<Tiled> matrices;
    std::vector<Step> steps;
};
template <class In, class Out>
std::shared_ptr<const Script::Routine> gemm_on(Compute<Out> alpha, Part a, Part b,
                                               Compute<Out> beta, Part c);
std::size_t identity_of(const View& view, Index size);
Future<> start(const Runtime& runtime, Script script);
}  // namespace detail

/// For TaskGraph::submit(): the task only reads `tile`.
template <class T>
detail::TileUse<const T> read(TileName<T> tile) {
    return {{tile.matrix, tile.row, tile.col, tile.shape, tile.identity}, Mode::read};
}
/// For TaskGraph::submit(): the task sets every entry of `tile`, and reads none.
template <Entry T>
detail::TileUse<T> write(TileName<T> tile) {
    return {tile, Mode::write};
}
/// For TaskGraph::submit(): the task reads `tile`, and may change it.
template <Entry T>
detail::TileUse<T> readwrite(TileName<T> tile) {
    return {tile, Mode::readwrite};
}

/// Collects tasks, which take effect in the order of submission, and runs them as one call. With
/// distributed matrices every rank submits the same tasks; each runs where its output is, and the
/// tiles that it reads are sent there.
class TaskGraph {
public:
    /// A graph with no tasks, which will run on `runtime`.
    explicit TaskGraph(Runtime runtime) : runtime_(std::move(runtime)) {}

    /// Cuts a matrix into tiles that the graph's tasks may read and write.
    /// @param matrix It must not overlap another of the graph's, if either is written.
    /// @param size The side of a tile. For a distributed matrix, it must be that of its blocks.
    /// @throws Error The size is below 1. All else is checked by start().
    template <class T>
    Tiles<T> tiles(const Matrix<T>& matrix, Index size) {
        return add<T>(matrix.untyped(), size);
    }
    /// The same for a `matrix` that is only read, in tiles of this `size`. It cannot be an adjoint
    /// of complex entries.
    template <class T>
    Tiles<const T> tiles(const ConstMatrix<T>& matrix, Index size) {
        return add<const T>(matrix.untyped(), size);
    }

    /// For the tasks from now on; a higher `level` runs first. Without it, earlier tasks do.
    void set_priority(int level) { priority_ = std::clamp(level, -(1 << 29), 1 << 29); }

    /// Adds a task. It runs after the earlier tasks that write its tiles, or that read those which
    /// it writes.
    /// @param codelet A struct with a name, a cost and its bodies. The graph keeps a copy.
    /// @param uses From one to eight tiles of this graph, each in read(), write() or readwrite().
    ///     Those that it writes must be on one rank.
    template <class Codelet, class... Entries>
    requires(sizeof...(Entries) >= 1 &&
             sizeof...(Entries) <= 8) void submit(Codelet codelet,
                                                  const detail::TileUse<Entries>&... uses) {
        constexpr bool on_gpu = detail::has_cuda_body<Codelet>;
        const Cost cost = codelet.cost(uses.tile.shape...);
        detail::Script::Task task{
            Codelet::name,
            detail::body_of<on_gpu, Entries...>(std::move(codelet),
                                                std::index_sequence_for<Entries...>{}),
            on_gpu,
            cost,
            {{uses.tile.matrix, uses.tile.row, uses.tile.col, uses.mode, uses.tile.identity}...}};
        script_.steps.push_back({std::move(task), priority_});
    }

    /// Adds Inlay's own tasks for C = alpha op(A) op(B) + beta C. Each depends only on the tiles
    /// that it uses, as yours do.
    /// @param a,b Tiles of this graph, whose shapes make a product.
    /// @param c Of the product's shape. It is overwritten, and must not share a tile with A or B.
    /// @param op_a,op_b Applied to A and to B.
    template <class A, class B, ProductOf<std::remove_const_t<A>> Out>
    requires std::same_as<const A, const B>
    void gemm(Compute<Out> alpha, const Tiles<A>& a, const Tiles<B>& b, Compute<Out> beta,
              const Tiles<Out>& c, Op op_a = Op::none, Op op_b = Op::none) {
        script_.steps.push_back({detail::gemm_on<std::remove_const_t<A>, Out>(
                                     alpha, a.part(op_a), b.part(op_b), beta, c.part(Op::none)),
                                 priority_});
    }

    /// Starts the tasks submitted since the last start, as one asynchronous call.
    /// @throws Error `invalid_argument` for a bad matrix, tile or cost, before any task runs. If a
    ///     body throws, the future gives `task`.
    Future<> start() {
        return detail::start(runtime_, {script_.matrices, std::exchange(script_.steps, {})});
    }
    /// start(), and then waits.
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
