// The command line.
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
  bool help = false;
};

/// Throws std::invalid_argument.
Options parse_options(int argc, char** argv);

const char* usage();

}  // namespace bench
