// The LAPACK routines that the drop-in replaces, and their argument lists.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

namespace batcheig::lapack {

/// A routine's name without its first three letters: `evr` is ssyevr, dsyevr, cheevr and zheevr.
enum class Family { ev, evd, evr, evx, gv, gvd, gvx, gst };
inline constexpr int family_count = 8;

/// A routine's first letter.
enum class Scalar { s, d, c, z };
inline constexpr int scalar_count = 4;

/// Each routine takes some of these, always in this order.
// clang-format off
enum class Argument {
  itype, jobz, range, uplo, n, a, lda, b, ldb, vl, vu, il, iu, abstol, m, w, z, ldz, isuppz,
  work, lwork, rwork, lrwork, iwork, liwork, ifail, info
};
// clang-format on

class Routine {
 public:
  Family family;
  Scalar scalar;

  constexpr Routine(Family of_family, Scalar of_scalar) : family(of_family), scalar(of_scalar) {
    using enum Argument;
    using enum Family;
    const auto take_if = [this](bool condition, std::initializer_list<Argument> arguments) {
      for (const Argument argument : arguments) positions_[static_cast<std::size_t>(argument)] |= condition ? 1 : 0;
    };
    const bool is_driver = family != gst;
    const bool counts_all_workspace = family == evd || family == gvd || family == evr;
    const bool has_inverse_iteration = family == evx || family == gvx;
    take_if(true, {uplo, n, a, lda, info});
    take_if(family >= gv, {itype, b, ldb});
    take_if(is_driver, {jobz, w, work, lwork});
    take_if(is_driver && is_complex(), {rwork});
    take_if(counts_all_workspace, {iwork, liwork});
    take_if(counts_all_workspace && is_complex(), {lrwork});
    take_if(family == evr || has_inverse_iteration, {range, vl, vu, il, iu, abstol, m, z, ldz});
    take_if(family == evr, {isuppz});
    take_if(has_inverse_iteration, {iwork, ifail});

    unsigned char count = 0;
    for (unsigned char& position : positions_) position = position == 0 ? 0 : ++count;
  }

  [[nodiscard]] constexpr bool is_complex() const { return scalar >= Scalar::c; }
  [[nodiscard]] constexpr bool is_single() const { return scalar == Scalar::s || scalar == Scalar::c; }

  /// Counted from one, as XERBLA does. Zero if the routine has no such argument.
  [[nodiscard]] constexpr int position(Argument argument) const {
    return positions_[static_cast<std::size_t>(argument)];
  }

  [[nodiscard]] constexpr bool takes(Argument argument) const { return position(argument) > 0; }

  /// In capitals, with a terminating null.
  [[nodiscard]] constexpr std::array<char, 7> name() const {
    constexpr std::array<std::array<char, 4>, family_count> endings{
        {{"EV"}, {"EVD"}, {"EVR"}, {"EVX"}, {"GV"}, {"GVD"}, {"GVX"}, {"GST"}}};
    const auto& ending = endings[static_cast<std::size_t>(family)];
    const char* const matrix = is_complex() ? "HE" : "SY";
    return {"SDCZ"[static_cast<int>(scalar)], matrix[0], matrix[1], ending[0], ending[1], ending[2], '\0'};
  }

 private:
  std::array<unsigned char, static_cast<std::size_t>(Argument::info) + 1> positions_{};
};

}  // namespace batcheig::lapack
