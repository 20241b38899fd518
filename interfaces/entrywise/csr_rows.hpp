#pragma once

#include <algorithm>
#include <vector>

#include "codelets/entrywise/densify.hpp"
#include "interfaces/call/call.hpp"
#include "runtime/base/error.hpp"

namespace inlay::detail {

/// The entries of a slice of a CSR matrix, checked, with one for each place that has any.
template <class T>
class CsrRows {
public:
    template <class Int>
    CsrRows(Call& call, const Csr<T, Int>& a, Range rows, Range cols) {
        const auto inside = [](Range range, Index extent) {
            return 0 <= range.begin && range.begin <= range.end && range.end <= extent;
        };
        require(inside(rows, a.rows) && inside(cols, a.cols),
                "rows [{}, {}) and columns [{}, {}) are not inside a {} x {} matrix", rows.begin,
                rows.end, cols.begin, cols.end, a.rows, a.cols);
        if (rows.empty()) return;
        const std::vector<Int> starts =
            read_array(call, "row_starts", a.row_starts, {rows.begin, rows.end + 1});
        check_starts(starts, rows, a.rows, a.entries);
        const Range stored{starts.front(), starts.back()};
        const std::vector<Int> indices = read_array(call, "col_indices", a.col_indices, stored);
        const std::vector<T> values = read_array(call, "values", a.values, stored);
        std::vector<Index> latest(narrow(cols.size()), -1);  // each column's, in entries_
        for (Index row = 0; row < rows.size(); ++row) {
            for (Index i = starts[row] - stored.begin; i < starts[row + 1] - stored.begin; ++i) {
                require(indices[i] >= 0 && indices[i] < a.cols,
                        "row {} has an entry in column {}, and there are {}", rows.begin + row,
                        indices[i], a.cols);
                const Index col = indices[i] - cols.begin;
                if (col < 0 || col >= cols.size()) continue;
                if (latest[col] >= 0 && entries_[latest[col]].row == row) {
                    entries_[latest[col]].value += values[i];
                } else {
                    latest[col] = std::ssize(entries_);
                    entries_.push_back({int(row), int(col), values[i]});
                }
            }
        }
    }

    void densify(Graph& graph, const TiledMatrix<T>& b) const {
        using Entries = std::vector<codelets::SparseEntry<T>>;
        const std::vector<Strip> rows = b.row_strips();
        const std::vector<Strip> cols = b.col_strips();
        const StripFinder find_row(rows);
        const StripFinder find_col(cols);
        std::map<std::pair<Index, Index>, Entries> by_tile;
        for (const auto& entry : entries_) {
            const StripFinder::Place row = find_row(entry.row);
            const StripFinder::Place col = find_col(entry.col);
            by_tile[{rows[row.strip].number, cols[col.strip].number}].push_back(
                {int(row.index), int(col.index), entry.value});
        }
        b.for_each_local_tile([&](const Tile<T>& tile, const Strip& row, const Strip& col) {
            graph.submit(codelets::Densify<T>{std::make_shared<Entries>(
                             std::move(by_tile[{row.number, col.number}]))},
                         write(tile));
        });
    }

private:
    template <class Item>
    static std::vector<Item> read_array(Call& call, const char* name, const Item* data,
                                        Range range) {
        if (range.empty()) return {};
        require(data != nullptr, "{} is null", name);
        call.await_writes(AddressRange::of(std::span(data + range.begin, data + range.end)));
        const gpu::Address address = gpu::locate(data);
        if (address.kind == gpu::Address::Kind::pageable)
            return {data + range.begin, data + range.end};
        std::vector<Item> copy(range.size());
        gpu::mark(call.session().callers_stream, {address.device})();
        gpu::copy_to_host(copy.data(), data + range.begin, copy.size() * sizeof(Item));
        return copy;
    }

    template <class Int>
    static void check_starts(const std::vector<Int>& starts, Range rows, Index all_rows,
                             Index entries) {
        require(rows.begin > 0 ? starts.front() >= 0 : starts.front() == 0,
                "row {} cannot start at entry {}", rows.begin, starts.front());
        const auto fall = std::is_sorted_until(starts.begin(), starts.end());
        require(fall == starts.end(), "row {} ends before it starts",
                rows.begin + (fall - starts.begin()) - 1);
        require(rows.end < all_rows ? starts.back() <= entries : starts.back() == entries,
                "row {} ends at entry {}, and there are {}", rows.end - 1, starts.back(), entries);
    }

    std::vector<codelets::SparseEntry<T>> entries_;
};

}  // namespace inlay::detail
