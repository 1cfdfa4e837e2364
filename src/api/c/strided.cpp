// The C interface: describing a whole batch of strided arrays in one call.
#include <algorithm>
#include <cstddef>
#include <string>

#include "api/c/batch.hpp"
#include "api/c/guard.hpp"
#include "batcheig/errors.hpp"

namespace batcheig::c {
namespace {

/// One array for each problem, `stride` elements apart.
template <class Void>
struct Strided {
  Void* data = nullptr;
  Index ld = 0;
  Index stride = 0;

  /// A null pointer stays null, for the solver to complain about.
  template <class T>
  [[nodiscard]] T* at(Index k) const {
    return data == nullptr ? nullptr : static_cast<T*>(data) + k * stride;
  }

  template <class T>
  [[nodiscard]] MatrixView<T> view(Index k, Index n) const {
    return {.data = at<T>(k), .n = n, .ld = ld};
  }

  template <class T>
  [[nodiscard]] StackView<T> whole() const {
    return {.data = static_cast<T*>(data), .ld = ld, .stride = stride};
  }
};

struct StridedBatch {
  Index count = 0;
  const Index* orders = nullptr;
  const Index* pairs = nullptr;
  Triangle triangle = Triangle::lower;
  Strided<const void> a;
  Strided<const void> b;
  Strided<void> values;
  Strided<void> vectors;

  [[nodiscard]] Index n(Index k) const { return orders[k]; }
  [[nodiscard]] Index m(Index k) const { return pairs == nullptr ? n(k) : pairs[k]; }
  [[nodiscard]] bool skips(Index k) const { return n(k) == 0 || m(k) == 0; }
};

/// Whether `count` matrices of n x m stay apart: one after another, or with interleaved columns as in psi(:,k,:).
bool stay_apart(const Strided<void>& matrices, Index count, Index n, Index m) {
  if (matrices.stride < n) return false;
  return (matrices.stride - n) / matrices.ld >= m - 1 || (matrices.ld - n) / matrices.stride >= count - 1;
}

/// The solver would refuse such outputs too, but could not name the stride.
void check_output_strides(const StridedBatch& batch, Index k) {
  const Index n = batch.n(k);
  const Index m = batch.m(k);
  const bool left_to_solver = m < 0 || m > n || batch.values.data == nullptr;
  if (batch.count == 1 || left_to_solver) return;

  const auto too_short = [k](const char* field, Index stride, const std::string& content) {
    return InvalidProblem(static_cast<std::size_t>(k), field,
                          "is " + std::to_string(stride) + ", too short for " + content);
  };
  if (batch.values.stride < m) {
    throw too_short("values_stride", batch.values.stride, std::to_string(m) + " eigenvalues");
  }
  // A shorter vectors_ld is either the solver's to refuse, or that of vectors that are left out.
  if (batch.vectors.ld >= n && !stay_apart(batch.vectors, batch.count, n, m)) {
    throw too_short("vectors_stride", batch.vectors.stride,
                    std::to_string(m) + " columns with vectors_ld = " + std::to_string(batch.vectors.ld));
  }
}

bool is_constant(const Index* numbers, Index count) { return std::equal(numbers + 1, numbers + count, numbers); }

template <class T>
void describe_as_stack(const StridedBatch& batch, Problems<T>& problems) {
  problems.make_stack({.count = batch.count,
                       .n = batch.n(0),
                       .a = batch.a.whole<const T>(),
                       .b = batch.b.whole<const T>(),
                       .triangle = batch.triangle,
                       .select = lowest(batch.m(0)),
                       .values = static_cast<Real<T>*>(batch.values.data),
                       .values_stride = batch.values.stride,
                       .vectors = batch.vectors.whole<T>()});
}

template <class T>
void describe_as_list(const StridedBatch& batch, Problems<T>& problems) {
  for (Index k = 0; k < batch.count; ++k) {
    if (!batch.skips(k)) check_output_strides(batch, k);
  }
  const bool has_b = batch.b.data != nullptr || batch.b.ld != 0;
  problems.rooms.reserve(static_cast<std::size_t>(batch.count));
  problems.make_list(static_cast<std::size_t>(batch.count));
  problems.rooms.resize(problems.size());
  for (Index k = 0; k < batch.count; ++k) {
    if (batch.skips(k)) continue;
    const Index n = batch.n(k);
    problems.as_list()[k] = {.a = batch.a.view<const T>(k, n),
                             .b = has_b ? batch.b.view<const T>(k, n) : MatrixView<const T>{},
                             .triangle = batch.triangle,
                             .select = lowest(batch.m(k)),
                             .values = batch.values.at<Real<T>>(k),
                             .vectors = batch.vectors.view<T>(k, n)};
    problems.rooms[k] = {.values = batch.values.at<Real<T>>(k), .pairs = batch.m(k)};
  }
}

template <class T>
void describe(const StridedBatch& batch, Problems<T>& problems) {
  require_batch_size(batch.count);
  require_array(batch.orders, batch.count, "n");
  require_not_negative(batch.a.stride, "a_stride");
  require_not_negative(batch.b.stride, "b_stride");
  const bool is_stack = batch.count > 0 && !batch.skips(0) && is_constant(batch.orders, batch.count) &&
                        (batch.pairs == nullptr || is_constant(batch.pairs, batch.count));
  if (!is_stack) return describe_as_list(batch, problems);
  check_output_strides(batch, 0);
  describe_as_stack(batch, problems);
}

}  // namespace
}  // namespace batcheig::c

batcheig_error batcheig_batch_set_strided(batcheig_batch* batch, int64_t count, const int64_t* n, const int64_t* m,
                                          batcheig_triangle triangle, const void* a, int64_t a_ld, int64_t a_stride,
                                          const void* b, int64_t b_ld, int64_t b_stride, void* values,
                                          int64_t values_stride, void* vectors, int64_t vectors_ld,
                                          int64_t vectors_stride) {
  namespace c = batcheig::c;
  return c::guard([&] {
    const c::StridedBatch strided{.count = count,
                                  .orders = n,
                                  .pairs = m,
                                  .triangle = c::decode(triangle, batcheig::Triangle::upper, "triangle"),
                                  .a = {.data = a, .ld = a_ld, .stride = a_stride},
                                  .b = {.data = b, .ld = b_ld, .stride = b_stride},
                                  .values = {.data = values, .stride = values_stride},
                                  .vectors = {.data = vectors, .ld = vectors_ld, .stride = vectors_stride}};
    std::visit([&](auto& problems) { c::describe(strided, problems); }, c::required(batch, "batch").problems);
    batch->report.reset();
  });
}
