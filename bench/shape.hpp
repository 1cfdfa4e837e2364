// What one row of the benchmark solves.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// TYPE:NMIN-NMAX:COUNT:DIVISOR.
struct Shape {
  std::string name;
  char type = 'z';  ///< LAPACK's letter: s, d, c or z.
  int n_min = 0;
  int n_max = 0;
  int count = 0;
  int divisor = 0;

  /// Sizes come unsorted, as they do from a real caller.
  [[nodiscard]] int size(int k) const { return n_max - static_cast<int>(std::int64_t{37} * k % (n_max - n_min + 1)); }
  [[nodiscard]] int pairs(int k) const { return std::max(1, size(k) / divisor); }
};

/// One shape, or the rows of the class with that name. Throws std::invalid_argument for anything else.
std::vector<Shape> parse_shapes(const std::string& argument);

/// The rows of every class.
std::vector<Shape> default_shapes();

/// The positive number that is the whole of `text`. Throws std::invalid_argument, naming `what`.
int parse_positive(std::string_view text, const std::string& what);

}  // namespace bench
