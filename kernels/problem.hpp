// One row of the table of problems that every kernel takes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "batcheig/types.hpp"
#include "kernels/complex.hpp"

namespace batcheig::kernels {

// The caller's arrays are typed by their real parts, since std::complex promises no more alignment than that.

/// Entry (i, j), i >= j, is number (transposed ? j + i * ld : i + j * ld), conjugated if `conjugated`.
template <class T>
struct InputTriangle {
  const Real<T>* data = nullptr;
  std::int64_t ld = 0;
  bool transposed = false;
  bool conjugated = false;
  std::int8_t ld_growth = 0;  ///< For a packed triangle: line k starts ld + k ld_growth after line k - 1.
};

/// Entry (i, j) is number (transposed ? j + i * ld : i + j * ld).
template <class T>
struct OutputMatrix {
  Real<T>* data = nullptr;
  std::int64_t ld = 0;
  bool transposed = false;
};

struct Info {
  Status status = Status::ok;
  Stage stage = Stage::none;
  std::int32_t minor = 0;
  InputMatrix matrix = InputMatrix::none;
};

/// No pair is selected, so every stage skips the problem. That is no failure.
inline constexpr Status nothing_selected = Status::cancelled;

/// The exponent of zero: below that of any scaled entry, yet safe to add to.
inline constexpr int no_exponent = -(1 << 20);

/// Asks for pairs [first, first + pairs), with n >= pairs >= 1, or both 0 if it is skipped. Every pointer is to device
/// memory.
template <class T>
struct ProblemDescriptor {
  InputTriangle<T> a;       ///< Without it the problem only factors B, into the first factor_bytes() of its workspace.
  InputTriangle<T> b;       ///< B = I if its data and `factor` are both null.
  OutputMatrix<T> vectors;  ///< Its data is null if only values are wanted.
  Real<T>* values = nullptr;

  std::byte* factor = nullptr;                     ///< The workspace of a problem that has factored B already.
  const ProblemDescriptor* factored_by = nullptr;  ///< That problem, unless it is known to have succeeded.

  std::byte* workspace = nullptr;  ///< workspace_bytes() of them, aligned to workspace_alignment, in any state.
  Real<T>* tridiagonal = nullptr;  ///< From hetrd to stedc: n diagonal entries, then n - 1 below it and a zero.
  Real<T>* eigenpairs = nullptr;   ///< From stedc on: `pairs` values, then their n x pairs vectors, by columns.

  std::int32_t n = 0;
  std::int32_t first = 0;
  std::int32_t pairs = 0;

  // The kernels' own state, which starts as given here.
  std::int32_t a_exponent = no_exponent;  ///< A was divided by two to this power.
  std::int32_t overflowed = 0;            ///< Not zero if an output is not finite.
  std::uint32_t arrivals = 0;             ///< The barrier of the blocks that share a problem.
  Info info;  ///< Once it is not ok, the stages pass the problem by and its outputs become NaN.
};

inline constexpr std::size_t workspace_alignment = 256;

/// The y dimension of a grid counts the problems.
inline constexpr std::size_t max_group_size = 65535;

}  // namespace batcheig::kernels
