// cuda/runtime/runtime.hpp without CUDA. Kernels run at their launch, but the host's end of a copy stays off limits
// until the host has waited for it: a download's destination is poison, and an upload's source must not change.
#include "cuda/runtime/runtime.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <iostream>
#include <mutex>
#include <string>
#include <utility>

#include "emulation/capture.hpp"
#include "emulation/controls.h"
#include "emulation/grid.hpp"
#include "memory_map.hpp"

namespace batcheig::cuda::runtime {
namespace {

using emulation::MemoryMap;

std::atomic<std::size_t> allocations;
std::atomic<std::size_t> copies;
std::atomic<std::size_t> waits;
std::atomic<std::size_t> pointer_queries;
std::atomic<bool> next_wait_fails;
std::atomic<unsigned> broken_devices;  ///< A bit for each.
std::atomic<batcheig_emulated_stream*> legacy_stream;

thread_local int relaxed_scopes = 0;
thread_local core::Location* device_in_scope = nullptr;

/// For mistakes of the backend, which an exception would turn into a mere status.
void require(bool holds, const char* rule) {
  if (holds) return;
  std::cerr << "emulated CUDA: " << rule << '\n';
  std::abort();
}

void require_no_harm_to_captures() {
  require(relaxed_scopes > 0 || !emulation::any_capture(), "a wait or an allocation must not spoil a capture");
}

core::Location device() {
  require(device_in_scope != nullptr, "a device must be current");
  return *device_in_scope;
}

bool has_broken(core::Location gpu) { return (broken_devices >> gpu & 1U) != 0; }

void require_inside(core::Location location, const void* first, std::size_t bytes) {
  const Allocation allocation = MemoryMap::of_process().find(first);
  require(allocation.location == location && allocation.contains(static_cast<const std::byte*>(first) + bytes - 1),
          "a copy must stay inside one allocation of the right kind");
}

std::vector<std::byte> snapshot(const void* first, std::size_t bytes) {
  return {static_cast<const std::byte*>(first), static_cast<const std::byte*>(first) + bytes};
}

struct StreamState {
  core::Location gpu = device();
  std::mutex mutex;
  std::deque<std::function<void()>> in_flight;
  std::size_t completed = 0;

  void enqueue(std::function<void()> completion) {
    const std::lock_guard lock(mutex);
    in_flight.push_back(std::move(completion));
  }

  std::size_t enqueued() {
    const std::lock_guard lock(mutex);
    return completed + in_flight.size();
  }

  void complete(std::size_t count) {
    const std::lock_guard lock(mutex);
    for (; completed < count; ++completed) {
      in_flight.front()();
      in_flight.pop_front();
    }
  }

