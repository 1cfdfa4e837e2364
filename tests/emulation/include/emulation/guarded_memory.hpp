// Memory that punishes careless use: NaN until written, and a segmentation fault past its end.
#pragma once

#include <cstddef>
#include <span>

namespace batcheig::emulation {

/// Makes every float and double a NaN, and every integer -1.
void poison(std::span<std::byte> bytes);

/// Bytes between two inaccessible pages, as close to the second as their alignment allows.
class GuardedMemory {
 public:
  GuardedMemory(std::size_t size, std::size_t alignment);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] bool contains(const void* first, std::size_t size) const;

  /// Whether the few bytes that alignment leaves before the guard page were written.
  [[nodiscard]] bool overrun() const;

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
  std::span<std::byte> slack_;
};

}  // namespace batcheig::emulation
