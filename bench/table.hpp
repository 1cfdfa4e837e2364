// Printing the rows, for a person or as TSV.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "options.hpp"
#include "row.hpp"

namespace bench {

/// Every line is flushed, so that a run that is cut short keeps its rows.
class Table {
 public:
  /// Prints the caption and the header.
  Table(const Options& options, const std::string& caption);

  void add(const Row& row);

  /// The geometric mean and the least of the ratios, if there was a peer.
  void summarise() const;

 private:
  void print(const std::vector<std::string>& cells) const;

  bool tsv_;
  bool floor_;
  std::FILE* remarks_;
  std::vector<std::string> header_;
  std::vector<double> ratios_;
};

}  // namespace bench
