// One template for the four scalar types, over libraries that have a function for each.
#pragma once

#include <complex>
#include <tuple>
#include <type_traits>

#include "batcheig/types.hpp"

namespace bench {

using batcheig::Real;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

/// The alternative that belongs to T, from LAPACK's order s, d, c, z.
template <class T, class S, class D, class C, class Z>
constexpr auto for_scalar(S s, D d, C c, Z z) {
  constexpr int index = (is_complex<T> ? 2 : 0) + (std::is_same_v<Real<T>, double> ? 1 : 0);
  return std::get<index>(std::tuple{s, d, c, z});
}

}  // namespace bench

#define BENCH_FOR_EACH_SCALAR(MACRO) MACRO(float) MACRO(double) MACRO(std::complex<float>) MACRO(std::complex<double>)
