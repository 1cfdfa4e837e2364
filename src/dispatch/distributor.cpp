#include "dispatch/distributor.hpp"

#include <algorithm>
#include <complex>
#include <functional>
#include <limits>
#include <numeric>
#include <string>

#include "batcheig/errors.hpp"
#include "core/cost.hpp"
#include "core/scalar.hpp"

namespace batcheig::dispatch {
namespace {

using core::Stack;
using core::StackSpan;
using std::to_string;

constexpr double never = std::numeric_limits<double>::infinity();

/// A shorter call is over before another GPU could fetch any of it.
constexpr double least_seconds_to_move = 1e-3;

/// Enough for devices of unequal speed to get fair shares of a stack.
constexpr std::size_t pieces_for_each_device = 16;

std::string name_of(core::Location location) {
  return location == core::on_host ? "the host" : "GPU " + to_string(location);
}

[[noreturn]] void refuse_out_of_reach(const Stack& stack) {
  const core::Location home = home_of_arrays(stack);
  const std::string unused = ", which this solver does not use";
  if (stack.factor != nullptr) {
    const core::Location factor = stack.factor->description().location;
    const bool parted = home != core::on_host && home != factor;
    throw InvalidProblem(stack.index, "factor",
                         "is on " + name_of(factor) + (parted ? ", but an array on " + name_of(home) : unused));
  }
  const char* field = stack.a.location == home        ? "a.data"
                      : stack.b.location == home      ? "b.data"
                      : stack.values.location == home ? "values"
                                                      : "vectors.data";
  throw InvalidProblem(stack.index, field, "is on " + name_of(home) + unused);
}

[[noreturn]] void refuse_too_large(const Stack& stack, const core::Device& device, const core::Settings& settings) {
  const core::Fit fit = device.fit(stack, settings);
  const std::string where = name_of(device.location());
  const std::string why =
      stack.n > fit.largest_order
          ? "but " + where + " takes at most " + to_string(fit.largest_order) + " in " + core::name_of(settings.scalar)
          : "which needs " + to_string(fit.bytes_needed) + " bytes of workspace, but " +
                to_string(fit.bytes_available) + " are available on " + where;
  throw InvalidProblem(stack.index, settings.goal == core::Goal::factors ? "b.n" : "a.n",
                       "is " + to_string(stack.n) + ", " + why);
}

/// For a stack that none of the sharers can take.
std::size_t cpu_or_refusal(const Stack& stack, const core::Settings& settings, const DeviceSet& devices) {
  const std::size_t cpu = devices.cpu();
  if (devices.cpu_competes() && devices.reaches(cpu, stack, false) && devices.fits(cpu, stack, settings)) return cpu;
  for (std::size_t device = 0; device < (devices.cpu_competes() ? devices.size() : devices.sharers()); ++device) {
    if (devices.reaches(device, stack, false)) refuse_too_large(stack, devices[device], settings);
  }
  refuse_out_of_reach(stack);
}

/// A smaller problem may need more than the largest, since it stages more or asks for more pairs. But none needs
/// sixteen matrices of complex doubles and a megabyte, so with that much room only the largest has to be checked.
bool fits_all(std::size_t device, const Call& call, const DeviceSet& devices) {
  const auto fits = [&](const Stack& stack) { return devices.fits(device, stack, call.settings); };
  const Stack& largest = call.stacks.front();
  const std::size_t ample = 16 * sizeof(std::complex<double>) * largest.n * largest.n + 1'000'000;
  const bool has_ample_room = devices[device].fit(largest, call.settings).bytes_available >= ample;
  return has_ample_room ? fits(largest) : std::ranges::all_of(call.stacks, fits);
}

bool takes_all(std::size_t device, const Call& call, const DeviceSet& devices) {
  return std::ranges::all_of(call.stacks, [&](const Stack& stack) { return devices.reaches(device, stack, false); }) &&
         fits_all(device, call, devices);
}

/// A factor draws its problems to where it was made, so it must not be made where their arrays would be out of reach.
bool keeps_factors(const Call& call) { return call.settings.goal == core::Goal::factors; }

/// Gives up as soon as the sum passes the limit.
double seconds_on(const core::Device& device, StackSpan problems, const core::Settings& settings,
                  double limit = never) {
  double seconds = device.cost(problems.front(), settings).latency;
  for (const Stack& stack : problems) {
    if (seconds > limit) break;
    seconds += stack.count * device.cost(stack, settings).each;
  }
  return seconds;
}

bool cpu_is_sooner(const Call& call, const DeviceSet& devices) {
  if (!devices.cpu_competes() || keeps_factors(call) || !takes_all(devices.cpu(), call, devices)) return false;
  // No problem costs a GPU more than the first, so a large batch is ruled out without looking at all of it.
  const StackSpan all(call.stacks);
  const core::Cost first = devices[0].cost(all.front(), call.settings);
  const double gpu_at_most = first.latency + first.each * static_cast<double>(all.size());
  const double cpu = seconds_on(devices[devices.cpu()], all, call.settings, gpu_at_most);
  return cpu < gpu_at_most && cpu < seconds_on(devices[0], all, call.settings);
}

bool is_tied_down(const Stack& stack) { return stack.factor != nullptr || home_of_arrays(stack) != core::on_host; }

/// The groups that need most may happen to run at once.
std::size_t peak_workspace(const Portion& portion, const Call& call, const core::Device& device) {
  std::vector<std::size_t> groups;
  for (StackSpan waiting = portion.problems; !waiting.empty();) {
    const core::GroupSize group =
        device.next_group(waiting, portion.problems.size(), call.distribution.allowance, call.settings);
    groups.push_back(group.bytes);
    waiting.take_front(group.problems);
  }
  std::ranges::sort(groups, std::greater{});
  groups.resize(std::min<std::size_t>(groups.size(), device.worker_count()));
  const std::size_t limit =
      std::min(call.distribution.allowance, device.fit(portion.problems.front(), call.settings).bytes_available);
  return std::max(groups.front(), std::min(std::accumulate(groups.begin(), groups.end(), std::size_t{0}), limit));
}

}  // namespace

void Distributor::distribute(Call& call, const DeviceSet& devices) {
  Distribution& distribution = call.distribution;
  distribution.portions.clear();
  distribution.may_move = false;
  if (call.stacks.empty()) return;

  sorter_.sort(call.stacks);
  const StackSpan all(call.stacks);
  distribution.allowance = core::workspace_allowance(all, call.settings.scalar);
  if (cpu_is_sooner(call, devices)) {
    distribution.portions.push_back({.problems = all, .device = devices.cpu()});
  } else if (devices.sharers() == 1 && takes_all(0, call, devices)) {
    distribution.portions.push_back({.problems = all, .device = 0});
  } else {
    cut_host_stacks(call, devices.sharers() == 1 ? 1 : pieces_for_each_device * devices.sharers());
    share_out(call, devices);
  }
}

void Distributor::cut_host_stacks(Call& call, std::size_t pieces) {
  pieces_.clear();
  for (const Stack& stack : call.stacks) {
    const std::size_t size = is_tied_down(stack) ? stack.count : (stack.count + pieces - 1) / pieces;
    for (std::size_t begin = 0; begin < stack.count; begin += size) {
      pieces_.push_back(stack.part(begin, std::min(size, stack.count - begin)));
    }
  }
  call.stacks.assign(pieces_.begin(), pieces_.end());
}

/// The stacks that are tied down come first. Then each of the others, largest first, goes where it would end soonest.
void Distributor::share_out(Call& call, const DeviceSet& devices) {
  std::vector<Stack>& stacks = call.stacks;
  chosen_.resize(stacks.size());
  finishes_.assign(devices.size(), 0);
  std::vector<Portion>& portions = call.distribution.portions;
  portions.resize(devices.size());

  bool any_resident = false;
  for (const bool tied_down : {true, false}) {
    for (std::size_t k = 0; k < stacks.size(); ++k) {
      const Stack& stack = stacks[k];
      if (is_tied_down(stack) != tied_down) continue;
      // Two problems with one B stay together, but many are still shared out.
      const bool second = !tied_down && k % 2 == 1 && stack.count == 1 && core::share_b(stacks[k - 1], stack) &&
                          !is_tied_down(stacks[k - 1]) && devices.fits(chosen_[k - 1], stack, call.settings);
      const std::size_t device = second ? chosen_[k - 1] : soonest(stack, call.settings, devices);
      const core::Cost cost = devices[device].cost(stack, call.settings);
      chosen_[k] = static_cast<std::uint32_t>(device);
      finishes_[device] = (finishes_[device] > 0 ? finishes_[device] : cost.latency) + stack.count * cost.each;
      portions[device].seconds += stack.count * cost.each;
      any_resident = any_resident || tied_down;
    }
  }
  call.distribution.may_move = any_resident && !keeps_factors(call) && devices.sharers() > 1 &&
                               std::ranges::max(finishes_) >= least_seconds_to_move;

  const std::span ends = sorter_.sort_by(stacks, chosen_, devices.size());
  for (std::size_t device = 0, begin = 0; device < devices.size(); begin = ends[device++]) {
    portions[device].problems = StackSpan(std::span(stacks).subspan(begin, ends[device] - begin));
    portions[device].device = device;
  }
  std::erase_if(portions, [](const Portion& portion) { return portion.problems.empty(); });
}

std::size_t Distributor::soonest(const Stack& stack, const core::Settings& settings, const DeviceSet& devices) const {
  const double waking = std::ranges::max(finishes_) > 0 ? hand_over_seconds : 0;
  std::size_t best = 0;
  double best_finish = never;
  for (std::size_t device = 0; device < devices.sharers(); ++device) {
    if (!devices.reaches(device, stack, false)) continue;
    const core::Cost cost = devices[device].cost(stack, settings);
    const double finish = (finishes_[device] > 0 ? finishes_[device] : waking + cost.latency) + stack.count * cost.each;
    if (finish >= best_finish || !devices.fits(device, stack, settings)) continue;
    best = device;
    best_finish = finish;
  }
  return best_finish < never ? best : cpu_or_refusal(stack, settings, devices);
}

Estimate estimate(const Call& call, const DeviceSet& devices) {
  Estimate most;
  for (const Portion& portion : call.distribution.portions) {
    const core::Device& device = devices[portion.device];
    most.seconds = std::max(most.seconds, seconds_on(device, portion.problems, call.settings));
    most.workspace_bytes = std::max(most.workspace_bytes, peak_workspace(portion, call, device));
  }
  return most;
}

}  // namespace batcheig::dispatch
