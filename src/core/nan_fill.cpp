#include "core/nan_fill.hpp"

#include <algorithm>
#include <limits>

#include "core/scalar.hpp"

namespace batcheig::core {
namespace {

template <class T>
void fill_with_nan(const Stack& problem) {
  using R = Real<T>;
  constexpr R nan = std::numeric_limits<R>::quiet_NaN();
  constexpr Index parts = is_complex<T> ? 2 : 1;
  if (problem.values.data != nullptr && problem.values.location == on_host) {
    std::fill_n(static_cast<R*>(problem.values.data), problem.pairs, nan);
  }
  const MatrixOutput& vectors = problem.vectors;
  if (vectors.data == nullptr || vectors.location != on_host) return;

  const Index lines = vectors.transposed ? problem.n : problem.pairs;
  const Index length = vectors.transposed ? problem.pairs : problem.n;
  for (Index line = 0; line < lines; ++line) {
    std::fill_n(static_cast<R*>(vectors.data) + line * vectors.ld * parts, length * parts, nan);
  }
}

}  // namespace

void fill_host_outputs_with_nan(const Stack& stack, ScalarType scalar) noexcept {
  with_scalar_type(scalar, [&]<class T>(T) {
    for (std::size_t k = 0; k < stack.count; ++k) fill_with_nan<T>(stack.member(k));
  });
}

}  // namespace batcheig::core
