#include "tests/support/strided_array.hpp"

#include <algorithm>
#include <cstring>

namespace batcheig::test {
namespace {

std::size_t bytes_of_entry(const Scalar& scalar) { return scalar.real_bytes * (scalar.is_complex ? 2 : 1); }

bool are_guards(std::span<const std::byte> bytes) {
  return std::ranges::count(bytes, GuardedBytes::guard) == std::ssize(bytes);
}

std::shared_ptr<std::byte> allocate_in(Memory memory, std::size_t bytes) {
  if (memory == Memory::device) return allocate_on_device(bytes);
  if (memory == Memory::pinned) return allocate_pinned(bytes);
  const auto pageable = std::make_shared<std::vector<std::byte>>(bytes);
  return {pageable, pageable->data()};
}

}  // namespace

GuardedBytes::GuardedBytes(std::size_t size, std::size_t margin, Memory memory)
    : margin_(margin), memory_(memory), copy_(size + 2 * margin, guard), home_(allocate_in(memory, copy_.size())) {
  upload();
}

bool GuardedBytes::margins_are_intact() const {
  return are_guards(std::span(copy_).first(margin_)) && are_guards(std::span(copy_).last(margin_));
}

void GuardedBytes::clear() { std::ranges::fill(copy_, guard); }

void GuardedBytes::upload() {
  if (memory_ == Memory::device) return overwrite_on_device(home_.get(), copy_);
  std::ranges::copy(copy_, home_.get());
}

bool GuardedBytes::download() {
  const std::vector<std::byte> before = copy_;
  if (memory_ == Memory::device) {
    copy_from_device(home_.get(), copy_);
  } else {
    std::copy_n(home_.get(), copy_.size(), copy_.begin());
  }
  return std::memcmp(copy_.data(), before.data(), copy_.size()) != 0;
}

StridedArray::Steps StridedArray::steps_of(Index count, Extent extent, Layout layout, Spacing spacing) {
  const auto [length, lines] = layout == Layout::column_major ? extent : Extent(extent.second, extent.first);
  if (spacing == Spacing::interleaved) return {count * length, length, count * length * lines};
  if (spacing == Spacing::shared) return {length, 0, length * lines};
  const Index ld = length + (spacing == Spacing::padded ? 3 : 0);
  const Index stride = ld * lines + (spacing == Spacing::padded ? 5 : 0);
  return {ld, stride, count * stride};
}

// An odd margin aligns the entries to their real parts only, which is all that std::complex promises.
StridedArray::StridedArray(const Scalar& scalar, Index count, Layout layout, Steps steps, Memory memory)
    : GuardedBytes(steps.entries * bytes_of_entry(scalar), 9 * scalar.real_bytes, memory),
      scalar_(scalar),
      count_(count),
      layout_(layout),
      steps_(steps) {}

void StridedArray::set(Index k, Index i, Index j, Complex value) {
  const std::complex<float> single(value);
  const void* parts = scalar_.is_single() ? static_cast<const void*>(&single) : &value;
  std::memcpy(&bytes()[offset(k, i, j)], parts, bytes_of_entry(scalar_));
}

Complex StridedArray::get(Index k, Index i, Index j) const {
  Complex value;
  std::complex<float> single;
  void* parts = scalar_.is_single() ? static_cast<void*>(&single) : &value;
  std::memcpy(parts, &bytes()[offset(k, i, j)], bytes_of_entry(scalar_));
  return scalar_.is_single() ? Complex(single) : value;
}

bool StridedArray::is_untouched_outside(const std::function<Extent(Index)>& extent) const {
  std::vector<std::byte> around(bytes().begin(), bytes().end());
  for (Index k = 0; k < count_; ++k) {
    const auto [rows, columns] = extent(k);
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) std::fill_n(&around[offset(k, i, j)], bytes_of_entry(scalar_), guard);
    }
  }
  return are_guards(around) && margins_are_intact();
}

std::size_t StridedArray::offset(Index k, Index i, Index j) const {
  const Index entry = layout_ == Layout::column_major ? i + j * steps_.ld : j + i * steps_.ld;
  return (k * steps_.stride + entry) * bytes_of_entry(scalar_);
}

}  // namespace batcheig::test
