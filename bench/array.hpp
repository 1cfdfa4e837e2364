// Arrays in pageable host memory or in the GPU's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include "cuda/runtime.hpp"

namespace bench {

enum class Memory : std::uint8_t { host, device };

/// Starts uninitialised: clearing gigabytes on one core would take longer than the solves.
template <class T>
class Array {
 public:
  Array(std::size_t size, Memory memory) : size_(size), memory_(memory) {
    if constexpr (cuda::is_built) {
      if (memory == Memory::device) storage_ = {cuda::allocate(bytes()), cuda::release};
    }
    if (memory == Memory::host) storage_.reset(::operator new(bytes()));
  }

  [[nodiscard]] T* data() { return static_cast<T*>(storage_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(storage_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  /// Takes the entries of an array of the same size.
  void assign(const Array& source) {
    if (memory_ == Memory::host && source.memory_ == Memory::host) {
      std::memcpy(storage_.get(), source.data(), bytes());
    } else if constexpr (cuda::is_built) {
      cuda::copy_bytes(data(), source.data(), bytes());
    }
  }

  [[nodiscard]] Array copy_in(Memory memory) const {
    Array copy(size_, memory);
    copy.assign(*this);
    return copy;
  }

  /// Makes every entry a NaN, so that an output that was never written cannot pass for a result.
  void poison() {
    constexpr int all_bits = 0xff;
    if (memory_ == Memory::host) {
      std::memset(storage_.get(), all_bits, bytes());
    } else if constexpr (cuda::is_built) {
      cuda::fill_bytes(data(), all_bits, bytes());
    }
  }

 private:
  std::size_t size_;
  Memory memory_;
  std::unique_ptr<void, void (*)(void*)> storage_{nullptr, [](void* data) { ::operator delete(data); }};
};

}  // namespace bench
