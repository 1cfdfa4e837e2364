// Who takes a call: batcheig, or the program's own routine.
#pragma once

#include "call_site.hpp"

namespace batcheig::lapack {

/// A call as it has arrived.
struct Entry {
  Symbol& symbol;
  const void* return_address;
  void* const* pointers;
  void (*forward)(void* routine, void* const* pointers);  ///< Calls a routine that has as many arguments.
};

void route(const Entry& entry);

}  // namespace batcheig::lapack
