// The layout of a chunk's arrays in its messages. Sender and receiver both have the list of problems, and compute the
// same layout from it.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "batcheig/report.hpp"
#include "core/stack.hpp"
#include "cuda/memory/lines.hpp"
#include "mpi/balance/plan.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {

/// Arrays start at multiples of 16 bytes, which suits every scalar type and a GPU's widest load.
constexpr std::size_t aligned(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

template <class Amount>
Amount& part_for(ByMemory<Amount>& parts, core::Location location) {
  return location == core::on_host ? parts.host : parts.device;
}

/// The arrays of one direction of a transfer. Host arrays and device arrays go in separate messages.
struct Payload {
  ByMemory<std::vector<Segment>> segments;
  ByMemory<std::size_t> bytes;
  ByMemory<std::size_t> unpacked_bytes;  ///< With the unnamed triangles.

  template <class Byte>
  void add(const cuda::Lines<Byte>& lines) {
    if (lines.data == nullptr) return;
    std::size_t& end = part_for(bytes, lines.location);
    const cuda::Lines<std::byte> copy{const_cast<std::byte*>(lines.data),
                                      lines.count,
                                      lines.length,
                                      lines.ld,
                                      lines.entry_bytes,
                                      lines.part,
                                      lines.location};
    part_for(segments, lines.location).push_back({.lines = copy, .offset = end});
    end += aligned(lines.packed_bytes());
    part_for(unpacked_bytes, lines.location) += aligned(lines.whole_bytes());
  }
};

inline bool repeats_b(std::span<const core::Stack> problems, std::size_t k) {
  return k > 0 && core::share_b(problems[k - 1], problems[k]);
}

/// The named triangles of A and B. Consecutive problems that share a B send it once.
inline Payload inputs_of(std::span<const core::Stack> problems, core::ScalarSize size) {
  Payload payload;
  for (std::size_t k = 0; k < problems.size(); ++k) {
    const core::Stack& problem = problems[k];
    payload.add(cuda::input_lines(problem.a, problem.n, size));
    if (!repeats_b(problems, k)) payload.add(cuda::input_lines(problem.b, problem.n, size));
  }
  return payload;
}

/// The host's part starts with a ProblemReport for each problem.
inline Payload outputs_of(std::span<const core::Stack> problems, core::ScalarSize size) {
  Payload payload;
  payload.bytes.host = aligned(problems.size() * sizeof(ProblemReport));
  for (const core::Stack& problem : problems) {
    payload.add(cuda::value_lines(problem, size));
    payload.add(cuda::vector_lines(problem, size));
  }
  return payload;
}

/// The bytes of one problem's inputs and outputs.
inline ByMemory<double> bytes_of(const core::Stack& problem, core::ScalarSize size) {
  ByMemory<double> bytes;
  const auto add = [&](const auto& lines) {
    if (lines.data != nullptr) part_for(bytes, lines.location) += static_cast<double>(lines.packed_bytes());
  };
  add(cuda::input_lines(problem.a, problem.n, size));
  add(cuda::input_lines(problem.b, problem.n, size));
  add(cuda::value_lines(problem, size));
  add(cuda::vector_lines(problem, size));
  return bytes;
}

/// Copies of the problems that point into the receiver's buffers: whole matrices in `inputs`, and the layout of
/// outputs_of in `outputs`. Each location is still the sender's, and so says which message carries the array.
inline std::vector<core::Stack> point_into_buffers(std::span<const core::Stack> problems, core::ScalarSize size,
                                                   ByMemory<std::byte*> inputs, ByMemory<std::byte*> outputs) {
  const auto take = [](ByMemory<std::byte*>& room, const auto& lines) {
    std::byte*& next = part_for(room, lines.location);
    return lines.data == nullptr ? nullptr : std::exchange(next, next + aligned(lines.whole_bytes()));
  };
  outputs.host += aligned(problems.size() * sizeof(ProblemReport));

  std::vector<core::Stack> local(problems.begin(), problems.end());
  for (std::size_t k = 0; k < local.size(); ++k) {
    core::Stack& problem = local[k];
    problem.a.data = take(inputs, cuda::input_lines(problem.a, problem.n, size));
    problem.b.data =
        repeats_b(problems, k) ? local[k - 1].b.data : take(inputs, cuda::input_lines(problem.b, problem.n, size));
    problem.a.ld = problem.b.ld = problem.n;
    problem.values.data = take(outputs, cuda::value_lines(problem, size));
    problem.vectors.data = take(outputs, cuda::vector_lines(problem, size));
    problem.vectors.ld = problem.vectors.transposed ? problem.pairs : problem.n;
  }
  return local;
}

}  // namespace batcheig::mpi
