// Memory that is kept from one call to the next.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace batcheig::lapack {

/// Borrows the process's spare block, or makes a new one if that is taken or too small. There is no lock for a fork to
/// copy, and no destructor for a call during exit to outlive.
class Scratch {
 public:
  explicit Scratch(std::size_t bytes) : block_(spare_.exchange(nullptr)) {
    if (block_ != nullptr && block_->size >= bytes) return;
    block_.reset();
    block_ = std::make_unique<Block>(Block{std::make_unique_for_overwrite<std::byte[]>(bytes), bytes});
  }

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { block_.reset(spare_.exchange(block_.release())); }

  template <class T>
  [[nodiscard]] T* at(std::size_t offset_bytes) const {
    return reinterpret_cast<T*>(block_->bytes.get() + offset_bytes);
  }

 private:
  struct Block {
    std::unique_ptr<std::byte[]> bytes;
    std::size_t size;
  };

  static inline std::atomic<Block*> spare_;
  std::unique_ptr<Block> block_;
};

}  // namespace batcheig::lapack
