// Who takes a call: batcheig, or the program's own routine.
#pragma once

#include "arguments.hpp"
#include "call_site.hpp"
#include "settings.hpp"
#include "thresholds.hpp"

namespace batcheig::lapack {

/// A call as it has arrived.
struct Entry {
  const Symbol& symbol;
  const CallSite& site;
  void* const* pointers;
  void (*forward)(void* routine, void* const* pointers);  ///< Calls a routine that has as many arguments.
};

/// Whether route would do nothing but forward the call. It is inline, since LAPACK takes only nanoseconds for n = 1.
inline bool needs_no_routing(const Arguments& arguments, const CallSite& site) {
  const Settings chosen = settings();
  return !chosen.names_backend && !chosen.wants_report && site.own_routine != nullptr &&
         arguments.integer(Argument::n) < smallest_cpu_order && !arguments.is_query();
}

void route(const Entry& entry);

}  // namespace batcheig::lapack
