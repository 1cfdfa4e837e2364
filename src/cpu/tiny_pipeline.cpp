#include "cpu/tiny_pipeline.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/scalar.hpp"
#include "cpu/outcome_buffer.hpp"
#include "cpu/threading/cores.hpp"
#include "cpu/tiny/tiny.hpp"

namespace batcheig::cpu {
namespace {

constexpr std::size_t problems_at_once = 64;
using TinyProblems = std::array<TinyProblem, problems_at_once>;

TinyProblem describe(const core::Stack& stack, std::size_t k) {
  const core::Stack problem = stack.member(k);
  return {problem.a, problem.b, problem.vectors, problem.values.data, problem.first, problem.pairs};
}

ProblemReport report_of(const TinyProblem& problem, const core::Stack& stack) {
  if (problem.status == Status::ok) return core::solved(stack);
  return {.status = problem.status, .stage = problem.stage, .minor = problem.minor, .matrix = problem.matrix};
}

/// Removes the first problems of one kind from `rest`, and describes them.
core::StackSpan gather(core::StackSpan& rest, const core::Settings& settings, TinyProblems& problems) {
  const core::Stack first = rest.front();
  std::size_t size = 0;
  for (const core::Stack& stack : rest.first(problems.size())) {
    if (stack.n != first.n || stack.has_b() != first.has_b() || !is_tiny(stack, settings)) break;
    for (std::size_t k = 0; k < stack.count; ++k) problems[size++] = describe(stack, k);
  }
  return rest.take_front(size);
}

void record(core::StackSpan solved, std::span<const TinyProblem> problems, const core::Settings& settings,
            SolveDeclined solve_declined, OutcomeBuffer& outcomes) {
  const auto is_ok = [](const TinyProblem& problem) { return problem.status == Status::ok && !problem.declined; };
  for (const core::Stack& stack : solved) {
    const std::span own = problems.first(stack.count);
    problems = problems.subspan(stack.count);
    if (std::ranges::all_of(own, is_ok)) {
      outcomes.add(core::outcome_of(stack, core::solved(stack)));
      continue;
    }
    for (std::size_t k = 0; const TinyProblem& problem : own) {
      const core::Stack member = stack.member(k++);
      outcomes.add(
          core::outcome_of(member, problem.declined ? solve_declined(member, settings) : report_of(problem, stack)));
    }
  }
}

template <class T>
void solve_chunk(core::StackSpan chunk, const core::Settings& settings, SolveDeclined solve_declined,
                 core::Outcomes& outcomes) {
  OutcomeBuffer buffer(outcomes);
  if (outcomes.is_cancelled()) {
    for (const core::Stack& stack : chunk) {
      if (is_tiny(stack, settings)) buffer.add(core::outcome_of(stack, {.status = Status::cancelled}));
    }
    return;
  }
  TinyProblems problems;
  while (!chunk.empty()) {
    if (!is_tiny(chunk.front(), settings)) {
      chunk.take_front(chunk.front().count);
      continue;
    }
    const core::StackSpan some = gather(chunk, settings, problems);
    solve_tiny<T>(std::span(problems).first(some.size()), some.front().n, settings.type);
    record(some, problems, settings, solve_declined, buffer);
  }
}

}  // namespace

bool is_tiny_without_cutoff(const core::Stack& stack, const core::Settings& settings) {
  return stack.n <= tiny_limit && stack.factor == nullptr && !stack.selects_by_value() && !settings.verify &&
         settings.goal != core::Goal::factors;
}

bool is_tiny(const core::Stack& stack, const core::Settings& settings) {
  return is_tiny_without_cutoff(stack, settings) && (settings.cutoff == 0 || !stack.has_b());
}

std::optional<ProblemReport> solve_one_tiny(const core::Stack& problem, const core::Settings& settings) {
  TinyProblem one = describe(problem, 0);
  core::with_scalar_type(settings.scalar, [&]<class T>(T) { solve_tiny<T>({&one, 1}, problem.n, settings.type); });
  if (one.declined) return std::nullopt;
  return report_of(one, problem);
}

double tiny_seconds(int n, core::ScalarType scalar) {
  const double complex_double = 2e-8 + 1e-8 * n * n + 1e-9 * n * n * n;
  return complex_double * (core::is_complex_type(scalar) ? 1 : 0.6) * (core::is_double_type(scalar) ? 1 : 0.6);
}

void solve_tiny_group(core::StackSpan group, const core::Settings& settings, SolveDeclined solve_declined,
                      core::Outcomes& outcomes) {
  // A chunk outlasts the waking of a thread, fills the widest vectors, and leaves several for each thread.
  constexpr double least_seconds = 20e-6;
  constexpr double most_seconds = 1e-3;
  constexpr std::size_t most_lanes = 16;
  const int cores = team_limit();
  const double each = tiny_seconds(group.front().n, settings.scalar);
  const double seconds =
      std::clamp(each * static_cast<double>(group.size()) / (8 * cores), least_seconds, most_seconds);
  const std::size_t chunk_size = (static_cast<std::size_t>(seconds / each) / most_lanes + 1) * most_lanes;
  const std::size_t chunks = (group.size() + chunk_size - 1) / chunk_size;

  std::mutex mutex;
  const auto take_chunk = [&] {
    const std::lock_guard lock(mutex);
    return group.take_front(chunk_size);
  };
  core::with_scalar_type(settings.scalar, [&]<class T>(T) {
    run_on_team(static_cast<int>(std::min<std::size_t>(cores, chunks)), chunks,
                [&](std::size_t, int) { solve_chunk<T>(take_chunk(), settings, solve_declined, outcomes); });
  });
}

}  // namespace batcheig::cpu
