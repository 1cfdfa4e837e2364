#include "core/overlap.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "batcheig/errors.hpp"
#include "core/scalar.hpp"

namespace batcheig::core {
namespace {

using Output = OverlapCheck::Output;

Output values_of(const Stack& stack, ScalarSize size) {
  return {.start = reinterpret_cast<std::uintptr_t>(stack.values.data),
          .length = stack.pairs * size.real,
          .count = stack.count,
          .stride = stack.count > 1 ? static_cast<std::size_t>(stack.values.stride) : 0,
          .index = stack.index,
          .field = "values"};
}

Output vectors_of(const Stack& stack, ScalarSize size) {
  const bool by_rows = stack.vectors.transposed;
  return {.start = reinterpret_cast<std::uintptr_t>(stack.vectors.data),
          .length = (by_rows ? stack.pairs : stack.n) * size.entry,
          .lines = static_cast<std::size_t>(by_rows ? stack.n : stack.pairs),
          .pitch = stack.vectors.ld * size.entry,
          .count = stack.count,
          .stride = stack.count > 1 ? static_cast<std::size_t>(stack.vectors.stride) : 0,
          .index = stack.index,
          .field = "vectors.data"};
}

/// Whether a stack's problems lie one after another, or all within each line of the first.
bool problems_stay_apart(const Output& output) {
  if (output.count == 1 || output.stride >= (output.lines - 1) * output.pitch + output.length) return true;
  return output.stride >= output.length && (output.count - 1) * output.stride + output.length <= output.pitch;
}

/// Whether the outputs, sorted by their starts, take turns within each period. That proves them apart.
bool interleave(std::span<const Output> outputs, std::size_t period) {
  if (period == 0) return false;
  const auto span_of = [period](std::size_t count, std::size_t step) {
    return step % period == 0 ? 0 : (count - 1) * step;
  };
  std::uintptr_t taken = outputs.front().start;
  for (const Output& output : outputs) {
    if (output.start < taken) return false;
    taken = output.start + span_of(output.count, output.stride) + span_of(output.lines, output.pitch) + output.length;
  }
  return taken - outputs.front().start <= period;
}

/// The exact test, for layouts that the quick ones leave open.
void compare_line_by_line(std::span<const Output> outputs) {
  struct Line {
    std::uintptr_t start;
    const Output* of;
    std::size_t problem;
  };
  std::vector<Line> lines;
  for (const Output& output : outputs) {
    // A stride that is too short shows between the first few problems.
    const bool same_place = output.stride < output.length;
    for (std::size_t k = 0; k < (same_place ? std::min<std::size_t>(output.count, 2) : output.count); ++k) {
      for (std::size_t i = 0; i < output.lines; ++i) {
        lines.push_back({output.start + k * output.stride + i * output.pitch, &output, output.index + k});
      }
    }
  }
  std::ranges::stable_sort(lines, {}, &Line::start);
  const auto overlap = [](const Line& x, const Line& y) { return x.start + x.of->length > y.start; };
  const auto found = std::ranges::adjacent_find(lines, overlap);
  if (found == lines.end()) return;
  const auto [earlier, later] = std::ranges::minmax(found[0], found[1], {}, &Line::problem);
  throw InvalidProblem(later.problem, later.of->field,
                       std::string("overlaps the ") + earlier.of->field + " of problem " +
                           std::to_string(earlier.problem) + ", but outputs must not overlap");
}

/// The usual case: the values follow each other in one array, and the vectors in another.
bool lie_in_order(std::span<const Stack> stacks, ScalarSize size) {
  if (stacks.empty()) return true;
  std::uintptr_t values_end = 0;
  std::uintptr_t vectors_end = 0;
  const auto follows = [](const Output& output, std::uintptr_t& end) {
    return problems_stay_apart(output) && std::exchange(end, output.end()) <= output.start;
  };
  for (const Stack& stack : stacks) {
    if (!follows(values_of(stack, size), values_end)) return false;
    if (stack.vectors.data != nullptr && !follows(vectors_of(stack, size), vectors_end)) return false;
  }
  return values_end <= vectors_of(stacks[0], size).start || vectors_end <= values_of(stacks[0], size).start;
}

/// For outputs whose ranges of addresses form one chain.
void check_cluster(std::span<const Output> outputs) {
  const Output& first = outputs.front();
  const bool apart = outputs.size() == 1 || interleave(outputs, first.pitch) || interleave(outputs, first.stride);
  if (!apart || !std::ranges::all_of(outputs, problems_stay_apart)) compare_line_by_line(outputs);
}

}  // namespace

void OverlapCheck::refuse_overlapping_outputs(std::span<const Stack> stacks, ScalarType scalar) {
  const ScalarSize size = size_of(scalar);
  if (lie_in_order(stacks, size)) return;
  outputs_.clear();
  for (const Stack& stack : stacks) outputs_.push_back(values_of(stack, size));
  for (const Stack& stack : stacks) {
    if (stack.vectors.data != nullptr) outputs_.push_back(vectors_of(stack, size));
  }
  std::ranges::sort(outputs_, {}, &Output::start);

  for (std::span<const Output> rest = outputs_; !rest.empty();) {
    std::size_t chained = 1;
    for (std::uintptr_t end = rest[0].end(); chained < rest.size() && rest[chained].start < end; ++chained) {
      end = std::max(end, rest[chained].end());
    }
    if (chained > 1 || rest[0].count > 1) check_cluster(rest.first(chained));
    rest = rest.subspan(chained);
  }
}

}  // namespace batcheig::core
