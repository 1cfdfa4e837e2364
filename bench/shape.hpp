// What one row of the benchmark solves.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// Of one problem, which is solved for its lowest m pairs.
struct Size {
  int n = 0;
  int m = 0;

  bool operator==(const Size&) const = default;
};

struct Flags {
  bool has_b = true;
  bool wants_vectors = true;
};

struct Shape {
  std::string name;
  char type = 'z';                         ///< LAPACK's letter: s, d, c or z.
  std::vector<std::vector<Size>> batches;  ///< One for each call. Only a trace has several.
  Flags flags{};
};

/// TYPE:NMIN-NMAX:COUNT:DIVISOR[:FLAGS], or the rows of the class with that name. Throws std::invalid_argument
/// otherwise.
std::vector<Shape> parse_shapes(const std::string& argument);

/// The rows of the classes throughput, davidson and latency.
std::vector<Shape> default_shapes();

/// The number that is the whole of `text`. These two throw std::invalid_argument, naming `what`.
int parse_positive(std::string_view text, const std::string& what);
int parse_non_negative(std::string_view text, const std::string& what);

}  // namespace bench
