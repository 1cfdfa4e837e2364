// The kernels of this folder are compiled once for each instruction set, between the two macros below.
//
// They take every header from outside the folder through this one, which comes before the macros. Otherwise the linker
// could give the whole library a copy of some inline function that needs AVX-512. For the same reason each kernel is a
// template of its vector type. They have no lambdas, which do not inherit the instruction set in every compiler.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "core/scalar.hpp"
#include "cpu/arena.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/linalg/matrix.hpp"
#include "cpu/tiny/tiny.hpp"

#define BATCHEIG_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define BATCHEIG_BEGIN_TARGET(features) \
  BATCHEIG_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define BATCHEIG_END_TARGET BATCHEIG_PRAGMA(clang attribute pop)
#else
#define BATCHEIG_BEGIN_TARGET(features) BATCHEIG_PRAGMA(GCC push_options) BATCHEIG_PRAGMA(GCC target(features))
#define BATCHEIG_END_TARGET BATCHEIG_PRAGMA(GCC pop_options)
#endif

namespace batcheig::cpu::tiny {

/// The arguments of solve_tiny.
struct Batch {
  std::span<TinyProblem> problems;
  int n;
  ProblemType type;
  core::ScalarType scalar;
};

/// The entries from the rest of the library. Each width is instantiated in the file that has its instruction set.
template <int Bytes>
struct Kernels {
  static void solve(const Batch& batch);
  static bool solve(std::span<TinyTridiagonal<float>> matrices);
  static bool solve(std::span<TinyTridiagonal<double>> matrices);
};

}  // namespace batcheig::cpu::tiny
