#include "shape.hpp"

#include <algorithm>
#include <charconv>
#include <complex>
#include <cstdint>
#include <functional>
#include <stdexcept>

#include "batcheig/problem.hpp"

namespace bench {
namespace {

struct ShapeClass {
  std::string_view name;
  std::vector<std::string> rows;
};

/// Powers of two, their neighbours and sizes far from both, where a tuned code would have its cliffs.
ShapeClass sweep() {
  constexpr double most_bytes_of_a = 1.1e9;
  ShapeClass sweep{.name = "sweep", .rows = {}};
  for (const int n :
       {2, 5, 8, 17, 32, 33, 63, 65, 97, 128, 129, 191, 256, 385, 512, 777, 1024, 1537, 2048, 3001, 4096, 8192}) {
    const std::string start = "z:" + std::to_string(n) + "-" + std::to_string(n) + ":";
    for (const int count : {1, 16, 256}) {
      const double bytes_of_a = static_cast<double>(sizeof(std::complex<double>)) * n * n * count;
      if (bytes_of_a <= most_bytes_of_a) sweep.rows.push_back(start + std::to_string(count) + ":2");
    }
  }
  return sweep;
}

std::vector<ShapeClass> further_classes() {
  return {
      {"standard",
       {"z:32-32:4096:1:i", "z:128-128:512:1:i", "z:256-256:256:1:i", "d:64-64:1024:1:i", "d:512-512:64:1:i"}},
      {"values", {"z:64-64:4096:1:iv", "z:256-256:256:1:v", "z:1024-1024:16:1:v", "d:4096-4096:1:1:iv"}},
      // Tight-binding and phonon meshes.
      {"tiny",
       {"z:2-2:1000000:1:i", "d:3-3:1000000:1:i", "z:4-4:32768:1:i", "z:8-8:200000:1:i", "z:8-8:32768:1",
        "z:12-12:100000:1:iv", "z:16-16:32768:1:i"}},
      {"few", {"z:1024-1024:32:10", "z:4096-4096:4:10"}},
      {"large", {"z:8192-8192:1:2", "d:8192-8192:1:1", "z:14000-14000:1:10", "z:16384-16384:1:10"}},
      {"float",
       {"s:32-32:4096:1:i", "s:176-176:40:1:i", "s:512-512:640:1:i", "s:1024-1024:32:2", "s:4096-4096:1:1",
        "c:64-64:1024:2", "c:256-256:256:2", "c:1024-1024:32:2"}},
      sweep(),
  };
}

std::vector<ShapeClass> default_classes() {
  return {
      {"throughput",
       {"z:32-32:4096:2", "z:64-64:1024:2", "z:128-128:512:2", "z:256-256:256:2", "z:512-512:64:2", "z:1024-1024:32:2",
        "z:2048-2048:8:2", "z:128-384:128:2", "d:64-64:1024:2", "d:256-256:256:2", "d:1024-1024:32:2"}},
      // Modelled on recorded Quantum ESPRESSO runs.
      {"davidson", {"z:9-18:58:2", "z:26-52:32:2", "z:20-80:400:2", "z:64-128:8:2", "z:64-128:64:2"}},
      {"latency", {"z:64-64:1:2", "z:256-256:1:2", "z:256-256:8:2", "z:1024-1024:1:2", "z:4096-4096:1:2"}},
  };
}

/// Largest first, as the peers get them.
std::vector<Size> spread_sizes(int n_min, int n_max, int count, int divisor) {
  std::vector<Size> sizes(count);
  for (int k = 0; k < count; ++k) {
    const int n = n_max - static_cast<int>(std::int64_t{37} * k % (n_max - n_min + 1));
    sizes[k] = {.n = n, .m = std::max(1, n / divisor)};
  }
  std::ranges::sort(sizes, std::greater{}, &Size::n);
  return sizes;
}

Shape parse_shape(const std::string& text) {
  std::string_view rest = text;
  const auto take_until = [&](char separator) {
    const std::size_t end = rest.find(separator);
    if (end == std::string_view::npos) {
      throw std::invalid_argument("'" + text +
                                  "' is neither TYPE:NMIN-NMAX:COUNT:DIVISOR nor a word that --help lists");
    }
    const std::string_view field = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return field;
  };
  const std::string_view type = take_until(':');
  const std::string_view n_min_text = take_until('-');
  const std::string_view n_max_text = take_until(':');
  const std::string_view count_text = take_until(':');
  const bool has_flags = rest.find(':') != std::string_view::npos;
  const std::string_view divisor_text = has_flags ? take_until(':') : rest;
  const std::string_view flags = has_flags ? rest : "";

  const std::string context = "shape '" + text + "': ";
  if (type != "s" && type != "d" && type != "c" && type != "z") {
    throw std::invalid_argument(context + "TYPE must be s, d, c or z");
  }
  const int n_min = parse_positive(n_min_text, context + "NMIN");
  const int n_max = parse_positive(n_max_text, context + "NMAX");
  const int count = parse_positive(count_text, context + "COUNT");
  const int divisor = parse_positive(divisor_text, context + "DIVISOR");
  if (has_flags && flags != "i" && flags != "v" && flags != "iv") {
    throw std::invalid_argument(context + "FLAGS must be i, v or iv");
  }
  if (n_min > n_max) throw std::invalid_argument(context + "NMIN must not exceed NMAX");
  if (n_max > batcheig::max_order) {
    throw std::invalid_argument(context + "NMAX must not exceed " + std::to_string(batcheig::max_order));
  }
  return {.name = text,
          .type = type.front(),
          .batches = {spread_sizes(n_min, n_max, count, divisor)},
          .flags = {.has_b = !flags.starts_with('i'), .wants_vectors = !flags.ends_with('v')}};
}

void append_rows(const ShapeClass& shape_class, std::vector<Shape>& shapes) {
  for (const std::string& row : shape_class.rows) shapes.push_back(parse_shape(row));
}

int parse_at_least(int least, std::string_view text, const std::string& demand) {
  int value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end || value < least) {
    throw std::invalid_argument(demand + ", not '" + std::string(text) + "'");
  }
  return value;
}

}  // namespace

std::vector<Shape> parse_shapes(const std::string& argument) {
  std::vector<Shape> shapes;
  for (const std::vector<ShapeClass>& classes : {default_classes(), further_classes()}) {
    for (const ShapeClass& shape_class : classes) {
      if (shape_class.name == argument) append_rows(shape_class, shapes);
    }
  }
  if (shapes.empty()) shapes.push_back(parse_shape(argument));
  return shapes;
}

std::vector<Shape> default_shapes() {
  std::vector<Shape> shapes;
  for (const ShapeClass& shape_class : default_classes()) append_rows(shape_class, shapes);
  return shapes;
}

int parse_positive(std::string_view text, const std::string& what) {
  return parse_at_least(1, text, what + " must be a positive integer");
}

int parse_non_negative(std::string_view text, const std::string& what) {
  return parse_at_least(0, text, what + " must be a non-negative integer");
}

}  // namespace bench