  void wait_for(std::size_t count) {
    ++waits;
    require_no_harm_to_captures();
    if (next_wait_fails.exchange(false) || has_broken(gpu)) throw Error("an injected failure");
    complete(count);
  }
};

struct EventState {
  StreamState* stream = nullptr;
  std::size_t position = 0;
  std::chrono::steady_clock::time_point time;
};

StreamState& as_stream(void* handle) { return *static_cast<StreamState*>(handle); }
EventState& as_event(void* handle) { return *static_cast<EventState*>(handle); }

}  // namespace

core::Location current_device() { return device_in_scope != nullptr ? *device_in_scope : core::Location{0}; }

RelaxedCapture::RelaxedCapture() noexcept : previous_mode_(relaxed_scopes++) {}
RelaxedCapture::~RelaxedCapture() { relaxed_scopes = previous_mode_; }

Allocation allocation_at(const void* address) noexcept {
  ++pointer_queries;
  return MemoryMap::of_process().find(address);
}

DeviceGuard::DeviceGuard(int ordinal)
    : previous_(std::exchange(device_in_scope, new core::Location(static_cast<core::Location>(ordinal)))) {}

DeviceGuard::DeviceGuard(int ordinal, std::nothrow_t /*for_destructors*/) noexcept : DeviceGuard(ordinal) {}

DeviceGuard::~DeviceGuard() { delete std::exchange(device_in_scope, static_cast<core::Location*>(previous_)); }

ProfilerRange::ProfilerRange(const char* /*name*/) {}
ProfilerRange::~ProfilerRange() {}  // NOLINT(modernize-use-equals-default): the real one is not trivial.

CallerEvent::CallerEvent(void* stream) : handle_(is_default_stream(stream) ? nullptr : stream) {}

void CallerEvent::Destroy::operator()(void* /*event*/) const noexcept {}

void CallerEvent::synchronize() const {
  const auto* stream = static_cast<const batcheig_emulated_stream*>(handle_.get());
  ++waits;
  if (stream != nullptr) stream->finish(stream->argument);
}

bool is_default_stream(void* stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 2; }
bool is_per_thread_stream(void* stream) { return reinterpret_cast<std::uintptr_t>(stream) == 2; }
bool is_capturing(void* stream) { return emulation::is_capturing(stream); }
void* after_legacy_stream() { return legacy_stream; }

bool is_broken() noexcept { return has_broken(device()); }

std::size_t free_memory() { return MemoryMap::of_process().free_bytes(device()); }

DeviceMemory allocate_device(std::size_t bytes) {
  ++allocations;
  require_no_harm_to_captures();
  return DeviceMemory(MemoryMap::of_process().allocate(device(), bytes));
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  ++allocations;
  require_no_harm_to_captures();
  return PinnedMemory(MemoryMap::of_process().allocate(core::on_host, bytes));
}

void FreeDeviceMemory::operator()(std::byte* memory) const noexcept { MemoryMap::of_process().free(memory); }
void FreePinnedMemory::operator()(std::byte* memory) const noexcept { MemoryMap::of_process().free(memory); }

Stream::Stream() : handle_(new StreamState) { ++allocations; }

void Stream::Destroy::operator()(void* stream) const noexcept {
  require(as_stream(stream).in_flight.empty(), "every copy must be waited for");
  delete &as_stream(stream);
}

void Stream::upload(void* to_device, const void* from_pinned, std::size_t bytes) {
  ++copies;
  require_inside(device(), to_device, bytes);
  require_inside(core::on_host, from_pinned, bytes);
  std::memcpy(to_device, from_pinned, bytes);
  as_stream(handle_.get()).enqueue([from_pinned, sent = snapshot(from_pinned, bytes)] {
    require(std::memcmp(from_pinned, sent.data(), sent.size()) == 0,
            "the source of an upload in flight must not change");
  });
}

void Stream::download(void* to_pinned, const void* from_device, std::size_t bytes) {
  ++copies;
  require_inside(core::on_host, to_pinned, bytes);
  require_inside(device(), from_device, bytes);
  emulation::poison({static_cast<std::byte*>(to_pinned), bytes});
  as_stream(handle_.get()).enqueue([to_pinned, sent = snapshot(from_device, bytes)] {
    std::memcpy(to_pinned, sent.data(), sent.size());
  });
}

void Stream::copy_lines(Pitched to, Pitched from, std::size_t line_bytes, std::size_t lines) {
  ++copies;
  for (const Pitched& end : {to, from}) require_inside(end.location, end.data, (lines - 1) * end.pitch + line_bytes);
  const auto copy = [=] {
    for (std::size_t j = 0; j < lines; ++j) {
      std::memcpy(static_cast<std::byte*>(to.data) + j * to.pitch, static_cast<std::byte*>(from.data) + j * from.pitch,
                  line_bytes);
    }
  };
  to.location == device() ? copy() : as_stream(handle_.get()).enqueue(copy);
}

void Stream::fill_lines(void* on_device, std::byte value, std::size_t line_bytes, std::size_t pitch,
                        std::size_t lines) {
  require_inside(device(), on_device, (lines - 1) * pitch + line_bytes);
  as_stream(handle_.get()).enqueue([=] {
    for (std::size_t j = 0; j < lines; ++j)
      std::fill_n(static_cast<std::byte*>(on_device) + j * pitch, line_bytes, value);
  });
}

void Stream::synchronize() { as_stream(handle_.get()).wait_for(as_stream(handle_.get()).enqueued()); }

void Stream::drain() noexcept { as_stream(handle_.get()).complete(as_stream(handle_.get()).enqueued()); }

Event::Event(Timing /*timing*/) : handle_(new EventState) { ++allocations; }

void Event::Destroy::operator()(void* event) const noexcept { delete &as_event(event); }

void Event::record(Stream& stream) {
  StreamState& state = as_stream(stream.handle());
  as_event(handle_.get()) = {.stream = &state, .position = state.enqueued(), .time = std::chrono::steady_clock::now()};
}

void Event::synchronize() {
  const EventState& event = as_event(handle_.get());
  require(event.stream != nullptr, "an event must be recorded before it is waited for");
  event.stream->wait_for(event.position);
}

double Event::seconds_since(const Event& earlier) const {
  return std::chrono::duration<double>(as_event(handle_.get()).time - as_event(earlier.handle_.get()).time).count();
}

MemoryPool::MemoryPool(core::Location /*gpu*/) { ++allocations; }
void MemoryPool::Destroy::operator()(void* /*pool*/) const noexcept {}
void MemoryPool::trim() noexcept {}

StreamMemory MemoryPool::allocate(std::size_t bytes, void* stream) try {
  return {MemoryMap::of_process().allocate(device(), bytes), FreeInStream{stream}};
} catch (const std::bad_alloc&) {
  throw OutOfMemory("an emulated GPU is full");
}

/// A graph keeps the memory for as long as it exists, and finds it in any state at each replay.
void FreeInStream::operator()(std::byte* memory) const noexcept {
  const std::shared_ptr<std::byte> owned(memory, FreeDeviceMemory{});
  const std::size_t bytes = MemoryMap::of_process().find(memory).size;
  emulation::run_or_record(stream, [=] { emulation::poison({owned.get(), bytes}); });
}

Graph::Graph(const std::function<void(void* stream)>& enqueue) {
  ++allocations;
  emulation::begin_capture(this);
  enqueue(this);
  handle_.reset(batcheig_emulated_end_capture(this));
}

void Graph::Destroy::operator()(void* graph) const noexcept { batcheig_emulated_destroy_graph(graph); }
void Graph::launch(void* /*stream*/) { batcheig_emulated_replay(handle_.get()); }

}  // namespace batcheig::cuda::runtime

