// Picks the size class of a group. Fewer lanes for each problem repeat less scalar work, but need more registers.
#include "kernels/tiny/solve.cuh"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {

template <class T>
void solve_tiny(const TinyGroup<T>& group) {
  using tiny::launch_class;
  const int n = group.stack.n;
  if (group.stack.count == 0) return;
  if (n <= 2) return launch_class<2, 1>(group);
  if (n <= 4) return launch_class<4, 1>(group);
  if (group.stack.count <= tuning::few_tiny_problems * group.queue.limits.multiprocessors) {
    return launch_class<tiny_limit, tiny_limit>(group);
  }
  if (n <= 8) return launch_class<8, 2>(group);
  if (n <= 12) return launch_class<12, 2>(group);
  if constexpr (sizeof(T) == 16) {
    if (group.stack.b.data != nullptr && n >= tuning::tiny_order_short_of_warps) {
      return launch_class<tiny_limit, 8>(group);
    }
  }
  launch_class<tiny_limit, 4>(group);
}

#define BATCHEIG_INSTANTIATE(T) template void solve_tiny<T>(const TinyGroup<T>&);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::kernels
