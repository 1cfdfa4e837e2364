// Kernels that are compiled for each width of vector, and the choice between them at run time.
#pragma once

#include <type_traits>

namespace batcheig::cpu {

template <class R, int Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = R;
};

/// The widest vectors that this processor has: 16, 32 or 64 bytes.
inline int widest_vector_bytes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

#ifdef __x86_64__
template <class Kernel, class... Arguments>
[[gnu::target("avx512f,fma")]] void with_avx512(Arguments... arguments) {
  Kernel::run(arguments...);
}

template <class Kernel, class... Arguments>
[[gnu::target("avx2,fma")]] void with_avx2(Arguments... arguments) {
  Kernel::run(arguments...);
}
#endif

/// Calls Kernel::run, which must be always inlined so as to get the instruction set for vectors of that width.
template <int Bytes, class Kernel, class... Arguments>
void run_with_vectors(Arguments... arguments) {
#ifdef __x86_64__
  if constexpr (Bytes == 64) with_avx512<Kernel>(arguments...);
  if constexpr (Bytes == 32) with_avx2<Kernel>(arguments...);
#endif
  if constexpr (Bytes == 16) Kernel::run(arguments...);
}

/// Calls `function` with the width as a constant.
template <class Function>
auto with_vector_bytes([[maybe_unused]] int vector_bytes, const Function& function) {
#ifdef __x86_64__
  if (vector_bytes == 64) return function(std::integral_constant<int, 64>{});
  if (vector_bytes == 32) return function(std::integral_constant<int, 32>{});
#endif
  return function(std::integral_constant<int, 16>{});
}

/// Runs Kernel<T, vector_bytes> with those vectors.
template <template <class, int> class Kernel, class T, class... Arguments>
void run_with_vectors_of(int vector_bytes, Arguments... arguments) {
  with_vector_bytes(vector_bytes, [&](auto bytes) { run_with_vectors<bytes, Kernel<T, bytes>>(arguments...); });
}

}  // namespace batcheig::cpu
