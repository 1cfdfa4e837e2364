#include "dispatch/planner.hpp"

#include <algorithm>
#include <complex>
#include <functional>
#include <limits>
#include <numeric>
#include <string>

#include "batcheig/errors.hpp"
#include "core/scalar.hpp"

namespace batcheig::dispatch {
namespace {

using core::Task;
using std::to_string;

constexpr double never = std::numeric_limits<double>::infinity();

/// A shorter call is over before another GPU could fetch any of it.
constexpr double least_seconds_to_move = 1e-3;

std::string name_of(core::Location location) {
  return location == core::on_host ? "the host" : "GPU " + to_string(location);
}

[[noreturn]] void refuse_out_of_reach(const Task& task) {
  const core::Location home = home_of_arrays(task);
  const std::string unused = ", which this solver does not use";
  if (task.factor != nullptr) {
    const core::Location factor = task.factor->description().location;
    const bool parted = home != core::on_host && home != factor;
    throw InvalidProblem(task.index, "factor",
                         "is on " + name_of(factor) + (parted ? ", but an array on " + name_of(home) : unused));
  }
  const char* field = task.a.location == home        ? "a.data"
                      : task.b.location == home      ? "b.data"
                      : task.values_location == home ? "values"
                                                     : "vectors.data";
  throw InvalidProblem(task.index, field, "is on " + name_of(home) + unused);
}

[[noreturn]] void refuse_too_large(const Task& task, const core::Device& device, const core::Settings& settings) {
  const core::Fit fit = device.fit(task, settings);
  const std::string where = name_of(device.location());
  const std::string why =
      task.n > fit.largest_order
          ? "but " + where + " takes at most " + to_string(fit.largest_order) + " in " + core::name_of(settings.scalar)
          : "which needs " + to_string(fit.bytes_needed) + " bytes of workspace, but " +
                to_string(fit.bytes_available) + " are available on " + where;
  throw InvalidProblem(task.index, settings.goal == core::Goal::factors ? "b.n" : "a.n",
                       "is " + to_string(task.n) + ", " + why);
}

/// For a task that none of the sharers can take.
std::size_t cpu_or_refusal(const Task& task, const core::Settings& settings, const DeviceSet& device_set) {
  const std::size_t cpu = device_set.cpu();
  if (device_set.cpu_competes() && device_set.reaches(cpu, task, false) && device_set.fits(cpu, task, settings))
    return cpu;
  for (std::size_t device = 0; device < (device_set.cpu_competes() ? device_set.size() : device_set.sharers());
       ++device) {
    if (device_set.reaches(device, task, false)) refuse_too_large(task, device_set[device], settings);
  }
  refuse_out_of_reach(task);
}

/// A smaller task may need more than the largest, since it stages more or asks for more pairs. But no task needs
/// sixteen matrices of complex doubles and a megabyte, so with that much room the largest speaks for all.
bool fits_all(std::size_t device, const Call& call, const DeviceSet& device_set) {
  const auto fits = [&](const Task& task) { return device_set.fits(device, task, call.settings); };
  const Task& largest = call.tasks.front();
  const std::size_t ample = 16 * sizeof(std::complex<double>) * largest.n * largest.n + 1'000'000;
  const bool has_ample_room = device_set[device].fit(largest, call.settings).bytes_available >= ample;
  return has_ample_room ? fits(largest) : std::ranges::all_of(call.tasks, fits);
}

bool takes_all(std::size_t device, const Call& call, const DeviceSet& device_set) {
  return std::ranges::all_of(call.tasks, [&](const Task& task) { return device_set.reaches(device, task, false); }) &&
         fits_all(device, call, device_set);
}

/// A factor draws its problems to where it was made, so it must not be made where their arrays would be out of reach.
bool keeps_factors(const Call& call) { return call.settings.goal == core::Goal::factors; }

/// Gives up as soon as the sum passes the limit.
double seconds_on(const core::Device& device, std::span<const Task> tasks, const core::Settings& settings,
                  double limit = never) {
  double seconds = device.cost(tasks.front(), settings).latency;
  for (const Task& task : tasks) {
    if (seconds > limit) break;
    seconds += device.cost(task, settings).own;
  }
  return seconds;
}

bool cpu_is_sooner(const Call& call, const DeviceSet& device_set) {
  if (!device_set.cpu_competes() || keeps_factors(call) || !takes_all(device_set.cpu(), call, device_set)) return false;
  // Each task costs a GPU no more than the first, so a large batch is ruled out without looking at all of it.
  const core::Cost first = device_set[0].cost(call.tasks.front(), call.settings);
  const double gpu_at_most = first.latency + first.own * static_cast<double>(call.tasks.size());
  const double cpu = seconds_on(device_set[device_set.cpu()], call.tasks, call.settings, gpu_at_most);
  return cpu < gpu_at_most && cpu < seconds_on(device_set[0], call.tasks, call.settings);
}

/// Five times the bytes of A. The arenas' headroom comes on top of the constant, and they stay within 64 MB together.
std::size_t allowance(const Call& call) {
  constexpr std::size_t constant = 30'000'000;
  std::size_t entries = 0;
  for (const Task& task : call.tasks) entries += static_cast<std::size_t>(task.n) * task.n;
  return 5 * entries * core::with_scalar_type(call.settings.scalar, [](auto zero) { return sizeof(zero); }) + constant;
}

bool is_tied_down(const Task& task) { return task.factor != nullptr || home_of_arrays(task) != core::on_host; }

/// The groups that need most may happen to run at once.
std::size_t peak_workspace(const Placement& placement, const Call& call, const core::Device& device) {
  std::vector<std::size_t> groups;
  for (std::span<const Task> waiting = placement.tasks; !waiting.empty();) {
    const core::GroupSize cut = device.next_group(waiting, placement.tasks.size(), call.plan.allowance, call.settings);
    groups.push_back(cut.bytes);
    waiting = waiting.subspan(cut.size);
  }
  std::ranges::sort(groups, std::greater{});
  groups.resize(std::min<std::size_t>(groups.size(), device.worker_count()));
  const std::size_t limit =
      std::min(call.plan.allowance, device.fit(placement.tasks[0], call.settings).bytes_available);
  return std::max(groups.front(), std::min(std::accumulate(groups.begin(), groups.end(), std::size_t{0}), limit));
}

}  // namespace

void Planner::plan(Call& call, const DeviceSet& device_set) {
  Plan& plan = call.plan;
  plan.placements.clear();
  plan.may_move = false;
  if (call.tasks.empty()) return;

  sorter_.sort(call.tasks);
  plan.allowance = allowance(call);
  if (cpu_is_sooner(call, device_set)) {
    plan.placements.push_back({.tasks = call.tasks, .device = device_set.cpu()});
  } else if (device_set.sharers() == 1 && takes_all(0, call, device_set)) {
    plan.placements.push_back({.tasks = call.tasks, .device = 0});
  } else {
    share_out(call, device_set);
  }
}

/// The tasks that are tied down come first. Then each of the others, largest first, goes where it would end soonest.
void Planner::share_out(Call& call, const DeviceSet& device_set) {
  std::vector<Task>& tasks = call.tasks;
  devices_.resize(tasks.size());
  finishes_.assign(device_set.size(), 0);
  std::vector<Placement>& placements = call.plan.placements;
  placements.resize(device_set.size());

  bool any_resident = false;
  for (const bool tied_down : {true, false}) {
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      if (is_tied_down(tasks[k]) != tied_down) continue;
      // Pairs, such as two spins, stay together, and a long run is still shared out.
      const auto follows = [&](std::size_t i) { return i > 0 && core::share_b(tasks[i - 1], tasks[i]); };
      const bool second = !tied_down && k % 2 == 1 && follows(k) && !is_tied_down(tasks[k - 1]) &&
                          device_set.fits(devices_[k - 1], tasks[k], call.settings);
      const std::size_t device = second ? devices_[k - 1] : soonest(tasks[k], call.settings, device_set);
      const core::Cost cost = device_set[device].cost(tasks[k], call.settings);
      devices_[k] = static_cast<std::uint32_t>(device);
      finishes_[device] = (finishes_[device] > 0 ? finishes_[device] : cost.latency) + cost.own;
      placements[device].seconds += cost.own;
      any_resident = any_resident || tied_down;
    }
  }
  call.plan.may_move = any_resident && !keeps_factors(call) && device_set.sharers() > 1 &&
                       std::ranges::max(finishes_) >= least_seconds_to_move;

