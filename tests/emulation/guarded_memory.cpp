#include "emulation/guarded_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <new>

namespace batcheig::emulation {
namespace {

constexpr std::byte poison_byte{0xff};

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace

void poison(std::span<std::byte> bytes) { std::fill(bytes.begin(), bytes.end(), poison_byte); }

GuardedMemory::GuardedMemory(std::size_t size, std::size_t alignment) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t accessible = round_up(size, page);
  const std::size_t mapped = page + accessible + page;
  void* base = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (base == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<std::byte*>(base), mapped};

  const auto inside = mapping_.subspan(page, accessible);
  if (mprotect(inside.data(), inside.size(), PROT_READ | PROT_WRITE) != 0) {
    munmap(base, mapped);
    throw std::bad_alloc();
  }
  const auto aligned = inside.last(round_up(size, alignment));
  bytes_ = aligned.first(size);
  slack_ = aligned.subspan(size);
  poison(slack_);
}

GuardedMemory::~GuardedMemory() { munmap(mapping_.data(), mapping_.size()); }

bool GuardedMemory::contains(const void* first, std::size_t size) const {
  const auto offset = reinterpret_cast<std::uintptr_t>(first) - reinterpret_cast<std::uintptr_t>(bytes_.data());
  return offset <= bytes_.size() && size <= bytes_.size() - offset;
}

bool GuardedMemory::overrun() const {
  return std::any_of(slack_.begin(), slack_.end(), [](std::byte value) { return value != poison_byte; });
}

}  // namespace batcheig::emulation
