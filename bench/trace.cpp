#include "trace.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "batcheig/problem.hpp"

namespace bench {
namespace {

struct Record {
  int scf = 0;
  int k = 0;
  Size size;
};

std::vector<std::string> split(std::string line) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

Record parse_record(const std::vector<std::string>& fields, const std::string& context) {
  if (fields.size() != 4) {
    throw std::invalid_argument(context + "expected the 4 fields scf, k, n and m, not " +
                                std::to_string(fields.size()));
  }
  const Record record{
      .scf = parse_non_negative(fields[0], context + "scf"),
      .k = parse_non_negative(fields[1], context + "k"),
      .size = {.n = parse_positive(fields[2], context + "n"), .m = parse_positive(fields[3], context + "m")}};
  if (record.size.m > record.size.n) throw std::invalid_argument(context + "m must not exceed n");
  if (record.size.n > batcheig::max_order) {
    throw std::invalid_argument(context + "n must not exceed " + std::to_string(batcheig::max_order));
  }
  return record;
}

}  // namespace

Shape parse_trace(std::istream& text, const std::string& path) {
  const std::vector<std::string> header{"scf", "k", "n", "m"};
  std::map<std::pair<int, int>, int> steps_by_scf_and_k;
  std::map<std::pair<int, int>, std::vector<Size>> batches_by_scf_and_step;

  std::string line;
  for (int number = 1; std::getline(text, line); ++number) {
    const std::vector<std::string> fields = split(line);
    if (fields.empty() || fields.front().starts_with('#') || fields == header) continue;
    const Record record = parse_record(fields, path + ", line " + std::to_string(number) + ": ");
    const int step = steps_by_scf_and_k[{record.scf, record.k}]++;
    batches_by_scf_and_step[{record.scf, step}].push_back(record.size);
  }
  if (!text.eof()) throw std::invalid_argument("cannot read " + path);
  if (batches_by_scf_and_step.empty()) throw std::invalid_argument(path + " has no rows");

  Shape shape{.name = std::filesystem::path(path).filename(), .type = 'z', .batches = {}};
  for (auto& entry : batches_by_scf_and_step) shape.batches.push_back(std::move(entry.second));
  return shape;
}

Shape read_trace(const std::string& path) {
  std::ifstream file(path);
  return parse_trace(file, path);
}

}  // namespace bench
