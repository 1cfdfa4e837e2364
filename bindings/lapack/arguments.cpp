#include "arguments.hpp"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <utility>

namespace batcheig::lapack {
namespace {

using enum Argument;

struct Lengths {
  Index work = 1;
  Index rwork = 1;
  Index iwork = 1;
};

/// batcheig uses none of the workspace. It demands LAPACK's minimum, so that a program that runs here also runs there.
Lengths lapacks_minimum(const Routine& routine, Index order, bool vectors) {
  const bool complex = routine.is_complex();
  switch (routine.family) {
    case Family::ev:
    case Family::gv:
      return {(complex ? 2 : 3) * order - 1};
    case Family::evd:
    case Family::gvd:
      if (order <= 1) return {};
      if (!vectors) return {complex ? order + 1 : 2 * order + 1, order, 1};
      return {complex ? 2 * order + order * order : 1 + 6 * order + 2 * order * order,
              1 + 5 * order + 2 * order * order, 3 + 5 * order};
    case Family::evr:
      return {(complex ? 2 : 26) * order, 24 * order, 10 * order};
    case Family::evx:
      if (order <= 1) return {};
      [[fallthrough]];
    case Family::gvx:
      return {(complex ? 2 : 8) * order};
    case Family::gst:
      break;
  }
  return {};
}

/// Past 2^24 the nearest float may be too small, and the caller would come back with too little.
float rounded_up(Index length) {
  const auto nearest = static_cast<float>(length);
  return static_cast<Index>(nearest) >= length ? nearest : std::bit_cast<float>(std::bit_cast<int>(nearest) + 1);
}

}  // namespace

void Arguments::set_integer(Argument argument, Index value, Index index) const {
  if (has_64_bit_integers_) {
    array<std::int64_t>(argument)[index] = value;
  } else {
    array<std::int32_t>(argument)[index] = static_cast<std::int32_t>(value);
  }
}

Index Arguments::least_length(Argument length) const {
  const Lengths least = lapacks_minimum(routine_, std::clamp<Index>(integer(n), 0, 1 << 30), wants_vectors());
  const Index needed = length == lwork ? least.work : length == lrwork ? least.rwork : least.iwork;
  // LAPACK's own count overflows from n = 32,767. This one stops at the largest float that an int can hold.
  return std::max<Index>(1, has_64_bit_integers_ ? needed : std::min<Index>(needed, 0x7fff'ff80));
}

int Arguments::first_illegal() const {
  const Index order = integer(n);
  const Index rows = std::max<Index>(1, order);
  const bool by_value = is_letter(range, 'V');
  const bool by_index = is_letter(range, 'I');
  const auto is_legal = [&](Argument argument) {
    switch (argument) {
      case itype:
        return integer(itype) >= 1 && integer(itype) <= 3;
      case jobz:
        return wants_vectors() || is_letter(jobz, 'N');
      case range:
        return by_value || by_index || is_letter(range, 'A');
      case uplo:
        return is_letter(uplo, 'U') || is_letter(uplo, 'L');
      case n:
        return order >= 0;
      case lda:
      case ldb:
        return integer(argument) >= rows;
      case vu:
        return !by_value || order == 0 || real(vl) < real(vu);
      case il:
        return !by_index || (integer(il) >= 1 && integer(il) <= rows);
      case iu:
        return !by_index || (integer(iu) >= std::min(order, integer(il)) && integer(iu) <= order);
      case ldz:
        return integer(ldz) >= (wants_vectors() ? rows : 1);
      case lwork:
      case lrwork:
      case liwork:
        return is_query() || integer(argument) >= least_length(argument);
      default:
        return true;
    }
  };
  for (auto argument = itype; argument < info; argument = Argument{static_cast<int>(argument) + 1}) {
    if (routine_.takes(argument) && !is_legal(argument)) return routine_.position(argument);
  }
  return 0;
}

Selection Arguments::selection() const {
  if (is_letter(range, 'V')) return value_interval(real(vl), real(vu));
  return is_letter(range, 'I') ? index_range(integer(il) - 1, integer(iu)) : all();
}

void Arguments::announce_workspace(bool keep_larger) const {
  for (const auto& [workspace, length] : {std::pair{work, lwork}, {rwork, lrwork}}) {
    if (!routine_.takes(length)) continue;
    const Index least = least_length(length);
    if (keep_larger && real(workspace) >= static_cast<double>(least)) continue;
    const bool has_imaginary_part = workspace == work && routine_.is_complex();
    if (routine_.is_single()) {
      *array<float>(workspace) = rounded_up(least);
      if (has_imaginary_part) array<float>(workspace)[1] = 0;
    } else {
      *array<double>(workspace) = static_cast<double>(least);
      if (has_imaginary_part) array<double>(workspace)[1] = 0;
    }
  }
  if (routine_.takes(liwork)) set_integer(iwork, std::max(least_length(liwork), keep_larger ? integer(iwork) : 0));
}

}  // namespace batcheig::lapack
