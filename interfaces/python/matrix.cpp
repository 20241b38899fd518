#include "interfaces/python/matrix.hpp"

#include "interfaces/call/session.hpp"
#include "runtime/base/error.hpp"

namespace inlay::python {
namespace py = pybind11;
namespace {

/// The start of what a DLPack capsule points to.
struct DlTensor {
    std::byte* data;
    std::int32_t device_type;
    std::int32_t device;
    std::int32_t axes;
    std::uint8_t type_code;
    std::uint8_t bits;
    std::uint16_t lanes;
    const std::int64_t* shape;
    const std::int64_t* strides;  ///< Null for C's order.
    std::uint64_t byte_offset;
};
constexpr int dl_float = 2;
constexpr int dl_complex = 5;
constexpr int dl_default_stream = 1;

/// The step between lines of `length` entries, if entries are next to each other along them.
std::optional<Index> leading_dimension(Index length, Index along, Index lines, Index across) {
    if (length > 1 && along != 1) return {};
    if (lines == 1) return length;
    return across >= length ? std::optional(across) : std::nullopt;
}

/// CuPy and PyTorch order only the streams of the current GPU, so the array's is made current.
py::capsule export_after_its_stream(const py::object& array) {
    py::object device = array.attr("device");
    if (py::hasattr(array, "is_cuda"))
        device = py::module_::import("torch").attr("cuda").attr("device")(device);
    const auto leave = [&] { device.attr("__exit__")(py::none(), py::none(), py::none()); };
    device.attr("__enter__")();
    py::object capsule;
    try {
        capsule = array.attr("__dlpack__")(py::arg("stream") = dl_default_stream);
    } catch (...) {
        leave();
        throw;
    }
    leave();
    return capsule;
}

}  // namespace

AnyArray::AnyArray(const py::object& array) : owner(array) {
    py::hasattr(array, "__array_interface__") ? take_from_buffer(array) : take_from_dlpack(array);
}

void AnyArray::take_from_buffer(const py::buffer& array) {
    const py::buffer_info buffer = array.request();
    if (buffer.format.ends_with('f') || buffer.format.ends_with('d'))
        numbers = buffer.format.find('Z') != std::string::npos ? Numbers::complex : Numbers::real;
    data = buffer.ptr;
    entry_bytes = buffer.itemsize;
    dims.assign(buffer.shape.begin(), buffer.shape.end());
    for (const Index bytes : buffer.strides) {
        if (bytes % buffer.itemsize != 0) throw NotDense("a stride is no whole number of entries");
        strides.push_back(bytes / buffer.itemsize);
    }
}

// The capsule is never consumed, so it lets go of the array when it is destroyed.
void AnyArray::take_from_dlpack(const py::object& array) {
    const py::capsule capsule = export_after_its_stream(array);
    owner = capsule;
    const DlTensor& tensor = *capsule.get_pointer<DlTensor>();
    if (tensor.type_code == dl_float) numbers = Numbers::real;
    if (tensor.type_code == dl_complex) numbers = Numbers::complex;
    data = tensor.data + tensor.byte_offset;
    entry_bytes = tensor.bits / 8;
    dims.assign(tensor.shape, tensor.shape + tensor.axes);
    strides.resize(tensor.axes);
    for (Index axis = tensor.axes, step = 1; axis-- > 0; step *= dims[axis])
        strides[axis] = tensor.strides != nullptr ? tensor.strides[axis] : step;
}

std::size_t AnyArray::length_as_list(std::size_t bytes) const {
    Index length = 1;
    bool in_order = true;
    for (std::size_t axis = dims.size(); axis-- > 0; length *= dims[axis])
        in_order = in_order && (dims[axis] == 1 || strides[axis] == length);
    require(entry_bytes == bytes && (in_order || length == 0),
            "a list must have entries of {} bytes, in C's order", bytes);
    return length;
}

AnyMatrix::AnyMatrix(AnyArray array)
    : complex_(array.numbers == AnyArray::Numbers::complex),
      dims_(std::move(array.dims)),
      strides_(std::move(array.strides)),
      owner_(std::move(array.owner)) {
    view_.data = array.data;
    view_.entry_bytes = array.entry_bytes;
    const std::size_t real_bytes = view_.entry_bytes / (complex_ ? 2 : 1);
    require(dims_.size() >= 2 && array.numbers != AnyArray::Numbers::other &&
                (real_bytes == sizeof(float) || real_bytes == sizeof(double)),
            "it is no matrix of LAPACK's types");
    if (reinterpret_cast<std::uintptr_t>(view_.data) % real_bytes != 0) throw NotDense("unaligned");
    split_off_matrix();
}

void AnyMatrix::split_off_matrix() {
    // CuPy gives a negative stride as a huge one.
    if (std::ranges::any_of(strides_, [](Index stride) { return stride >> 48 != 0; }))
        throw NotDense("it runs backwards");
    const std::size_t outer = dims_.size() - 2;
    view_.rows = dims_[outer];
    view_.cols = dims_[outer + 1];
    const Index down = strides_[outer];
    const Index right = strides_[outer + 1];
    dims_.resize(outer);
    strides_.resize(outer);
    if (view_.rows == 0 || view_.cols == 0) return;
    const auto by_columns = leading_dimension(view_.rows, down, view_.cols, right);
    const auto by_rows = leading_dimension(view_.cols, right, view_.rows, down);
    if (!by_columns && !by_rows) throw NotDense("neither its rows nor its columns are contiguous");
    view_.layout = by_columns ? Layout::column_major : Layout::row_major;
    view_.ld = by_columns ? *by_columns : *by_rows;
}

std::optional<AnyMatrix> AnyMatrix::on_gpu(const Runtime& runtime, const AnyMatrix& like) {
    constexpr double largest_share = 0.7;
    const auto session = detail::usable_session(runtime);
    Engine& engine = session->engine;
    AnyMatrix made;
    made.complex_ = like.complex_;
    detail::View& view = made.view_ = like.view_;
    const Shape stored = stored_shape({view.rows, view.cols}, view.layout);
    if (engine.gpu_count() == 0 || stored.entries() == 0) return {};
    const std::size_t line = Buffer::bytes_for({stored.rows, 1}, view.entry_bytes);
    const std::size_t bytes = line * stored.cols;
    engine.memory().refresh_gpu_memory();
    MemoryPool& pool = engine.pool(0);
    if (double(pool.usage().used + bytes) > largest_share * double(engine.least_gpu_memory()))
        return {};
    view.ld = Index(line / view.entry_bytes);
    view.data = pool.allocate(bytes);
    if (view.data == nullptr) return {};
    view.owner.reset(view.data, [session](void* data) {
        if (session->without_workers() != nullptr) return;
        session->engine.pool(0).release(data);
        session->engine.return_gpu_memory_when_idle();
    });
    return made;
}

AnyMatrix AnyMatrix::diagonal(Index offset) const {
    const Index length = view_.rows - std::abs(offset);
    const Index row = std::max<Index>(-offset, 0);
    const Index col = std::max<Index>(offset, 0);
    AnyMatrix part = *this;
    part.view_ = view_.sub({row, row + length}, {col, col + length});
    part.view_.rows = 1;
    part.view_.layout = Layout::column_major;
    part.view_.ld = view_.ld + 1;
    return part;
}

AnyMatrix AnyMatrix::transposed() const {
    AnyMatrix flipped = *this;
    flipped.view_ = view_.transposed();
    return flipped;
}

AnyMatrix AnyMatrix::part_of(std::pair<Index, Index> whole, Index ld,
                             const BlockCyclic& spread) const {
    AnyMatrix all = *this;
    std::tie(all.view_.rows, all.view_.cols) = whole;
    all.view_.ld = ld;
    all.view_.layout = Layout::column_major;
    all.view_.spread = spread;
    return all;
}

}  // namespace inlay::python
