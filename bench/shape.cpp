#include "shape.hpp"

#include <charconv>
#include <stdexcept>

#include "batcheig/problem.hpp"

namespace bench {
namespace {

struct ShapeClass {
  std::string_view name;
  std::vector<std::string> rows;
};

std::vector<ShapeClass> shape_classes() {
  return {
      {"throughput",
       {"z:32-32:4096:2", "z:64-64:1024:2", "z:128-128:512:2", "z:256-256:256:2", "z:512-512:64:2", "z:1024-1024:32:2",
        "z:2048-2048:8:2", "z:128-384:128:2", "d:64-64:1024:2", "d:256-256:256:2", "d:1024-1024:32:2"}},
      // Modelled on recorded Quantum ESPRESSO runs.
      {"davidson", {"z:9-18:58:2", "z:26-52:32:2", "z:20-80:400:2", "z:64-128:8:2", "z:64-128:64:2"}},
      {"latency", {"z:64-64:1:2", "z:256-256:1:2", "z:256-256:8:2", "z:1024-1024:1:2", "z:4096-4096:1:2"}},
  };
}

Shape parse_shape(const std::string& text) {
  std::string_view rest = text;
  const auto take_until = [&](char separator) {
    const std::size_t end = rest.find(separator);
    if (end == std::string_view::npos) {
      throw std::invalid_argument("'" + text +
                                  "' is neither TYPE:NMIN-NMAX:COUNT:DIVISOR nor throughput, davidson or latency");
    }
    const std::string_view field = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return field;
  };
  const std::string_view type = take_until(':');
  const std::string_view n_min = take_until('-');
  const std::string_view n_max = take_until(':');
  const std::string_view count = take_until(':');

  const std::string context = "shape '" + text + "': ";
  if (type != "s" && type != "d" && type != "c" && type != "z") {
    throw std::invalid_argument(context + "TYPE must be s, d, c or z");
  }
  Shape shape{.name = text,
              .type = type.front(),
              .n_min = parse_positive(n_min, context + "NMIN"),
              .n_max = parse_positive(n_max, context + "NMAX"),
              .count = parse_positive(count, context + "COUNT"),
              .divisor = parse_positive(rest, context + "DIVISOR")};
  if (shape.n_min > shape.n_max) throw std::invalid_argument(context + "NMIN must not exceed NMAX");
  if (shape.n_max > batcheig::max_order) {
    throw std::invalid_argument(context + "NMAX must not exceed " + std::to_string(batcheig::max_order));
  }
  return shape;
}

void append_rows(const ShapeClass& shape_class, std::vector<Shape>& shapes) {
  for (const std::string& row : shape_class.rows) shapes.push_back(parse_shape(row));
}

}  // namespace

std::vector<Shape> parse_shapes(const std::string& argument) {
  std::vector<Shape> shapes;
  for (const ShapeClass& shape_class : shape_classes()) {
    if (shape_class.name == argument) append_rows(shape_class, shapes);
  }
  if (shapes.empty()) shapes.push_back(parse_shape(argument));
  return shapes;
}

std::vector<Shape> default_shapes() {
  std::vector<Shape> shapes;
  for (const ShapeClass& shape_class : shape_classes()) append_rows(shape_class, shapes);
  return shapes;
}

int parse_positive(std::string_view text, const std::string& what) {
  int value = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || value < 1) {
    throw std::invalid_argument(what + " must be a positive integer, not '" + std::string(text) + "'");
  }
  return value;
}

}  // namespace bench
