#include "thresholds.hpp"

#include <array>
#include <atomic>

namespace batcheig::lapack {
namespace {

/// batcheig gains least where LAPACK can skip most of the spectrum, or uses divide and conquer as batcheig does.
enum class Work { values, few_pairs, many_pairs, divide_and_conquer, reduction };

Work work_of(const Arguments& arguments) {
  using enum Argument;
  const Family family = arguments.routine().family;
  if (family == Family::gst) return Work::reduction;
  if (arguments.is_letter(range, 'V')) return Work::few_pairs;  // Their number is not known yet.
  if (arguments.is_letter(range, 'I') &&
      8 * (arguments.integer(iu) - arguments.integer(il) + 1) < arguments.integer(n)) {
    return Work::few_pairs;
  }
  if (!arguments.wants_vectors()) return Work::values;
  return family == Family::evd || family == Family::gvd ? Work::divide_and_conquer : Work::many_pairs;
}

struct Orders {
  Index first;
  Index last = max_order;
};

constexpr Orders never{0, -1};

struct ByType {
  Orders real;
  Orders complex;
};

/// A line for each Work, for one thread and then for several. Measured by scripts/measure_drop_in.py.
using Table = std::array<std::array<ByType, 2>, 5>;

// clang-format off
constexpr Table against_openblas{{
    {{{{32},       {32}},        {{32},      {32}}}},
    {{{never,      {64}},        {never,     {64, 400}}}},
    {{{{32},       {32}},        {{32},      {32}}}},
    {{{{32},       {32}},        {{32, 400}, {32}}}},
    {{{{32, 1000}, {32, 600}},   {{32, 250}, {32, 100}}}}}};

constexpr Table against_mkl{{
    {{{{50, 500},  {32, 700}},   {never,     {50, 100}}}},
    {{{never,      {100, 2048}}, {never,     never}}},
    {{{{50, 2048}, {50, 2048}},  {{50, 100}, {50, 100}}}},
    {{{{32, 2048}, {32, 2048}},  {{50, 100}, {50, 100}}}},
    {{{never,      never},       {never,     never}}}}};
// clang-format on

}  // namespace

bool is_faster_on_cpu(const Arguments& arguments, bool is_mkl, int threads) {
  const Work work = work_of(arguments);
  if (work == Work::reduction && arguments.integer(Argument::itype) != 1) return false;
  const Table& table = is_mkl ? against_mkl : against_openblas;
  const ByType& by_type = table[static_cast<int>(work)][threads > 1 ? 1 : 0];
  const Orders orders = arguments.routine().is_complex() ? by_type.complex : by_type.real;
  const Index order = arguments.integer(Argument::n);
  return orders.first <= order && order <= orders.last;
}

bool is_worth_a_gpu(const Arguments& arguments, int threads) {
  const Work work = work_of(arguments);
  const bool is_complex = arguments.routine().is_complex();
  const Index least_order = !is_complex && (work == Work::values || work == Work::few_pairs) ? 200 : 100;
  if (work == Work::reduction || arguments.integer(Argument::n) < least_order) return false;

  // Starting CUDA takes about as long as one core does for complex problems whose n^3 add up to this.
  constexpr double start_in_cubes = 1e9;
  static std::atomic<double> cubes_so_far;
  const auto n = static_cast<double>(arguments.integer(Argument::n));
  return (cubes_so_far += (is_complex ? 1 : 0.4) * n * n * n) >= start_in_cubes * (threads > 1 ? 4 : 1);
}

}  // namespace batcheig::lapack
