#pragma once

#include "inlay/codelet.hpp"
#include "runtime/base/scalar.hpp"

namespace inlay {

/// A read-only parameter that takes no part in deducing T, so a Block<T> converts to it.
template <class T>
using ConstBlock = std::type_identity_t<Block<const T>>;

/// What a triangle becomes when its matrix is transposed.
constexpr Triangle opposite(Triangle triangle) {
    return triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
}

}  // namespace inlay
