// The custom call through which XLA reaches batcheig_enqueue, on the host and on a GPU.
//
// Operands: A and B, each with one row-major matrix for all problems or one for each, and the sizes. An empty B or
// sizes is absent. Results: the values, the vectors, which are empty if they are not wanted, and the statuses.
#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "batcheig/batcheig.h"
#include "xla/ffi/api/ffi.h"

namespace {

namespace ffi = xla::ffi;

/// The libbatcheig that Python has loaded. Linking to one would ignore BATCHEIG_LIBRARY, and start a second solver.
void* library = nullptr;

#define BATCHEIG_FUNCTION(name)                                                              \
  [] {                                                                                       \
    static const auto function = reinterpret_cast<decltype(&(name))>(dlsym(library, #name)); \
    return function;                                                                         \
  }()

struct Failure {
  batcheig_error code;
};

void check(batcheig_error code) {
  if (code != BATCHEIG_SUCCESS) throw Failure{code};
}

ffi::Error error_of(Failure failure) {
  const bool is_misuse = failure.code == BATCHEIG_ERROR_INVALID_ARGUMENT;
  return {is_misuse ? ffi::ErrorCode::kInvalidArgument : ffi::ErrorCode::kInternal,
          std::string("batcheig: ") + BATCHEIG_FUNCTION(batcheig_last_error)()};
}

batcheig_scalar scalar_of(ffi::DataType type) {
  switch (type) {
    case ffi::F32:
      return BATCHEIG_FLOAT32;
    case ffi::F64:
      return BATCHEIG_FLOAT64;
    case ffi::C64:
      return BATCHEIG_COMPLEX64;
    case ffi::C128:
      return BATCHEIG_COMPLEX128;
    default:
      return -1;  // The library refuses it.
  }
}

void* data_of(const ffi::AnyBuffer& buffer) { return buffer.element_count() == 0 ? nullptr : buffer.untyped_data(); }

struct DestroyBatch {
  void operator()(batcheig_batch* batch) const { BATCHEIG_FUNCTION(batcheig_batch_destroy)(batch); }
};
using Batch = std::unique_ptr<batcheig_batch, DestroyBatch>;

struct Call {
  ffi::AnyBuffer a, b, sizes, values, vectors, statuses;
  std::int64_t first;
  bool lower;
  batcheig_problem_type type;
};

Batch describe(const Call& call) {
  batcheig_batch* handle = nullptr;
  check(BATCHEIG_FUNCTION(batcheig_batch_create)(scalar_of(call.a.element_type()), &handle));
  Batch batch(handle);

  const auto count = static_cast<std::int64_t>(call.statuses.element_count());
  const std::int64_t n = call.a.dimensions().back();
  const std::int64_t m = call.values.dimensions().back();
  const auto stride_of = [n](const ffi::AnyBuffer& stack) {
    return static_cast<std::int64_t>(stack.element_count()) > n * n ? n * n : 0;
  };
  const void* b = data_of(call.b);
  void* vectors = data_of(call.vectors);
  check(BATCHEIG_FUNCTION(batcheig_batch_set_stack)(handle, count, n, m, call.lower ? BATCHEIG_LOWER : BATCHEIG_UPPER,
                                                    data_of(call.a), n, stride_of(call.a), b, b != nullptr ? n : 0,
                                                    stride_of(call.b), data_of(call.values), m, vectors, m, n * m));
  check(BATCHEIG_FUNCTION(batcheig_batch_set_stack_layouts)(handle, BATCHEIG_ROW_MAJOR, BATCHEIG_ROW_MAJOR,
                                                            BATCHEIG_ROW_MAJOR));
  check(BATCHEIG_FUNCTION(batcheig_batch_set_stack_sizes)(handle, static_cast<const std::int32_t*>(data_of(call.sizes)),
                                                          nullptr));
  check(BATCHEIG_FUNCTION(batcheig_batch_set_range)(handle, BATCHEIG_EVERY_PROBLEM, call.first, call.first + m));
  check(BATCHEIG_FUNCTION(batcheig_batch_set_type)(handle, call.type));
  check(BATCHEIG_FUNCTION(batcheig_batch_set_eigenvalues_only)(handle, vectors == nullptr));
  return batch;
}

void enqueue(const Call& call, const Batch& batch, void* workspace, std::int64_t bytes) {
  auto* statuses = static_cast<batcheig_status*>(data_of(call.statuses));
  check(BATCHEIG_FUNCTION(batcheig_enqueue)(nullptr, batch.get(), statuses, workspace, bytes));
}

using Output = ffi::Result<ffi::AnyBuffer>;

ffi::Error solve_on_host(ffi::AnyBuffer a, ffi::AnyBuffer b, ffi::AnyBuffer sizes, Output values, Output vectors,
                         Output statuses, std::int64_t first, bool lower, std::int32_t type) try {
  const Call call{a, b, sizes, *values, *vectors, *statuses, first, lower, type};
  enqueue(call, describe(call), nullptr, 0);
  return ffi::Error::Success();
} catch (const Failure& failure) {
  return error_of(failure);
}

/// The workspace goes back to XLA on return, whose allocator reuses it in stream order.
ffi::Error solve_on_gpu(ffi::AnyBuffer a, ffi::AnyBuffer b, ffi::AnyBuffer sizes, Output values, Output vectors,
                        Output statuses, std::int64_t first, bool lower, std::int32_t type, void* stream,
                        ffi::ScratchAllocator allocator) try {
  const Call call{a, b, sizes, *values, *vectors, *statuses, first, lower, type};
  const Batch batch = describe(call);
  check(BATCHEIG_FUNCTION(batcheig_batch_set_stream)(batch.get(), stream));
  std::int64_t bytes = 0;
  check(BATCHEIG_FUNCTION(batcheig_get_workspace_bytes)(nullptr, batch.get(), &bytes));
  const std::optional<void*> workspace = bytes > 0 ? allocator.Allocate(static_cast<std::size_t>(bytes)) : nullptr;
  if (!workspace) {
    return {ffi::ErrorCode::kResourceExhausted,
            "batcheig: XLA has no room for " + std::to_string(bytes) + " bytes of workspace"};
  }
  enqueue(call, batch, *workspace, bytes);
  return ffi::Error::Success();
} catch (const Failure& failure) {
  return error_of(failure);
}

auto signature() {
  return ffi::Ffi::Bind()
      .Arg<ffi::AnyBuffer>()
      .Arg<ffi::AnyBuffer>()
      .Arg<ffi::AnyBuffer>()
      .Ret<ffi::AnyBuffer>()
      .Ret<ffi::AnyBuffer>()
      .Ret<ffi::AnyBuffer>()
      .Attr<std::int64_t>("first")
      .Attr<bool>("lower")
      .Attr<std::int32_t>("type");
}

}  // namespace

#pragma GCC visibility push(default)

/// Takes the handle from dlopen, before any call.
extern "C" void batcheig_jax_bind(void* handle) { library = handle; }

XLA_FFI_DEFINE_HANDLER_SYMBOL(batcheig_jax_solve_on_host, solve_on_host, signature());
XLA_FFI_DEFINE_HANDLER_SYMBOL(batcheig_jax_solve_on_gpu, solve_on_gpu,
                              signature().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::ScratchAllocator>());

#pragma GCC visibility pop
