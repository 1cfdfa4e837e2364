// Points a stack's descriptor at the copies of those of its arrays that are not on the GPU.
#pragma once

#include "cuda/memory/staging.hpp"
#include "kernels/stack.hpp"

namespace batcheig::cuda {

/// `with_same_b` is null, or a descriptor whose B has been staged already.
template <class T>
void stage(const core::Stack& stack, const kernels::StackDescriptor<T>* with_same_b, Staging& staging,
           kernels::StackDescriptor<T>& descriptor) {
  using R = kernels::Real<T>;
  constexpr core::ScalarSize size{.entry = sizeof(T), .real = sizeof(R)};
  const auto stage_input = [&](const core::HermitianInput& matrix, kernels::InputTriangle<T>& triangle,
                               std::int64_t& stride) {
    const Image image = staging.add(staged_lines(matrix, stack, size));
    triangle.data = reinterpret_cast<const R*>(image.data);
    triangle.ld = image.is_triangle && matrix.transposed ? 0 : image.ld;
    triangle.ld_growth = !image.is_triangle ? 0 : matrix.transposed ? 1 : -1;
    stride = image.stride;
  };
  stage_input(stack.a, descriptor.a, descriptor.a_stride);
  if (with_same_b != nullptr) {
    descriptor.b = with_same_b->b;
  } else {
    stage_input(stack.b, descriptor.b, descriptor.b_stride);
  }

  const Image vectors = staging.add(vector_lines(stack, size));
  descriptor.vectors.data = reinterpret_cast<R*>(vectors.data);
  descriptor.vectors.ld = vectors.ld;
  descriptor.vectors_stride = vectors.stride;
  const Image values = staging.add(value_lines(stack, size));
  descriptor.values = reinterpret_cast<R*>(values.data);
  descriptor.values_stride = values.stride;
}

}  // namespace batcheig::cuda
