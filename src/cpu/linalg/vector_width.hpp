// Kernels that are compiled for each width of vector, and the choice between them at run time.
#pragma once

namespace batcheig::cpu {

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

/// Calls Kernel<T, vector_bytes>::run, which must be always inlined so as to get the instruction set for that width.
template <template <class, int> class Kernel, class T, class... Arguments>
void run_with_vectors_of([[maybe_unused]] int vector_bytes, Arguments... arguments) {
#ifdef __x86_64__
  if (vector_bytes == 64) return with_avx512<Kernel<T, 64>>(arguments...);
  if (vector_bytes == 32) return with_avx2<Kernel<T, 32>>(arguments...);
#endif
  Kernel<T, 16>::run(arguments...);
}

}  // namespace batcheig::cpu
