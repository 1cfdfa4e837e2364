// The C interface: stacks, and the stream-ordered call on them.
#include <cstddef>
#include <stdexcept>
#include <variant>

#include "api/c/batch.hpp"
#include "api/c/guard.hpp"
#include "api/c/solver.hpp"

namespace batcheig::c {
namespace {

/// Calls use(the batch's stack).
template <class Batch, class Use>
void with_stack(Batch* batch, const Use& use) {
  const auto use_stack = [&](auto& problems) {
    if (!problems.stack)
      throw std::invalid_argument("the batch is not a stack: describe it with batcheig_batch_set_stack");
    use(*problems.stack);
  };
  std::visit(use_stack, required(batch, "batch").problems);
}

}  // namespace
}  // namespace batcheig::c

namespace c = batcheig::c;

batcheig_error batcheig_batch_set_stack(batcheig_batch* batch, int64_t count, int64_t n, int64_t m,
                                        batcheig_triangle triangle, const void* a, int64_t a_ld, int64_t a_stride,
                                        const void* b, int64_t b_ld, int64_t b_stride, void* values,
                                        int64_t values_stride, void* vectors, int64_t vectors_ld,
                                        int64_t vectors_stride) {
  const auto describe = [&]<class T>(c::Problems<T>& problems) {
    problems.make_stack({.count = count,
                         .n = n,
                         .a = {static_cast<const T*>(a), a_ld, a_stride},
                         .b = {static_cast<const T*>(b), b_ld, b_stride},
                         .triangle = c::decode(triangle, batcheig::Triangle::upper, "triangle"),
                         .select = batcheig::lowest(m),
                         .values = static_cast<batcheig::Real<T>*>(values),
                         .values_stride = values_stride,
                         .vectors = {static_cast<T*>(vectors), vectors_ld, vectors_stride}});
  };
  return c::guard([&] {
    c::require_batch_size(count);
    std::visit(describe, c::required(batch, "batch").problems);
    batch->report.reset();
  });
}

batcheig_error batcheig_batch_set_stack_layouts(batcheig_batch* batch, batcheig_layout a, batcheig_layout b,
                                                batcheig_layout vectors) {
  return c::guard([&] {
    c::with_stack(batch, [&](auto& stack) {
      stack.a.layout = static_cast<batcheig::Layout>(a);
      stack.b.layout = static_cast<batcheig::Layout>(b);
      stack.vectors.layout = static_cast<batcheig::Layout>(vectors);
    });
  });
}

batcheig_error batcheig_batch_set_stack_sizes(batcheig_batch* batch, const int32_t* n, const int32_t* m) {
  return c::guard([&] {
    c::with_stack(batch, [&](auto& stack) {
      stack.sizes = n;
      stack.pair_counts = m;
    });
  });
}

batcheig_error batcheig_enqueue(batcheig_solver* solver, const batcheig_batch* batch, batcheig_status* statuses,
                                void* workspace, int64_t workspace_bytes) {
  return c::guard([&] {
    c::require_not_negative(workspace_bytes, "workspace_bytes");
    c::with_stack(batch, [&](const auto& stack) {
      c::or_default(solver).enqueue(stack, reinterpret_cast<batcheig::Status*>(statuses), batch->request,
                                    {workspace, static_cast<std::size_t>(workspace_bytes)});
    });
  });
}

batcheig_error batcheig_get_workspace_bytes(batcheig_solver* solver, const batcheig_batch* batch, int64_t* bytes) {
  return c::guard([&] {
    c::with_stack(batch, [&](const auto& stack) {
      c::required(bytes, "bytes") = static_cast<int64_t>(c::or_default(solver).workspace_bytes(stack, batch->request));
    });
  });
}
