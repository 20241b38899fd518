#include "codelets/emulated/emulated_gemm.hpp"
#include "codelets/emulated/recombine.cuh"

namespace inlay::codelets {

using namespace kernel;
using namespace kernel::residues;

/// Without `memory`, there was no room, or no B could pass the guard beside it.
struct SplitMatrix {
    std::shared_ptr<void> memory;
    Residues residues;
    float angle;
};

namespace {

template <class T>
class Emulator {
public:
    Emulator(const EmulatedGemm<T>& codelet, gpu::Stream& stream)
        : codelet_(codelet), stream_(stream), emulation_(*codelet.emulation) {
        gpu::check(cudaGetDevice(&device_), "finding the current GPU");
    }

    /// An A whose residues would take too much goes in pieces, which nobody keeps.
    void multiply(Block<const T> a, Block<const T> b, Block<T> c) {
        const Index first_row = a.rows - c.rows;
        const Index depth = ceil_div(a.cols, ceil_div(a.cols, emulated::deepest));
        const auto fitting = Index(emulation_.room() / 3 / double(depth * planes));
        if (depth == a.cols && a.rows <= fitting)
            return multiply_piece(codelet_.product, kept_split(a), first_row, a, b, c);
        const Index height = std::max(least_piece, fitting / line_unit * line_unit);
        Product<T> product = codelet_.product;
        for (Index k = 0; k < a.cols; k += depth, product.beta = 1) {
            for (Index row = 0; row < c.rows; row += height) {
                gpu::wait_for(stream_);
                codelet_.in_use.clear();
                const Block<const T> piece =
                    a.sub(first_row + row, k, std::min(height, c.rows - row),
                          std::min(depth, a.cols - k));
                multiply_piece(product, split_all(piece), 0, piece, b.row_range(k, piece.cols),
                               c.row_range(row, piece.rows));
            }
        }
    }

private:
    static constexpr Index planes = Scheme<T>::count;
    static constexpr Index least_piece = 1024;

    static const Scheme<T>& scheme() {
        static const Scheme<T> made = emulated::make_scheme<T>();
        return made;
    }

    /// Returns the widest angle, for which it waits.
    float measure_lines(Block<const T> lines, double* units) {
        auto* const angle = static_cast<float*>(stream_.scratch(sizeof(float)));
        zero(stream_, angle, sizeof *angle);
        launch(stream_, measure<Native<T>>, {ceil_div(lines.rows, side), side * side},
               on_device(lines), scheme().longest, units, angle);
        float found = 0;
        gpu::copy_lines(stream_, &found, sizeof found, angle, sizeof found, sizeof found, 1);
        gpu::wait_for(stream_);
        return found;
    }

    void split_lines(Block<const T> lines, bool conjugate, const Residues& out) {
        launch(stream_, split<T>, {round_up(lines.rows, line_unit) / side * out.depth}, scheme(),
               on_device(lines), conjugate, out, portable_);
    }

    std::shared_ptr<const SplitMatrix> split_all(Block<const T> a) {
        SplitMatrix made{{}, Residues::sized_for(a.rows, a.cols), emulated::right_angle};
        const Index bytes = planes * made.residues.plane_bytes;
        made.memory = emulation_.borrow(device_, bytes + a.rows * sizeof(double));
        if (auto* const memory = static_cast<std::uint8_t*>(made.memory.get())) {
            made.residues.units = reinterpret_cast<double*>(memory + bytes);
            made.angle = measure_lines(a, made.residues.units);
            made.residues.bytes = memory;
        }
        if (made.angle > emulated::widest_sum_of_angles) made.memory.reset();
        if (made.memory) split_lines(a, codelet_.product.conjugate_a, made.residues);
        return std::make_shared<const SplitMatrix>(made);
    }

    std::shared_ptr<const SplitMatrix> kept_split(Block<const T> a) {
        const std::scoped_lock lock(codelet_.of_a->mutex);
        auto& kept = codelet_.of_a->made[{device_, codelet_.path}];
        if (!kept) {
            kept = split_all(a);
            gpu::wait_for(stream_);  // other streams will read it
        }
        return kept;
    }

