#include "batcheig/factor.hpp"

#include <complex>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "api/backends.hpp"
#include "batcheig/errors.hpp"
#include "core/factor.hpp"
#include "core/scalar.hpp"

namespace batcheig {
namespace {

void require(bool condition, const std::string& complaint) {
  if (!condition) throw std::invalid_argument(complaint);
}

template <class T>
void check_destination(const MatrixView<T>& out, Triangle triangle, const core::Factor::Description& factor) {
  const std::string n = std::to_string(factor.n);
  require(factor.scalar == core::scalar_type_of<T>, std::string("out is ") + core::name_of(core::scalar_type_of<T>) +
                                                        ", but the factor is " + core::name_of(factor.scalar));
  require(out.data != nullptr, "out.data is null");
  require(reinterpret_cast<std::uintptr_t>(out.data) % alignof(T) == 0, "out.data is not aligned for its type");
  require(out.n == factor.n, "out.n is " + std::to_string(out.n) + ", but the factor has order " + n);
  require(out.ld >= factor.n, "out.ld is " + std::to_string(out.ld) + ", but must be at least " + n);
  require(out.layout == Layout::column_major || out.layout == Layout::row_major, "out.layout has an unknown value");
  require(triangle == Triangle::lower || triangle == Triangle::upper, "triangle has an unknown value");
}

/// Fills in the location, which the backends find for the arrays of stacks only.
core::MatrixOutput located(const core::MatrixOutput& out, const core::Factor::Description& factor) {
  const char* const out_of_reach = "out.data must lie wholly in host memory, or in that of the factor's GPU";
  std::vector<core::Stack> stacks(1);
  stacks[0].vectors = out;
  stacks[0].n = stacks[0].pairs = factor.n;
  try {
    api::locate(factor.location, stacks, factor.scalar);
  } catch (const InvalidProblem&) {
    throw std::invalid_argument(out_of_reach);
  }
  const core::Location location = stacks[0].vectors.location;
  require(location == core::on_host || location == factor.location, out_of_reach);
  return stacks[0].vectors;
}

}  // namespace

Index Factor::n() const noexcept { return empty() ? 0 : contents_->description().n; }

template <class T>
void Factor::copy_to(const MatrixView<T>& out, Triangle triangle) const {
  require(!empty(), "the factor is empty: its B was left out, or could not be factored");
  check_destination(out, triangle, contents_->description());
  const bool upper = triangle == Triangle::upper;
  const bool transposed = upper != (out.layout == Layout::row_major);
  contents_->copy_to(located({out.data, out.ld, transposed}, contents_->description()), upper);
}

template void Factor::copy_to(const MatrixView<float>&, Triangle) const;
template void Factor::copy_to(const MatrixView<double>&, Triangle) const;
template void Factor::copy_to(const MatrixView<std::complex<float>>&, Triangle) const;
template void Factor::copy_to(const MatrixView<std::complex<double>>&, Triangle) const;

}  // namespace batcheig
