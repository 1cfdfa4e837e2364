// What all the problems of one call have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "batcheig/types.hpp"
#include "core/stack.hpp"

namespace batcheig::core {

enum class Goal : std::uint8_t {
  eigenpairs,
  eigenvalues,  ///< No vector is computed.
  factors,      ///< Only B is loaded and factored, and the result is kept. Every stack has a B, and n pairs.
};

struct Settings {
  ScalarType scalar = ScalarType::float64;
  Tridiagonal tridiagonal = Tridiagonal::automatic;
  bool time_stages = false;
  Goal goal = Goal::eigenpairs;
  int threads = 0;  ///< The most host threads that may work on a group; zero sets no limit of its own.

  /// With D the diagonal that scales B to D B D, types 2 and 3 scale A to D^-1 A D^-1, and type 3 gives x = D^-1 y.
  ProblemType type = ProblemType::ax_bx;

  /// If positive, the type is 1 and no stack has a factor. Where B with its diagonal times 1 - cutoff is positive
  /// definite, the cutoff drops nothing, and the problem is solved as if there were none.
  ///
  /// The others get canonical orthogonalisation. With E = diag(B)^-1/2 and E B E = U S U^H, the `rank` columns with
  /// s >= cutoff form X = E U S^-1/2. Then X^H A X y = lambda y is solved, and z = X y. A zero on B's diagonal gives a
  /// zero in E. The first negative entry there is not_positive_definite in potrf, with its place, from one, as the
  /// minor.
  double cutoff = 0;

  /// Only with Goal::eigenpairs. Measures the pairs found, in 1-norms and on the problem as it was scaled by powers of
  /// two (so nothing overflows), with eps the machine epsilon, and wmax the largest |eigenvalue| of the whole spectrum
  /// or a bound on it within a factor of 3. Both ratios are zero if their numerators are.
  ///
  ///   type  residual, times ||Z|| n eps                orthogonality, times n eps
  ///   1     ||A Z - B Z W|| / (||A|| + wmax ||B||)     ||Z^H B Z - I||
  ///   2     ||A B Z - Z W|| / (||A|| ||B|| + wmax)     ||Z^H B Z - I||
  ///   3     ||B A Z - Z W|| / (||A|| ||B|| + wmax)     ||Z^H B^-1 Z - I||, through the factor
  bool verify = false;

  /// For Goal::factors: a problem that ends ok leaves its factor here, at its place in the batch. The factors of one
  /// group may share an allocation, and problems that share B may share a factor.
  std::span<std::shared_ptr<const Factor>> factors{};

  /// The call's problems on this device, of which a group is a part. It affects only speed and the last bits.
  std::size_t problems_on_device = 0;
};

}  // namespace batcheig::core
