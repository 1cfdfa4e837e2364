// What the C interface's batch handle holds.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>

#include "api/c/problems.hpp"
#include "batcheig/batcheig.h"
#include "batcheig/factor.hpp"
#include "batcheig/problem.hpp"
#include "batcheig/report.hpp"

struct batcheig_batch {
  template <class T>
  using Problems = batcheig::c::Problems<T>;

  std::variant<Problems<float>, Problems<double>, Problems<std::complex<float>>, Problems<std::complex<double>>>
      problems;
  std::optional<batcheig::Report> report;  ///< Of the latest solve of these problems.
  batcheig::Request request;

  std::shared_ptr<void> mpi{};  ///< The MPI front end's settings and report, of which the core knows nothing.
};

namespace batcheig::c {

inline void require_batch_size(std::int64_t count) {
  if (count < 0 || count > BATCHEIG_MAX_BATCH_SIZE) {
    throw std::invalid_argument("count is " + std::to_string(count) + ", but must be from 0 to " +
                                std::to_string(BATCHEIG_MAX_BATCH_SIZE));
  }
}

/// A caller's array must have an entry for each problem, or it would be overrun.
inline void require_count(std::int64_t count, std::size_t problems) {
  if (count != static_cast<std::int64_t>(problems)) {
    throw std::invalid_argument("count is " + std::to_string(count) + ", but the batch has " +
                                std::to_string(problems) + " problems");
  }
}

}  // namespace batcheig::c
