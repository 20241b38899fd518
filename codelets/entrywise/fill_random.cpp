#include "codelets/entrywise/fill_random.hpp"

namespace inlay::codelets {

template <class T>
void FillRandom<T>::cpu(Block<T> tile) const {
    const std::vector<Index> list = positions();
    tile.for_each([&](Index row, Index col) {
        const RandomField::Numbers numbers = field.at(list[row], list[tile.rows + col], digits);
        if constexpr (is_complex<T>) {
            tile(row, col) = T(std::complex(numbers.first, numbers.second));
        } else {
            tile(row, col) = T(numbers.first);
        }
    });
}

INLAY_INSTANTIATE_WITH_NARROW(FillRandom);

}  // namespace inlay::codelets