  const std::span ends = sorter_.sort_by(tasks, devices_, device_set.size());
  for (std::size_t device = 0, begin = 0; device < device_set.size(); begin = ends[device++]) {
    placements[device].tasks = std::span(tasks).subspan(begin, ends[device] - begin);
    placements[device].device = device;
  }
  std::erase_if(placements, [](const Placement& placement) { return placement.tasks.empty(); });
}

std::size_t Planner::soonest(const Task& task, const core::Settings& settings, const DeviceSet& device_set) const {
  const double waking = std::ranges::max(finishes_) > 0 ? hand_over_seconds : 0;
  std::size_t best = 0;
  double best_finish = never;
  for (std::size_t device = 0; device < device_set.sharers(); ++device) {
    if (!device_set.reaches(device, task, false)) continue;
    const core::Cost cost = device_set[device].cost(task, settings);
    const double finish = (finishes_[device] > 0 ? finishes_[device] : waking + cost.latency) + cost.own;
    if (finish >= best_finish || !device_set.fits(device, task, settings)) continue;
    best = device;
    best_finish = finish;
  }
  return best_finish < never ? best : cpu_or_refusal(task, settings, device_set);
}

Forecast forecast(const Call& call, const DeviceSet& device_set) {
  Forecast most;
  for (const Placement& placement : call.plan.placements) {
    const core::Device& device = device_set[placement.device];
    most.seconds = std::max(most.seconds, seconds_on(device, placement.tasks, call.settings));
    most.workspace_bytes = std::max(most.workspace_bytes, peak_workspace(placement, call, device));
  }
  return most;
}

}  // namespace batcheig::dispatch
