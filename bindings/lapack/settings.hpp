// The environment variables, as they are at the first call.
#pragma once

#include <atomic>
#include <cstdlib>
#include <cstring>

namespace batcheig::lapack {

struct alignas(4) Settings {
  bool are_read = false;
  bool names_backend = false;  ///< A misspelt name counts, and the solver complains of it.
  bool wants_report = false;
};

[[gnu::noinline]] inline Settings read_settings() {
  const char* const backend = std::getenv("BATCHEIG_BACKEND");
  const char* const report = std::getenv("BATCHEIG_REPORT");
  return {.are_read = true,
          .names_backend = backend != nullptr && *backend != '\0' && std::strcmp(backend, "auto") != 0,
          .wants_report = report != nullptr && std::strcmp(report, "1") == 0};
}

inline Settings settings() {
  static std::atomic<Settings> cached;
  const Settings known = cached.load(std::memory_order_relaxed);
  return known.are_read ? known : cached = read_settings();
}

}  // namespace batcheig::lapack
