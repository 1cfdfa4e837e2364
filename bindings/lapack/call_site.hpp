// What a place in the program would have called without the drop-in.
#pragma once

#include <atomic>

#include "routine.hpp"

namespace batcheig::lapack {

/// How a build of LAPACK names its routines.
struct Naming {
  const char* prefix;  ///< "scipy_" in the wheels of SciPy and NumPy.
  const char* suffix;  ///< "64_" promises 64-bit integers.
};

struct CallSite;

/// One of the names that the drop-in exports.
struct Symbol {
  const char* name;
  Naming naming;
  Routine routine;
  std::atomic<const CallSite*> sites = nullptr;  ///< A list that only grows, so that reading it takes no lock.
};

/// The program's functions, as one caller sees them. Any may be null.
struct CallSite {
  const void* return_address;
  const CallSite* next;
  void* own_routine;
  void* xerbla;
  bool has_64_bit_integers;
  bool is_mkl;
  int (*blas_threads)();
  int (*openmp_threads)();
  int (*is_in_openmp_region)();

  /// The threads that the program's own routine would use for a call from this thread.
  [[nodiscard]] int threads() const;
};

/// Asks the dynamic linker, and adds the answer to the symbol's list. The libraries involved stay loaded from then on.
const CallSite& add_call_site(Symbol& symbol, const void* return_address);

inline const CallSite& call_site(Symbol& symbol, const void* return_address) {
  for (const CallSite* site = symbol.sites.load(std::memory_order_acquire); site != nullptr; site = site->next) {
    if (site->return_address == return_address) return *site;
  }
  return add_call_site(symbol, return_address);
}

}  // namespace batcheig::lapack
