#include "kernels/io/check_sizes.hpp"

#include "kernels/io/stack.cuh"

namespace batcheig::kernels {
namespace {

constexpr int check_threads = 256;

/// The scalar type does not matter, since the stack has no matrices.
BATCHEIG_KERNEL(check_threads, 4)
void report_sizes(StackDescriptor<float> stack, InfoOutput output) {
  const int k = hw::block_x() * check_threads + hw::thread();
  if (k < stack.count) report(output, k, member_of(stack, k).info);
}

}  // namespace

void check_sizes(int count, int n, const std::int32_t* sizes, const std::int32_t* pair_counts, Status* statuses,
                 const Queue& queue) {
  StackDescriptor<float> stack;
  stack.count = count;
  stack.n = n;
  stack.sizes = sizes;
  stack.pair_counts = pair_counts;
  hw::launch(report_sizes, {(count - 1) / check_threads + 1, 1, check_threads}, queue, stack,
             InfoOutput{.statuses = statuses});
}

}  // namespace batcheig::kernels
