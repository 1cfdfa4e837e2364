#include "emulation/launch_log.hpp"

#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>

namespace batcheig::emulation {

void log_launch(const void* kernel) {
  static const char* const path = std::getenv("BATCHEIG_LAUNCH_LOG");  // NOLINT(concurrency-mt-unsafe)
  if (path == nullptr) return;
  static std::mutex mutex;
  static std::set<const void*> logged;
  const std::lock_guard lock(mutex);
  if (logged.insert(kernel).second) std::ofstream(path, std::ios::app) << kernel << '\n';
}

}  // namespace batcheig::emulation
