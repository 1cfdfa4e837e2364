#include "tests/support/stored_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tests/support/device_copy.hpp"

namespace batcheig::test {
namespace {

constexpr std::byte guard{0xFE};

/// Odd, so that the entries are aligned to their real parts only, which is all that std::complex promises.
constexpr std::size_t margin_reals = 9;

}  // namespace

StoredMatrix::StoredMatrix(const Scalar& scalar, Index rows, Index columns, const Storage& storage)
    : scalar_(scalar),
      rows_(rows),
      columns_(columns),
      storage_(storage),
      ld_((storage.layout == Layout::column_major ? rows : columns) + storage.padding) {
  const Index lines = storage.layout == Layout::column_major ? columns : rows;
  bytes_.assign(lines * ld_ * entry_bytes() + 2 * margin_reals * scalar.real_bytes, guard);
}

void StoredMatrix::set(Index i, Index j, Complex value) {
  const std::complex<float> single(value);
  const void* parts = scalar_.is_single() ? static_cast<const void*>(&single) : &value;
  std::memcpy(&bytes_[offset(i, j)], parts, entry_bytes());
}

Complex StoredMatrix::get(Index i, Index j) const {
  Complex value;
  std::complex<float> single;
  void* parts = scalar_.is_single() ? static_cast<void*>(&single) : &value;
  std::memcpy(parts, &bytes_[offset(i, j)], entry_bytes());
  return scalar_.is_single() ? Complex(single) : value;
}

void StoredMatrix::upload() {
  if (storage_.on_device) device_ = copy_to_device(bytes_);
}

void StoredMatrix::download() {
  if (storage_.on_device) copy_from_device(device_.get(), bytes_);
}

bool StoredMatrix::guards_are_intact() const {
  std::vector<std::byte> around = bytes_;
  for (Index j = 0; j < columns_; ++j) {
    for (Index i = 0; i < rows_; ++i) std::fill_n(&around[offset(i, j)], entry_bytes(), guard);
  }
  return std::ranges::count(around, guard) == std::ssize(around);
}

bool StoredMatrix::is_nan_from(Index row, Index column) const {
  for (Index j = column; j < columns_; ++j) {
    for (Index i = row; i < rows_; ++i) {
      const Complex entry = get(i, j);
      if (!std::isnan(entry.real()) || (scalar_.is_complex && !std::isnan(entry.imag()))) return false;
    }
  }
  return true;
}

std::size_t StoredMatrix::offset(Index i, Index j) const {
  const Index entry = storage_.layout == Layout::column_major ? i + j * ld_ : j + i * ld_;
  return margin_reals * scalar_.real_bytes + entry * entry_bytes();
}

}  // namespace batcheig::test
