// What the C interface's batch handle holds.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "batcheig/batcheig.h"
#include "batcheig/problem.hpp"
#include "batcheig/report.hpp"

struct batcheig_batch {
  template <class T>
  using Problems = std::vector<batcheig::Problem<T>>;

  std::variant<Problems<float>, Problems<double>, Problems<std::complex<float>>, Problems<std::complex<double>>>
      problems;
  std::optional<batcheig::Report> report;  ///< Of the latest solve of these problems.
};

namespace batcheig::c {

/// A caller's array must have an entry for each problem, or it would be overrun.
inline void require_count(std::int64_t count, std::size_t problems) {
  if (count != static_cast<std::int64_t>(problems)) {
    throw std::invalid_argument("count is " + std::to_string(count) + ", but the batch has " +
                                std::to_string(problems) + " problems");
  }
}

}  // namespace batcheig::c
