#include "emulation/capture.hpp"

#include <map>
#include <mutex>
#include <utility>

namespace batcheig::emulation {
namespace {

std::mutex captures_mutex;

/// Never destroyed, so that static solvers may outlive it.
std::map<void*, Recording>& captures() {
  static auto* const all = new std::map<void*, Recording>;
  return *all;
}

}  // namespace

void begin_capture(void* stream) {
  const std::lock_guard lock(captures_mutex);
  captures()[stream] = {};
}

Recording end_capture(void* stream) {
  const std::lock_guard lock(captures_mutex);
  return std::move(captures().extract(stream).mapped());
}

bool is_capturing(void* stream) {
  const std::lock_guard lock(captures_mutex);
  return captures().contains(stream);
}

bool any_capture() {
  const std::lock_guard lock(captures_mutex);
  return !captures().empty();
}

void run_or_record(void* stream, std::function<void()> work) {
  std::unique_lock lock(captures_mutex);
  if (const auto capture = captures().find(stream); capture != captures().end()) {
    return capture->second.push_back(std::move(work));
  }
  lock.unlock();
  work();
}

}  // namespace batcheig::emulation
