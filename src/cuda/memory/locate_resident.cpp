// Checks that the GPU which holds the A of a stream-ordered call can reach all its other arrays.
#include <algorithm>
#include <cstdint>
#include <string>

#include "batcheig/errors.hpp"
#include "cpu/reachable.hpp"
#include "cuda/devices.hpp"
#include "cuda/memory/lines.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {
namespace {

struct Array {
  const char* field;
  const void* first;
  const void* last;  ///< Its last byte.
};

template <class Byte>
Array array_of(const char* field, const Lines<Byte>& lines) {
  return {field, lines.data, lines.data == nullptr ? nullptr : lines.last_byte()};
}

template <class Element>
Array array_of(const char* field, const Element* data, std::size_t count) {
  if (data == nullptr || count == 0) return {field, nullptr, nullptr};
  return {field, data, reinterpret_cast<const std::byte*>(data + count) - 1};
}

std::string where_is(core::Location location) {
  return location == core::on_host ? "in host memory" : "on GPU " + std::to_string(location);
}

/// An address that neither CUDA nor the host knows is memory that a graph allocates only when it runs, or that of a GPU
/// which has failed. The host must not touch it, even on a thread that has no current device.
runtime::Allocation allocation_of(const Array& array, void* stream) {
  runtime::Allocation allocation = runtime::allocation_at(array.first);
  if (allocation.size > 0 || cpu::is_reachable(array.first)) return allocation;
  if (allocation.answered && !runtime::is_capturing(stream)) {
    throw InvalidProblem(0, array.field, "is in neither host nor device memory");
  }
  return {.start = 0, .size = SIZE_MAX, .location = std::max<core::Location>(runtime::current_device(), 0)};
}

/// Returns whether it is pinned.
bool check_within_reach(const Array& array, const runtime::Allocation& allocation, core::Location home) {
  const bool is_pinned = allocation.location == core::on_host && allocation.size > 0;
  if (allocation.location != home && !is_pinned) {
    throw InvalidProblem(
        0, array.field,
        "is " + where_is(allocation.location) + ", but a stream-ordered call needs it " + where_is(home) + ", with A");
  }
  if (home == core::on_host || allocation.contains(array.last)) return is_pinned;
  // With virtual memory management one array may span several allocations.
  const runtime::Allocation at_end = runtime::allocation_at(array.last);
  if (at_end.size == 0 || at_end.location != allocation.location) {
    throw InvalidProblem(0, array.field, "runs past the end of its device allocation");
  }
  return is_pinned;
}

}  // namespace

core::Location locate(core::ResidentStack& problems, core::ScalarType scalar, std::span<const std::byte> workspace,
                      void* stream) {
  core::Stack& stack = problems.stack;
  const core::ScalarSize size = core::size_of(scalar);
  const Array statuses = array_of("statuses", problems.statuses, stack.count);
  const Array a = stack.pairs > 0 ? array_of("a.data", input_lines(stack.a, stack.n, size, stack.count)) : statuses;
  const runtime::Allocation of_a = allocation_of(a, stream);
  const core::Location home = of_a.location;
  const auto check = [&](const Array& array) {
    return array.first != nullptr && check_within_reach(array, allocation_of(array, stream), home);
  };

  bool any_pinned = check_within_reach(a, of_a, home);
  any_pinned |= check(array_of("b.data", input_lines(stack.b, stack.n, size, stack.count)));
  any_pinned |= check(array_of("values", value_lines(stack, size)));
  any_pinned |= check(array_of("vectors.data", vector_lines(stack, size)));
  any_pinned |= check(statuses);
  any_pinned |= check(array_of("sizes", problems.sizes, stack.count));
  any_pinned |= check(array_of("pair_counts", problems.pair_counts, stack.count));
  if (home != core::on_host && check(array_of("workspace", workspace.data(), workspace.size()))) {
    throw InvalidProblem(0, "workspace", "is pinned host memory, but must be " + where_is(home));
  }
  // The kernels reach pinned arrays where they are.
  stack.a.location = stack.b.location = stack.values.location = stack.vectors.location = home;
  stack.a.pinned = any_pinned && home == core::on_host;
  return home;
}

void find_pinned(core::ResidentStack& problems) {
  if (!runtime::is_in_use()) return;
  find_pinned({&problems.stack, 1});
  const auto is_pinned = [](const void* array) { return array != nullptr && runtime::allocation_at(array).size > 0; };
  problems.stack.a.pinned |=
      is_pinned(problems.sizes) || is_pinned(problems.pair_counts) || is_pinned(problems.statuses);
}

}  // namespace batcheig::cuda