void batcheig_emulated_set_legacy_stream(batcheig_emulated_stream* stream) {
  batcheig::cuda::runtime::legacy_stream = stream;
}

void batcheig_emulated_begin_capture(void* stream) { batcheig::emulation::begin_capture(stream); }

void* batcheig_emulated_end_capture(void* stream) {
  return new batcheig::emulation::Recording(batcheig::emulation::end_capture(stream));
}

void batcheig_emulated_replay(void* graph) {
  for (const auto& work : *static_cast<batcheig::emulation::Recording*>(graph)) work();
}

void batcheig_emulated_destroy_graph(void* graph) { delete static_cast<batcheig::emulation::Recording*>(graph); }

void* batcheig_emulated_allocate(int device, size_t bytes) {
  try {
    return batcheig::emulation::MemoryMap::of_process().allocate(static_cast<batcheig::core::Location>(device), bytes);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void batcheig_emulated_free(void* memory) { batcheig::emulation::MemoryMap::of_process().free(memory); }

batcheig_emulated_counts batcheig_emulated_count() {
  namespace runtime = batcheig::cuda::runtime;
  return {.allocations = runtime::allocations,
          .copies = runtime::copies,
          .waits = runtime::waits,
          .pointer_queries = runtime::pointer_queries,
          .launches = batcheig::emulation::launches()};
}

void batcheig_emulated_fail_next_wait() { batcheig::cuda::runtime::next_wait_fails = true; }

void batcheig_emulated_set_broken(unsigned devices) { batcheig::cuda::runtime::broken_devices = devices; }
