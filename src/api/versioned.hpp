// Reading a public struct from a program that was compiled when the struct had fewer fields.
#pragma once

#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <type_traits>

#include "batcheig/solver.hpp"

namespace batcheig::api {

// Padding at the end would be copied over the default of a field that is added there later.
static_assert(offsetof(Options, trace_file) + sizeof(const char*) == sizeof(Options));
static_assert(offsetof(Request, stream) + sizeof(void*) == sizeof(Request));
static_assert(offsetof(Problem<float>, vectors) + sizeof(MatrixView<float>) == sizeof(Problem<float>));
static_assert(offsetof(Stack<float>, pair_counts) + sizeof(void*) == sizeof(Stack<float>));

/// The struct whose first `size` bytes are at `source`, with defaults for the rest.
template <class Struct>
Struct read_versioned(const void* source, std::size_t size) {
  static_assert(std::is_trivially_copyable_v<Struct>);
  if (size == sizeof(Struct)) return *static_cast<const Struct*>(source);
  if (size > sizeof(Struct)) throw std::invalid_argument("the program was built for a newer batcheig than it loaded");
  Struct result;
  std::memcpy(static_cast<void*>(&result), source, size);
  return result;
}

}  // namespace batcheig::api
