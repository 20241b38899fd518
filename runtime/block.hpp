#pragma once

#include "inlay/codelet.hpp"
#include "runtime/scalar.hpp"

namespace inlay {

/// A read-only parameter that takes no part in deducing T, so a Block<T> converts to it.
template <class T>
using ConstBlock = std::type_identity_t<Block<const T>>;

}  // namespace inlay
