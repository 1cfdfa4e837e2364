#include "thresholds.hpp"

#include <array>

namespace batcheig::lapack {
namespace {

/// batcheig always finds the whole spectrum, so it gains least where LAPACK can skip most of it.
enum class Work { values, few_pairs, many_pairs, reduction };

Work work_of(const Arguments& arguments) {
  using enum Argument;
  if (arguments.routine().family == Family::gst) return Work::reduction;
  if (arguments.is_letter(range, 'V')) return Work::few_pairs;  // For all that is known.
  if (arguments.is_letter(range, 'I') &&
      8 * (arguments.integer(iu) - arguments.integer(il) + 1) < arguments.integer(n)) {
    return Work::few_pairs;
  }
  return arguments.wants_vectors() ? Work::many_pairs : Work::values;
}

struct Orders {
  Index first;
  Index last = max_order;
};

constexpr Orders never{0, -1};

/// By Work, and then real and complex. The figures come from scripts/measure_drop_in.py.
using Table = std::array<std::array<Orders, 2>, 4>;

// clang-format off
constexpr Table against_openblas{{
    {{{32},      {32}}},
    {{{1000},    {64}}},
    {{{32},      {32}}},
    {{{32, 512}, {32, 400}}}}};

constexpr Table against_mkl{{
    {{never,     {50, 512}}},
    {{never,     {400}}},
    {{{50},      {50}}},
    {{never,     never}}}};
// clang-format on

}  // namespace

bool is_faster_on_cpu(const Arguments& arguments, bool is_mkl, int threads) {
  if (threads > 1) return false;
  const Work work = work_of(arguments);
  if (work == Work::reduction && arguments.integer(Argument::itype) != 1) return false;
  const Table& table = is_mkl ? against_mkl : against_openblas;
  const Orders orders = table[static_cast<int>(work)][arguments.routine().is_complex() ? 1 : 0];
  const Index order = arguments.integer(Argument::n);
  return orders.first <= order && order <= orders.last;
}

bool is_faster_on_gpu(const Arguments& arguments, int threads) {
  const Work work = work_of(arguments);
  const Index on_one_thread = work == Work::many_pairs ? 256 : 512;
  return work != Work::reduction && arguments.integer(Argument::n) >= (threads > 1 ? 2 : 1) * on_one_thread;
}

}  // namespace batcheig::lapack
