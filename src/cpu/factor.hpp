// A Cholesky factor that is kept in host memory.
#pragma once

#include <cstddef>
#include <vector>

#include "core/factor.hpp"
#include "core/scalar.hpp"
#include "cpu/linalg/matrix.hpp"

namespace batcheig::cpu {

/// The L of D B D = L L^H, packed by columns, and the exponents of D.
template <class T>
class Factor final : public core::Factor {
 public:
  Factor(Matrix<T> l, const int* row_exponents)
      : core::Factor({core::scalar_type_of<T>, Backend::cpu, core::on_host, l.n}),
        row_exponents_(row_exponents, row_exponents + l.n) {
    packed_.reserve(static_cast<std::size_t>(l.n) * (l.n + 1) / 2);
    for_each_lower(l.n, [&](int i, int j) { packed_.push_back(l(i, j)); });
  }

  void restore(Matrix<T> l, int* row_exponents) const {
    auto entry = packed_.begin();
    for_each_lower(l.n, [&](int i, int j) { l(i, j) = *entry++; });
    std::ranges::copy(row_exponents_, row_exponents);
  }

  void copy_to(const core::MatrixOutput& out, bool conjugated) const override {
    auto entry = packed_.begin();
    for_each_lower(description().n, [&](int i, int j) {
      const T unscaled = times_power_of_two(*entry++, -row_exponents_[i]);
      static_cast<T*>(out.data)[offset_in(out, i, j)] = conjugated ? conjugate(unscaled) : unscaled;
    });
  }

 private:
  std::vector<T> packed_;
  std::vector<int> row_exponents_;
};

}  // namespace batcheig::cpu
