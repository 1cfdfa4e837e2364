// A matrix as a caller would hand it over: in the type under test, with a layout, a leading dimension and a home.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "batcheig/problem.hpp"
#include "tests/support/matrix.hpp"
#include "tests/support/scalar.hpp"

namespace batcheig::test {

struct Storage {
  Layout layout = Layout::column_major;
  Index padding = 0;  ///< By how much ld exceeds what is needed.
  bool on_device = false;
};

/// Starts as guard bytes, which read as a huge number. So do the padding, and a margin before and after.
class StoredMatrix {
 public:
  StoredMatrix(const Scalar& scalar, Index rows, Index columns, const Storage& storage);

  /// These two work on the host's copy.
  void set(Index i, Index j, Complex value);
  [[nodiscard]] Complex get(Index i, Index j) const;

  /// For a matrix on the device, these bring the other copy up to date.
  void upload();
  void download();

  template <class T>
  [[nodiscard]] MatrixView<T> view() {
    std::byte* start = device_ ? device_.get() : bytes_.data();
    return {reinterpret_cast<T*>(start + offset(0, 0)), rows_, ld_, storage_.layout};
  }

  [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }
  [[nodiscard]] bool guards_are_intact() const;

  /// Whether every entry from this row and this column on is NaN.
  [[nodiscard]] bool is_nan_from(Index row, Index column) const;

 private:
  [[nodiscard]] std::size_t entry_bytes() const { return scalar_.real_bytes * (scalar_.is_complex ? 2 : 1); }
  [[nodiscard]] std::size_t offset(Index i, Index j) const;

  Scalar scalar_;
  Index rows_;
  Index columns_;
  Storage storage_;
  Index ld_;
  std::vector<std::byte> bytes_;
  std::shared_ptr<std::byte> device_;
};

}  // namespace batcheig::test
