#include "core/failure.hpp"

#include <algorithm>
#include <limits>

#include "core/scalar.hpp"

namespace batcheig::core {
namespace {

template <class T>
void fill_with_nan(const Task& task) {
  using R = Real<T>;
  constexpr R nan = std::numeric_limits<R>::quiet_NaN();
  constexpr Index parts = is_complex<T> ? 2 : 1;
  if (task.values != nullptr && task.values_location == on_host)
    std::fill_n(static_cast<R*>(task.values), task.count, nan);
  if (task.vectors.data == nullptr || task.vectors.location != on_host) return;

  const Index lines = task.vectors.transposed ? task.n : task.count;
  const Index length = task.vectors.transposed ? task.count : task.n;
  for (Index line = 0; line < lines; ++line) {
    std::fill_n(static_cast<R*>(task.vectors.data) + line * task.vectors.ld * parts, length * parts, nan);
  }
}

}  // namespace

void fill_host_outputs_with_nan(const Task& task, ScalarType scalar) noexcept {
  with_scalar_type(scalar, [&]<class T>(T) { fill_with_nan<T>(task); });
}

void fail(Task& task, ScalarType scalar, Outcome outcome) noexcept {
  task.outcome = outcome;
  fill_host_outputs_with_nan(task, scalar);
}

}  // namespace batcheig::core
