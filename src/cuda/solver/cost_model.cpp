#include "cuda/solver/cost_model.hpp"

#include <algorithm>
#include <array>

#include "cpu/threading/cores.hpp"
#include "cuda/memory/lines.hpp"

namespace batcheig::cuda {
namespace {

/// Seconds for a problem of order n.
struct Polynomial {
  double constant = 0;
  double linear = 0;
  double square = 0;
  double cube = 0;

  [[nodiscard]] constexpr double operator()(double n) const {
    return constant + n * (linear + n * (square + n * cube));
  }
};

struct Model {
  Polynomial latency;
  Polynomial each;
};

/// One for each Algorithm, in complex double precision and for half the pairs.
constexpr std::array<Model, 4> models{{
    {.latency = {.constant = 15e-6, .linear = 4e-6, .square = 5e-8}, .each = {.square = 1.5e-11, .cube = 4e-12}},
    {.latency = {.constant = 40e-6, .linear = 0.75e-6, .square = 1.45e-8},
     .each = {.constant = 2e-8, .square = 1e-10, .cube = 0.45e-12}},
    {.latency = {.linear = 3.6e-6}, .each = {.square = 2e-10, .cube = 0.8e-12}},
    {.latency = {.linear = 5.5e-6}, .each = {.square = 3.3e-10, .cube = 0.53e-12}},
}};

// The tridiagonal stage alone. That of the host is for one core.
constexpr Polynomial device_stedc_latency{.constant = 20e-6, .linear = 0.2e-6};
constexpr Polynomial device_stedc_each{.square = 2.2e-11, .cube = 1.7e-14};
constexpr Polynomial host_stedc{.constant = 2e-6, .square = 4e-8, .cube = 2.5e-11};

constexpr double bus_bytes_per_second = 25e9;
constexpr double enqueue_seconds = 4e-6;
constexpr double round_trip_seconds = 15e-6;

/// The kernels keep an H100's FP64 units busy about 40% of the time, and are held up only by units that are slower.
double arithmetic_slowdown(const runtime::Gpu& gpu) { return std::max(1.0, 0.4 * gpu.fp64_slowdown / 2); }

double size_slowdown(const runtime::Gpu& gpu) { return 132.0 / gpu.limits.multiprocessors; }

/// For each problem of a stack.
template <class Byte>
double transfer_seconds(core::Location gpu, const Lines<Byte>& array) {
  const Access access = access_from(gpu, array);
  if (access == Access::in_place) return 0;
  const double copies =
      access == Access::copied ? static_cast<double>(joined(array).arrays) / static_cast<double>(array.arrays) : 0;
  return copies * enqueue_seconds + static_cast<double>(staged_bytes(access, array)) / bus_bytes_per_second;
}

}  // namespace

core::Cost cost_on(const runtime::Gpu& gpu, Algorithm algorithm, const core::Stack& stack,
                   const core::Settings& settings) {
  const core::ScalarSize size = core::size_of(settings.scalar);
  const double transfers = transfer_seconds(gpu.ordinal, staged_lines(stack.a, stack, size)) +
                           transfer_seconds(gpu.ordinal, staged_lines(stack.b, stack, size)) +
                           transfer_seconds(gpu.ordinal, value_lines(stack, size)) +
                           transfer_seconds(gpu.ordinal, vector_lines(stack, size));
  const Model& model = models[static_cast<std::size_t>(algorithm)];
  const double slowdown = arithmetic_slowdown(gpu) * size_slowdown(gpu) *
                          (core::is_complex_type(settings.scalar) ? 1 : 0.5) *
                          (core::is_double_type(settings.scalar) ? 1 : 0.7);
  return {.latency = model.latency(stack.n) + (transfers > 0 ? round_trip_seconds : 0),
          .each = model.each(stack.n) * slowdown + transfers};
}

Tridiagonal choose_tridiagonal(const runtime::Gpu& gpu, core::StackSpan group, const core::Settings& settings) {
  if (settings.tridiagonal != Tridiagonal::automatic) return settings.tridiagonal;
  const double slowdown = core::is_double_type(settings.scalar) ? arithmetic_slowdown(gpu) : 1;
  if (slowdown == 1) return Tridiagonal::device;

  const double largest_n = group.front().n;
  const double cores = cpu::team_limit();
  double device = device_stedc_latency(largest_n) * slowdown;
  double host_sum = 0;
  for (const core::Stack& stack : group) {
    const double copy = sizeof(double) * static_cast<double>(stack.n) * stack.pairs / bus_bytes_per_second;
    device += stack.count * device_stedc_each(stack.n) * slowdown * size_slowdown(gpu);
    host_sum += stack.count * (host_stedc(stack.n) / cores + copy);
  }
  // A lone problem keeps about one core busy for each hundred rows.
  const double host_latency = host_stedc(largest_n) / std::clamp(largest_n / 100, 1.0, cores);
  return round_trip_seconds + std::max(host_latency, host_sum) < device ? Tridiagonal::host : Tridiagonal::device;
}

}  // namespace batcheig::cuda
