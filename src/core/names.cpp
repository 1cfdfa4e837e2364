// The names of the enumerators, in the order of their numbers.
#include <array>
#include <cstddef>

#include "batcheig/report.hpp"

namespace batcheig {
namespace {

template <class Enum, std::size_t count>
const char* name_of(Enum value, const std::array<const char*, count>& names) {
  const auto index = static_cast<std::size_t>(value);
  return index < count ? names[index] : "unknown";
}

}  // namespace

const char* to_string(Status status) noexcept {
  return name_of(status, std::array{"ok", "not_finite", "not_positive_definite", "no_convergence", "output_too_small",
                                    "out_of_memory", "device_failure", "cancelled", "invalid_size"});
}

const char* to_string(Stage stage) noexcept {
  return name_of(stage, std::array{"none", "load", "potrf", "hegst", "hetrd", "stedc", "unmtr", "trsm", "store"});
}

const char* to_string(Backend backend) noexcept { return name_of(backend, std::array{"auto", "cpu", "cuda"}); }

const char* to_string(Tridiagonal tridiagonal) noexcept {
  return name_of(tridiagonal, std::array{"auto", "host", "device"});
}

}  // namespace batcheig
