#include "call_site.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "fork_guard.hpp"
#include "library.hpp"

/// The reference makes the linker export a XERBLA that the executable defines.
extern "C" [[gnu::weak]] void xerbla_();

namespace batcheig::lapack {
namespace {

/// A program may have linked one copy of the drop-in and preloaded another. No LAPACK has both these names.
bool is_in_a_drop_in(const void* function) {
  const Library library = Library::containing(function);
  return library.defines("dsyev_") && library.defines("scipy_dsyev_64_");
}

/// RTLD_NEXT misses the LAPACK of a library that was loaded with RTLD_LOCAL, as Python's modules are. If both exist,
/// the older one is that to which the dynamic linker would have bound the caller.
void* find_routine(const char* name, const Library& caller) {
  void* const global = dlsym(RTLD_NEXT, name);
  void* const local = caller.find(name);
  if (local == nullptr || is_in_a_drop_in(local)) return global;
  if (global == nullptr) return local;
  return Library::containing(local).was_loaded_before(Library::containing(global)) ? local : global;
}

/// A wrapper that ends by jumping to LAPACK leaves no return address, as with SciPy's cython_lapack, through which JAX
/// and Numba call. It must be one of the libraries that import the name.
Library find_caller(const char* name, const void* return_address) {
  const Library library = Library::containing(return_address);
  if (library.imports(name) || library.find(name) != nullptr) return library;
  const Library importer = Library::first_to_import(name);
  return importer.exists() ? importer : library;
}

std::array<char, 64> joined(const char* prefix, const char* stem, const char* suffix) {
  std::array<char, 64> name;
  std::snprintf(name.data(), name.size(), "%s%s%s", prefix, stem, suffix);
  return name;
}

/// Some builds take them under the usual names, as MKL's ILP64 interface does. ILAVER shows it by how much it writes.
bool takes_64_bit_integers(void* ilaver) {
  if (ilaver == nullptr) return false;
  std::array<std::uint64_t, 3> version{UINT64_MAX};
  reinterpret_cast<void (*)(void*, void*, void*)>(ilaver)(version.data(), &version[1], &version[2]);
  return version[0] < UINT32_MAX;
}

CallSite look_up(const Symbol& symbol, const void* return_address) {
  const ForkGuard guard;
  const Library caller = find_caller(symbol.name, return_address);
  void* const own_routine = find_routine(symbol.name, caller);
  const Library lapack = Library::containing(own_routine);

  const auto as_the_caller_sees = [&](const char* name) {
    void* const global = dlsym(RTLD_DEFAULT, name);
    return global != nullptr ? global : caller.find(name);
  };
  const auto counter = [](void* function) { return reinterpret_cast<int (*)()>(function); };
  const auto [prefix, suffix] = symbol.naming;

  void* xerbla = *prefix == '\0' && *suffix == '\0' ? reinterpret_cast<void*>(xerbla_) : nullptr;
  if (xerbla == nullptr) xerbla = as_the_caller_sees(joined(prefix, "xerbla_", suffix).data());

  void* const mkl_threads = lapack.find("mkl_get_max_threads");
  void* blas_threads = mkl_threads;
  if (blas_threads == nullptr) blas_threads = lapack.find(joined(prefix, "openblas_get_num_threads", suffix).data());

  return {.return_address = return_address,
          .next = nullptr,
          .own_routine = own_routine,
          .xerbla = xerbla,
          .has_64_bit_integers =
              *suffix != '\0' || takes_64_bit_integers(lapack.find(joined(prefix, "ilaver_", "").data())),
          .is_mkl = mkl_threads != nullptr,
          .blas_threads = counter(blas_threads),
          .openmp_threads = counter(as_the_caller_sees("omp_get_max_threads")),
          .is_in_openmp_region = counter(as_the_caller_sees("omp_in_parallel"))};
}

}  // namespace

int CallSite::threads() const {
  if (is_in_openmp_region != nullptr && is_in_openmp_region() != 0) return 1;
  if (blas_threads != nullptr) return blas_threads();
  if (openmp_threads != nullptr) return openmp_threads();
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  const int count = setting == nullptr ? 0 : std::atoi(setting);
  return count > 0 ? count : INT_MAX;
}

const CallSite& add_call_site(Symbol& symbol, const void* return_address) {
  const CallSite found = look_up(symbol, return_address);
  dlerror();  // The program must not see the names that were missing.

  void* const memory = std::malloc(sizeof(CallSite));
  if (memory == nullptr) {
    static thread_local CallSite uncached;
    return uncached = found;
  }
  auto* const site = new (memory) CallSite(found);
  while (!symbol.sites.compare_exchange_weak(site->next, site)) continue;
  return *site;
}

}  // namespace batcheig::lapack
