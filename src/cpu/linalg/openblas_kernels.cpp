// Chooses the private OpenBLAS's kernels by the processor's features, where OpenBLAS does not know the model.
//
// An OpenBLAS that is older than the processor falls back to SSE3 kernels, which are several times slower. It takes
// other advice only from OPENBLAS_CORETYPE, and the environment belongs to the program. So the linker sends this
// library's calls of getenv to __wrap_getenv, which can answer for that one variable.
#include <string_view>

extern "C" {

char* __real_getenv(const char* name);

// Null in an OpenBLAS that is built for one processor. Hidden, so that they never bind to the program's OpenBLAS.
[[gnu::weak, gnu::visibility("hidden")]] extern void* gotoblas;         ///< The table of kernels.
[[gnu::weak, gnu::visibility("hidden")]] void gotoblas_dynamic_init();  ///< Chooses the table, if it is null.
[[gnu::weak, gnu::visibility("hidden")]] char* gotoblas_corename();
}

namespace batcheig::cpu::blas {
namespace {

constexpr const char* core_variable = "OPENBLAS_CORETYPE";

const char* core_override = nullptr;

/// OpenBLAS's name for the oldest processor with this one's vectors, or null if it has no AVX.
const char* core_by_features() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    return "SkylakeX";
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "Haswell";
  if (__builtin_cpu_supports("avx")) return "Sandybridge";
#endif
  return nullptr;
}

/// What an unknown processor gets. None of these has AVX. A build with few targets calls its Prescott kernels Katmai.
bool is_fallback(std::string_view core) { return core == "Prescott" || core == "Katmai" || core == "Barcelona"; }

/// OpenBLAS's own constructor may run before or after this one.
[[gnu::constructor]] void choose_kernels() {
  const char* const core = core_by_features();
  if (core == nullptr || gotoblas_dynamic_init == nullptr || __real_getenv(core_variable) != nullptr) return;
  gotoblas_dynamic_init();
  if (!is_fallback(gotoblas_corename())) return;
  gotoblas = nullptr;
  core_override = core;
  gotoblas_dynamic_init();
  core_override = nullptr;
}

}  // namespace

extern "C" const char* __wrap_getenv(const char* name) {
  return core_override != nullptr && std::string_view(name) == core_variable ? core_override : __real_getenv(name);
}

}  // namespace batcheig::cpu::blas
