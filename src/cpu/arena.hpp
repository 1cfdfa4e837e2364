// Host workspace: one reusable block, and a way to cut it into arrays.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace batcheig::cpu {

/// A cache line. BLAS kernels may sum in another order at another alignment, so a fixed one makes results repeat.
inline constexpr std::size_t workspace_alignment = 64;

class Arena {
 public:
  /// The arena never holds more than `limit` bytes; zero means no limit.
  explicit Arena(std::size_t limit = 0) : limit_(limit) {}

  /// Makes room for as many slots of `slot_bytes` as fit, up to `wanted`, and returns how many. Contents are lost.
  int reserve(std::size_t slot_bytes, int wanted) noexcept;

  [[nodiscard]] std::byte* slot(int number) const { return memory_.get() + number * slot_bytes_; }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  std::unique_ptr<std::byte, Free> memory_;
  std::size_t capacity_ = 0;
  std::size_t slot_bytes_ = 0;
  std::size_t limit_;
};

/// Hands out consecutive aligned arrays. Without memory it only adds up their sizes, so that one piece of code both
/// sizes a workspace and lays it out.
class BumpAllocator {
 public:
  explicit BumpAllocator(std::byte* memory = nullptr) : memory_(memory) {}

  template <class T>
  T* take(std::size_t count) {
    T* array = memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + used_);
    used_ += (count * sizeof(T) + workspace_alignment - 1) / workspace_alignment * workspace_alignment;
    return array;
  }

  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  std::byte* memory_;
  std::size_t used_ = 0;
};

/// The bytes that `Workspace(allocator, n, needs)` takes.
template <class Workspace>
std::size_t bytes_of(int n, const typename Workspace::Needs& needs) {
  BumpAllocator allocator;
  static_cast<void>(Workspace(allocator, n, needs));
  return allocator.used();
}

}  // namespace batcheig::cpu
