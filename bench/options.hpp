// The command line of batcheig-bench.
#pragma once

#include <optional>
#include <vector>

#include "array.hpp"
#include "batcheig/solver.hpp"
#include "shape.hpp"

namespace bench {

struct Options {
  std::vector<Shape> shapes;
  bool enqueue = false;  ///< This class and the next have tables of their own.
  bool sharing = false;
  batcheig::Options solver;
  std::optional<Memory> memory;  ///< If empty, that of the backend.
  std::optional<int> repeat;
  int callers = 0;  ///< If not zero, this many threads solve the problems one at a time.
  bool peer = true;
  bool floor = false;
  bool stages = false;
  bool tsv = false;
};

/// Nothing, once it has printed the help that was asked for. Throws std::invalid_argument.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace bench
