#include "emulation/configuration.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace batcheig::emulation {
namespace {

std::string setting(const std::string& name, const std::string& fallback) {
  const char* value = std::getenv(("BATCHEIG_EMULATION_" + name).c_str());  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : fallback;
}

std::size_t number(const std::string& name, std::size_t fallback) {
  return std::stoull(setting(name, std::to_string(fallback)));
}

Configuration read_environment() {
  const std::string order = setting("ORDER", "forward");
  if (order != "forward" && order != "reverse") {
    throw std::invalid_argument("BATCHEIG_EMULATION_ORDER must be forward or reverse");
  }
  return {.reverse = order == "reverse",
          .limits = {.multiprocessors = static_cast<int>(number("MULTIPROCESSORS", 4)),
                     .shared_bytes_per_block = number("SHARED_BYTES", 227 << 10),
                     .spare_multiprocessors = static_cast<int>(number("SPARE_MULTIPROCESSORS", 0))},
          .devices = static_cast<int>(number("DEVICES", 1)),
          .memory_bytes = number("MEMORY_BYTES", 1 << 30)};
}

}  // namespace

const Configuration& configuration() {
  static const Configuration once = read_environment();
  return once;
}

}  // namespace batcheig::emulation
