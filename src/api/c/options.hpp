// What the C interface's options handle holds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "batcheig/solver.hpp"

/// Owns what the options point to.
struct batcheig_options : batcheig::Options {
  std::vector<std::int32_t> ordinals;
  std::string trace_path;
};
