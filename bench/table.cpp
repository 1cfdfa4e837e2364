#include "table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bench {
namespace {

constexpr int first_stage = static_cast<int>(batcheig::Stage::load);

/// Four significant digits, and no exponent for any time that a solve can take.
std::string milliseconds(double ms) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), ms < 1000 ? "%#.4g" : "%.0f", ms);
  return text.data();
}

std::string fixed(double value, int decimals) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), value < 1e6 ? "%.*f" : "%.*e", decimals, value);
  return text.data();
}

}  // namespace

Table::Table(const Options& options, const std::string& caption)
    : tsv_(options.tsv),
      floor_(options.floor),
      remarks_(options.tsv ? stderr : stdout),
      header_{"shape", "ours_ms", "peer_ms", "ratio", "peer", "residual", "orthogonality"} {
  if (floor_) header_.emplace_back("floor_ms");
  if (options.stages) {
    for (int stage = first_stage; stage < batcheig::stage_count; ++stage) {
      header_.push_back(std::string(to_string(static_cast<batcheig::Stage>(stage))) + "_ms");
    }
    header_.emplace_back("workspace/A");
  }
  std::fprintf(remarks_, "%s\n", caption.c_str());
  print(header_);
}

void Table::add(const Row& row) {
  std::vector<std::string> cells{row.shape, milliseconds(row.ours_ms)};
  if (row.peer) {
    ratios_.push_back(row.peer->ms / row.ours_ms);
    cells.insert(cells.end(), {milliseconds(row.peer->ms), fixed(ratios_.back(), 2), row.peer->name});
  } else {
    cells.insert(cells.end(), 3, tsv_ ? "nan" : "-");
  }
  cells.insert(cells.end(), {fixed(row.accuracy.residual.worst, 3), fixed(row.accuracy.orthogonality.worst, 3)});
  if (floor_) cells.push_back(milliseconds(row.floor_ms));
  if (row.profile) {
    for (int stage = first_stage; stage < batcheig::stage_count; ++stage) {
      cells.push_back(fixed(row.profile->stage_ms.at(stage), 3));
    }
    cells.push_back(fixed(row.profile->workspace_over_a, 2));
  }
  print(cells);
  for (const std::string& miss : row.misses) std::fprintf(stderr, "MISS %s: %s\n", row.shape.c_str(), miss.c_str());
}

void Table::summarise() const {
  if (ratios_.empty()) return;
  double log_sum = 0;
  for (const double ratio : ratios_) log_sum += std::log(ratio);
  std::fprintf(remarks_, "ratio: geometric mean %.2f, least %.2f\n",
               std::exp(log_sum / static_cast<double>(ratios_.size())),
               *std::min_element(ratios_.begin(), ratios_.end()));
}

void Table::print(const std::vector<std::string>& cells) const {
  constexpr int shape_width = 18;
  constexpr std::size_t least_width = 9;
  std::printf("%-*s", tsv_ ? 0 : shape_width, cells.front().c_str());
  for (std::size_t column = 1; column < cells.size(); ++column) {
    const std::size_t width = tsv_ ? 0 : std::max(least_width, header_[column].size());
    std::printf("%c%*s", tsv_ ? '\t' : ' ', static_cast<int>(width), cells[column].c_str());
  }
  std::printf("\n");
  std::fflush(stdout);
}

}  // namespace bench
