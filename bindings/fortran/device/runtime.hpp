// Memory, copies and streams: through CUDA, or on the host for a program that has no GPU to use.
#pragma once

#include <cstddef>

#include "view.hpp"

namespace batcheig::fortran {

/// Runs of `width` bytes, a pitch apart. The pitches of a single line mean nothing.
struct Lines {
  std::size_t width;
  std::size_t count;
  std::size_t to_pitch;
  std::size_t from_pitch;
};

class Runtime {
 public:
  virtual ~Runtime() = default;

  [[nodiscard]] virtual int device_count() const = 0;
  [[nodiscard]] virtual Outcome select_device(int ordinal) const = 0;

  virtual Outcome allocate(std::size_t bytes, bool pinned, void** memory) const = 0;
  virtual Outcome free(void* memory, bool pinned) const = 0;
  virtual Outcome copy(std::byte* to, const std::byte* from, Lines lines, void* stream) const = 0;

  virtual Outcome create_stream(void** stream) const = 0;
  virtual Outcome destroy_stream(void* stream) const = 0;

  /// Waits for the stream, or for the whole device if that is null.
  virtual Outcome synchronize(void* stream) const = 0;
};

/// Defined only in a build with CUDA.
const Runtime& cuda_runtime();

/// Keeps the message for this thread, and returns the code: not every Fortran compiler can receive a struct.
BATCHEIG_EXPORT batcheig_error report(Outcome outcome);

/// Zero if arrays live on the host.
extern "C" BATCHEIG_EXPORT int batcheig_fortran_device_count();

}  // namespace batcheig::fortran
