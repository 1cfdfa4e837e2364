// Everything that the backend asks of CUDA. The tests link another implementation, which runs on the host.
//
// A lack of memory throws OutOfMemory, and any other failure Error. Both have CUDA's text. Destructors ignore failures,
// since at process exit CUDA may be gone before them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/stack.hpp"
#include "kernels/queue.hpp"

namespace batcheig::cuda::runtime {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class OutOfMemory : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): the member only holds the text.
  explicit OutOfMemory(const std::string& text) : text_(text) {}
  [[nodiscard]] const char* what() const noexcept override { return text_.what(); }

 private:
  std::runtime_error text_;  ///< Unlike a string, it can be copied without throwing.
};

struct Gpu {
  core::Location ordinal = 0;
  kernels::DeviceLimits limits;
  std::size_t memory_bytes = 0;
  int fp64_slowdown = 2;  ///< Against single precision: 2 in a data centre, and 64 on a desk.
};

/// Whether anything in the process has started CUDA. Asking does not start it.
bool is_in_use();

/// Those that this build has code for; none without a driver.
std::vector<Gpu> usable_gpus();

/// What is wrong with the driver or with any GPU, or "". It briefly takes a context on GPUs in exclusive mode.
std::string diagnose_gpus();

/// That of the calling thread's context, or on_host if it has none.
core::Location current_device();

std::string name_of(const Gpu& gpu);

/// A range of addresses that CUDA has handed out.
struct Allocation {
  std::uintptr_t start = 0;
  std::size_t size = 0;
  core::Location location = core::on_host;  ///< A range on the host is pinned.
  core::Location owner = core::on_host;     ///< The GPU that was current when it was allocated.
  bool answered = true;                     ///< CUDA may refuse every question after a failure.

  [[nodiscard]] bool contains(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - start < size;
  }
};

/// An empty range on the host, if CUDA does not know the address.
Allocation allocation_at(const void* address) noexcept;

/// While any thread captures a graph in global mode, CUDA takes a wait or an allocation on any other as a mistake, and
/// spoils the capture. This exempts the calling thread for a scope.
class RelaxedCapture {
 public:
  RelaxedCapture() noexcept;
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture();

 private:
  int previous_mode_ = 0;
};

/// Makes a device current for a scope, and then puts back the caller's context, or its lack of one.
class DeviceGuard {
 public:
  explicit DeviceGuard(int ordinal);
  DeviceGuard(int ordinal, std::nothrow_t /*for_destructors*/) noexcept;
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard();

 private:
  RelaxedCapture relaxed_;
  void* previous_ = nullptr;
};

/// Names a scope on a profiler's timeline.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();
};

/// A point in a stream of the caller's. A default stream is that of the current device.
class CallerEvent {
 public:
  explicit CallerEvent(void* stream);

  /// From any thread.
  void synchronize() const;

 private:
  struct Destroy {
    void operator()(void* event) const noexcept;
  };
  std::unique_ptr<void, Destroy> handle_;
};

/// Whether a handle means another stream on each device: null, cudaStreamLegacy or cudaStreamPerThread.
bool is_default_stream(void* stream);
bool is_per_thread_stream(void* stream);

bool is_capturing(void* stream);

// The rest works on the current device.

/// A stream that waits for the legacy stream and has no work of its own. To use the legacy stream itself would spoil
/// any capture on a blocking stream.
void* after_legacy_stream();

/// Whether an error has left the device's context unusable.
bool is_broken() noexcept;

std::size_t free_memory();

struct FreeDeviceMemory {
  void operator()(std::byte* memory) const noexcept;
};
struct FreePinnedMemory {
  void operator()(std::byte* memory) const noexcept;
};
using DeviceMemory = std::unique_ptr<std::byte, FreeDeviceMemory>;
using PinnedMemory = std::unique_ptr<std::byte, FreePinnedMemory>;

/// Aligned to 256 bytes.
DeviceMemory allocate_device(std::size_t bytes);

/// Host memory that copies at full speed, and that kernels can reach at the same address.
PinnedMemory allocate_pinned(std::size_t bytes);

/// One end of a copy of lines: pinned memory, or that of any GPU.
struct Pitched {
  void* data = nullptr;
  std::size_t pitch = 0;
  core::Location location = core::on_host;
};

/// A blocking stream: it waits for work that the caller left on the legacy default stream.
class Stream {
 public:
  Stream();

  [[nodiscard]] void* handle() const { return handle_.get(); }

  // These only enqueue their work.
  void upload(void* to_device, const void* from_pinned, std::size_t bytes);
  void download(void* to_pinned, const void* from_device, std::size_t bytes);
  void copy_lines(Pitched to, Pitched from, std::size_t line_bytes, std::size_t lines);
  void fill_lines(void* on_device, std::byte value, std::size_t line_bytes, std::size_t pitch, std::size_t lines);

  void synchronize();

  /// Waits for whatever a failure has left in flight.
  void drain() noexcept;

 private:
  struct Destroy {
    void operator()(void* stream) const noexcept;
  };
  std::unique_ptr<void, Destroy> handle_;
};

/// A point in a stream.
class Event {
 public:
  enum class Timing : bool { off, on };

  explicit Event(Timing timing = Timing::off);

  void record(Stream& stream);
  void synchronize();

  /// Both events must have Timing::on, and must have been reached.
  [[nodiscard]] double seconds_since(const Event& earlier) const;

 private:
  struct Destroy {
    void operator()(void* event) const noexcept;
  };
  std::unique_ptr<void, Destroy> handle_;
};

struct FreeInStream {
  void* stream = nullptr;

  void operator()(std::byte* memory) const noexcept;
};

/// Memory for the work that a caller's stream is given while this exists.
using StreamMemory = std::unique_ptr<std::byte, FreeInStream>;

/// It keeps what has been freed, and never makes one stream wait for another.
class MemoryPool {
 public:
  explicit MemoryPool(core::Location gpu);

  StreamMemory allocate(std::size_t bytes, void* stream);

  /// Returns to the device what no stream is using.
  void trim() noexcept;

 private:
  struct Destroy {
    void operator()(void* pool) const noexcept;
  };
  std::unique_ptr<void, Destroy> handle_;
};

/// Launches that are recorded once and repeated at the cost of one.
class Graph {
 public:
  /// `enqueue` gets a stream that only records.
  explicit Graph(const std::function<void(void* stream)>& enqueue);

  void launch(void* stream);

 private:
  struct Destroy {
    void operator()(void* graph) const noexcept;
  };
  std::unique_ptr<void, Destroy> handle_;
};

}  // namespace batcheig::cuda::runtime
