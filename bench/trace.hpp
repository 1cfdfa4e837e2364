// The eigensolver calls of a recorded Davidson run.
//
// A trace has a row "scf k n m" for each call, in order. Rows of one scf iteration and one k-point depend on each
// other, and those of different k-points do not. The header is optional, and a line that starts with # is a comment.
#pragma once

#include <istream>
#include <string>

#include "shape.hpp"

namespace bench {

/// In lock step: the j-th rows of all k-points in one scf iteration make a batch.
/// Throws std::invalid_argument, with `path` and the number of the line.
Shape parse_trace(std::istream& text, const std::string& path);

Shape read_trace(const std::string& path);

}  // namespace bench