    /// C has A's rows from `first_row` on.
    void multiply_piece(const Product<T>& product, const std::shared_ptr<const SplitMatrix>& of_a,
                        Index first_row, Block<const T> a, Block<const T> b, Block<T> c) {
        codelet_.in_use.push_back(of_a);
        if (of_a->memory && try_to_emulate(product, *of_a, first_row, b.transposed(), c))
            return emulation_.note_flops(flop_weight<T> * 2 * double(c.rows * c.cols) *
                                         double(a.cols));
        Gemm<T>{product}.cuda(stream_, a.row_range(first_row, c.rows), b, c);
        gpu::task_is_a_fair_sample = false;
    }

    /// Of C, while its products are in memory. cuBLAS's sums of one plane follow all the bytes.
    [[nodiscard]] Index bytes_for_an_entry() const {
        return planes + (portable_ ? Index{sizeof(std::int32_t)} : 0);
    }

    /// How much of C has its products in memory at once.
    [[nodiscard]] Shape part_of(Block<T> c, Index depth) const {
        Shape part{std::min<Index>(8192, round_up(c.rows, line_unit) + line_unit),
                   std::min<Index>(4096, round_up(c.cols, line_unit))};
        constexpr double tasks_at_once = 8;
        while (double((part.rows * bytes_for_an_entry() + depth * planes) * part.cols) >
                   emulation_.room() / tasks_at_once &&
               std::max(part.rows, part.cols) > least_piece) {
            Index& longer = part.rows > part.cols ? part.rows : part.cols;
            longer = round_up(longer / 2, line_unit);
        }
        return part;
    }

    bool try_to_emulate(const Product<T>& product, const SplitMatrix& of_a, Index first_row,
                        Block<const T> columns, Block<T> c) {
        const Shape part = part_of(c, columns.cols);
        Residues of_b = Residues::sized_for(part.cols, columns.cols);
        const Index result_bytes = bytes_for_an_entry() * part.rows * part.cols;
        const Index bytes = result_bytes + planes * of_b.plane_bytes;
        const auto memory = emulation_.borrow(device_, bytes + c.cols * sizeof(double));
        if (!memory) return false;
        auto* const results = static_cast<std::uint8_t*>(memory.get());
        auto* const units = reinterpret_cast<double*>(results + bytes);
        if (of_a.angle + measure_lines(columns, units) > emulated::widest_sum_of_angles)
            return false;
        codelet_.in_use.push_back(memory);

        of_b.bytes = results + result_bytes;
        auto* const sums =
            reinterpret_cast<std::int32_t*>(results + planes * part.rows * part.cols);
        const Index end_row = first_row + c.rows;
        for (Index col = 0; col < c.cols; col += part.cols) {
            const Index cols = std::min(part.cols, c.cols - col);
            of_b.units = units + col;
            split_lines(columns.row_range(col, cols), product.conjugate_b, of_b);
            for (Index line = first_row / line_unit * line_unit; line < end_row;
                 line += part.rows) {
                const Index row = std::max(line, first_row);
                const Index rows = std::min(line + part.rows, end_row) - row;
                multiply_part(product, of_a.residues.from(line), row - line, of_b, results, sums,
                              c.sub(row - first_row, col, rows, cols));
            }
        }
        return true;
    }

    void multiply_part(const Product<T>& product, const Residues& a, Index skipped_rows,
                       const Residues& b, std::uint8_t* results, std::int32_t* sums, Block<T> c) {
        const Target<Native<T>> target{on_device(c.row_major ? c : c.transposed()),
                                       c.row_major ? skipped_rows : 0,
                                       c.row_major ? 0 : skipped_rows,
                                       scalar_on_device(product.alpha),
                                       scalar_on_device(product.beta),
                                       product.beta != T(0),
                                       product.beta != T(1)};
        const Products all{c.row_major ? a : b, c.row_major ? b : a, results,
                           narrow(ceil_div(target.first_outer + target.c.rows, line_unit)),
                           narrow(ceil_div(target.first_inner + target.c.cols, line_unit))};
        portable_ ? multiply_with_cublas(stream_, scheme(), all, sums)
                  : multiply_on_hopper(stream_, scheme(), all);
        launch(stream_, recombine<T>, all.over_words(), scheme(), all, target);
    }

    const EmulatedGemm<T>& codelet_;
    gpu::Stream& stream_;
    Emulation& emulation_;
    bool portable_ = codelet_.path == EmulationPath::portable;
    int device_ = 0;
};

}  // namespace

template <Emulable T>
void EmulatedGemm<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b,
                           Block<T> c) const {
    Emulator<T>(*this, stream).multiply(a, b, c);
}

template struct EmulatedGemm<double>;
template struct EmulatedGemm<std::complex<double>>;

}  // namespace inlay::codelets
