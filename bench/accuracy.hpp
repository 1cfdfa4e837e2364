// The accuracy gates, applied to every problem that was timed.
//
// Norms are 1-norms, eps is that of the scalar type and cond is that of B. Only the wanted part of the spectrum is
// known, so wmax is the largest |eigenvalue| in it, which makes the gates a little stricter.
#pragma once

#include <string>
#include <vector>

#include "batch.hpp"
#include "peer.hpp"

namespace bench {

/// The worst value of one error measure over a batch.
struct Gate {
  const char* name;
  double limit;
  double worst = 0;
  int problem = 0;

  /// A NaN is worse than any number.
  void record(double error, int index);

  [[nodiscard]] bool holds() const { return worst <= limit; }
  [[nodiscard]] std::string describe() const;
};

struct Accuracy {
  Gate residual{"residual", 5};             ///< |A Z - B Z W| / ((|A| + wmax |B|) |Z| n eps)
  Gate orthogonality{"orthogonality", 30};  ///< |Z^H B Z - I| / (n eps cond)
};

/// The solution is in host memory. With `use_gpu`, large products go through cuBLAS.
template <class T>
Accuracy measure_accuracy(const Batch<T>& batch, const Solution<T>& solution, bool use_gpu);

/// max |w - w_peer| / (n eps wmax cond). A peer that pads makes the errors of the largest problem in all of them, so
/// n and wmax are those of the whole batch.
template <class T>
Gate compare_eigenvalues(const Batch<T>& batch, const Solution<T>& solution, const Variant& peer);

}  // namespace bench
