// The all-gather of eigenvalues. They travel as doubles, so that ranks may differ in their precision.
#include <cstring>
#include <stdexcept>
#include <string>

#include "core/scalar.hpp"
#include "mpi/api/collective.hpp"
#include "mpi/api/context.hpp"
#include "mpi/transfer/protocol.hpp"

namespace batcheig::mpi {
namespace {

/// Stacks that describe only the eigenvalues that were found.
std::vector<core::Stack> found_values(const Solved& solved, core::Location some_gpu) {
  Batch batch = solved.batch;
  batch.request = {.eigenvalues_only = true};
  std::vector<core::Stack> stacks = batch.locate(some_gpu);
  for (core::Stack& stack : stacks) {
    const ProblemReport& report = solved.report[stack.index];
    stack.pairs = report.status == Status::ok ? std::min(report.found, stack.pairs) : 0;
  }
  return stacks;
}

void append_as_doubles(const std::byte* values, int count, core::ScalarType scalar, std::vector<double>& numbers) {
  core::with_scalar_type(scalar, [&]<class T>(T) {
    const auto* const first = reinterpret_cast<const Real<T>*>(values);
    numbers.insert(numbers.end(), first, first + count);
  });
}

/// For each problem, the count of its eigenvalues and then the eigenvalues.
std::vector<double> list_values(const Solved& solved, BufferPool& buffer_pool) {
  if (solved.report.size() != solved.batch.size()) {
    throw std::invalid_argument("the report is of " + std::to_string(solved.report.size()) +
                                " problems, but there are " + std::to_string(solved.batch.size()));
  }
  const std::vector<core::Location> gpus = gpus_of(solved.report);
  const core::Location gpu = gpus.empty() ? core::on_host : gpus.front();
  const core::ScalarType scalar = solved.batch.scalar();
  const std::vector<core::Stack> stacks = found_values(solved, gpu);

  Payload payload;
  std::vector<std::size_t> offsets;
  for (const core::Stack& stack : stacks) {
    offsets.push_back(part_for(payload.bytes, stack.values.location));
    if (stack.pairs > 0) payload.add(cuda::value_lines(stack, core::size_of(scalar)));
  }
  ByMemory<std::byte*> buffers = buffer_pool.reserve(payload.bytes, {BufferLocation::Kind::pinned, gpu});
  copy(buffer_pool, payload, Copy::into_buffer, buffers);

  std::vector<double> numbers;
  for (std::size_t problem = 0, k = 0; problem < solved.batch.size(); ++problem) {
    const bool is_listed = k < stacks.size() && stacks[k].index == problem;
    numbers.push_back(is_listed ? stacks[k].pairs : 0);
    if (!is_listed) continue;
    append_as_doubles(part_for(buffers, stacks[k].values.location) + offsets[k], stacks[k].pairs, scalar, numbers);
    ++k;
  }
  return numbers;
}

}  // namespace

std::vector<std::vector<double>> gather_values(MPI_Comm comm, const std::function<Solved()>& solved) {
  Context& context = Context::of(comm);
  std::vector<double> mine;
  context.start_call([&] {
    mine = list_values(solved(), context.buffer_pool);
    return CallHeader{.kind = CallKind::allgather_values};
  });

  const std::vector<double> numbers = context.comm.concatenate(mine);
  std::vector<std::vector<double>> values;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const auto count = static_cast<std::ptrdiff_t>(*next++);
    values.emplace_back(next, next + count);
    next += count;
  }
  return values;
}

}  // namespace batcheig::mpi
