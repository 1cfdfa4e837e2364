// The C interface: making a batch, and describing its problems field by field. batcheig_solve checks the fields.
#include "api/c/batch.hpp"

#include <algorithm>
#include <initializer_list>
#include <span>

#include "api/c/guard.hpp"
#include "batcheig/errors.hpp"

namespace batcheig::c {
namespace {

template <class T>
void assign(T*& pointer, auto* data) {
  pointer = static_cast<T*>(data);
}

template <class T>
void assign(MatrixView<T>& view, auto* data, Index n, Index ld, batcheig_layout layout) {
  view = {.data = static_cast<T*>(data), .n = n, .ld = ld, .layout = static_cast<Layout>(layout)};
}

template <class T>
std::span<Problem<T>> just_one(std::vector<Problem<T>>& problems, Index index) {
  if (index < 0 || index >= std::ssize(problems)) {
    throw std::invalid_argument("problem is " + std::to_string(index) + ", but the batch has " +
                                std::to_string(problems.size()) + " problems");
  }
  return {&problems[static_cast<std::size_t>(index)], 1};
}

template <class T>
std::span<Problem<T>> one_or_every(std::vector<Problem<T>>& problems, Index index) {
  return index == BATCHEIG_EVERY_PROBLEM ? std::span(problems) : just_one(problems, index);
}

/// Calls set(problem) for the problem at `index`, or for every one.
template <class T>
void set_in_list(Problems<T>& problems, Index index, const auto& set) {
  std::ranges::for_each(one_or_every(problems.as_list(), index), set);
}

batcheig_error set_input(batcheig_batch* batch, Index index, const auto& set) {
  return guard([&] {
    std::visit([&](auto& problems) { set_in_list(problems, index, set); }, required(batch, "batch").problems);
  });
}

/// For what a stack can say of all its problems at once, through set_in_stack(problems).
batcheig_error set_input(batcheig_batch* batch, Index index, const auto& set, const auto& set_in_stack) {
  const auto either = [&](auto& problems) {
    problems.stack&& index == BATCHEIG_EVERY_PROBLEM ? set_in_stack(problems) : set_in_list(problems, index, set);
  };
  return guard([&] { std::visit(either, required(batch, "batch").problems); });
}

/// Problems cannot share an output, so this takes no BATCHEIG_EVERY_PROBLEM.
batcheig_error set_output(batcheig_batch* batch, Index index, const auto& set) {
  return guard([&] {
    std::visit([&](auto& problems) { set(just_one(problems.as_list(), index).front()); },
               required(batch, "batch").problems);
  });
}

struct NamedArray {
  const void* data;
  const char* name;
};

using NamedArrays = std::initializer_list<NamedArray>;

void require_entries(const batcheig_batch& batch, Index count, NamedArrays arrays) {
  require_count(count, std::visit([](const auto& problems) { return problems.size(); }, batch.problems));
  for (const NamedArray& array : arrays) require_array(static_cast<const char*>(array.data), count, array.name);
}

/// Calls set(problem, index) for every problem, once the arrays that it reads are known to be there.
batcheig_error set_each(batcheig_batch* batch, Index count, NamedArrays arrays, const auto& set) {
  return guard([&] {
    require_entries(required(batch, "batch"), count, arrays);
    std::visit(
        [&](auto& problems) {
          for (std::size_t k = 0; auto& problem : problems.as_list()) set(problem, k++);
        },
        batch->problems);
  });
}

/// More pairs than a strided batch was given room for would run into the next problem's.
void require_room(Index n, Index room, std::size_t k, const Selection& select) {
  const auto within = [&](Index pair) { return std::max<Index>(0, std::min(pair, n)); };
  const Index pairs = within(select.last) - within(select.first);
  if (pairs <= room) return;
  throw InvalidProblem(
      k, "select",
      "needs room for " + std::to_string(pairs) + " pairs, but the strided batch's m is " + std::to_string(room));
}

/// Gives selection_of(k) to the problem at `index`, or to every one, unless any lacks room for it.
template <class T>
void select_in_list(Problems<T>& problems, Index index, const auto& selection_of) {
  std::vector<Problem<T>>& list = problems.as_list();
  const std::span chosen = one_or_every(list, index);
  const auto start = static_cast<std::size_t>(chosen.data() - list.data());
  for (std::size_t k = start; k < start + chosen.size(); ++k) {
    const bool is_strided =
        !problems.rooms.empty() && list[k].values != nullptr && problems.rooms[k].values == list[k].values;
    if (is_strided) require_room(list[k].a.n, problems.rooms[k].pairs, k, selection_of(k));
  }
  for (std::size_t k = start; k < start + chosen.size(); ++k) list[k].select = selection_of(k);
}

batcheig_error set_selection(batcheig_batch* batch, Index index, const Selection& selection) {
  const auto select = [&](auto& problems) {
    if (!problems.stack || index != BATCHEIG_EVERY_PROBLEM) {
      return select_in_list(problems, index, [&](std::size_t) { return selection; });
    }
    if (problems.stack->values != nullptr) require_room(problems.stack->n, problems.stack_room, 0, selection);
    problems.stack->select = selection;
  };
  return guard([&] { std::visit(select, required(batch, "batch").problems); });
}

batcheig_error set_each_selection(batcheig_batch* batch, Index count, NamedArrays arrays, const auto& selection_of) {
  return guard([&] {
    require_entries(required(batch, "batch"), count, arrays);
    std::visit([&](auto& problems) { select_in_list(problems, BATCHEIG_EVERY_PROBLEM, selection_of); },
               batch->problems);
  });
}

decltype(batcheig_batch::problems) no_problems(batcheig_scalar scalar) {
  switch (scalar) {
    case BATCHEIG_FLOAT32:
      return batcheig_batch::Problems<float>{};
    case BATCHEIG_FLOAT64:
      return batcheig_batch::Problems<double>{};
    case BATCHEIG_COMPLEX64:
      return batcheig_batch::Problems<std::complex<float>>{};
    case BATCHEIG_COMPLEX128:
      return batcheig_batch::Problems<std::complex<double>>{};
    default:
      throw std::invalid_argument("scalar is " + std::to_string(scalar) + ", but must be from 0 to 3");
  }
}

}  // namespace
}  // namespace batcheig::c

using batcheig::c::assign;
using batcheig::c::guard;
using batcheig::c::required;
using batcheig::c::set_each;
using batcheig::c::set_each_selection;
using batcheig::c::set_input;
using batcheig::c::set_output;
using batcheig::c::set_selection;

batcheig_error batcheig_batch_create(batcheig_scalar scalar, batcheig_batch** batch) {
  return guard([&] {
    required(batch, "batch") = nullptr;
    *batch = new batcheig_batch{.problems = batcheig::c::no_problems(scalar), .report = {}, .request = {}};
  });
}

void batcheig_batch_destroy(batcheig_batch* batch) { delete batch; }

batcheig_error batcheig_batch_set_type(batcheig_batch* batch, batcheig_problem_type type) {
  return guard([&] { required(batch, "batch").request.type = static_cast<batcheig::ProblemType>(type); });
}

batcheig_error batcheig_batch_set_eigenvalues_only(batcheig_batch* batch, int32_t enabled) {
  return guard([&] { required(batch, "batch").request.eigenvalues_only = enabled != 0; });
}

batcheig_error batcheig_batch_set_verify(batcheig_batch* batch, int32_t enabled) {
  return guard([&] { required(batch, "batch").request.verify = enabled != 0; });
}

batcheig_error batcheig_batch_set_stream(batcheig_batch* batch, void* stream) {
  return guard([&] { required(batch, "batch").request.stream = stream; });
}

batcheig_error batcheig_batch_set_cutoff(batcheig_batch* batch, double cutoff) {
  return guard([&] { required(batch, "batch").request.cutoff = cutoff; });
}

batcheig_error batcheig_batch_reset(batcheig_batch* batch, int64_t count) {
  return guard([&] {
    batcheig::c::require_batch_size(count);
    required(batch, "batch").report.reset();
    std::visit([&](auto& problems) { problems.make_list(static_cast<std::size_t>(count)); }, batch->problems);
  });
}

batcheig_error batcheig_batch_set_a(batcheig_batch* batch, int64_t problem, const void* data, int64_t n, int64_t ld,
                                    batcheig_layout layout) {
  return set_input(batch, problem, [&](auto& p) { assign(p.a, data, n, ld, layout); });
}

batcheig_error batcheig_batch_set_b(batcheig_batch* batch, int64_t problem, const void* data, int64_t n, int64_t ld,
                                    batcheig_layout layout) {
  return set_input(batch, problem, [&](auto& p) { assign(p.b, data, n, ld, layout); });
}

batcheig_error batcheig_batch_set_factor(batcheig_batch* batch, int64_t problem, const batcheig_factor* factor) {
  return set_input(
      batch, problem, [&](auto& p) { p.factor = factor; },
      [&](auto& problems) {
        problems.set_stack_factors({&factor, factor == nullptr ? 0U : 1U});
      });
}

batcheig_error batcheig_batch_set_triangle(batcheig_batch* batch, int64_t problem, batcheig_triangle triangle) {
  const auto set = [&](auto& p) { p.triangle = static_cast<batcheig::Triangle>(triangle); };
  return set_input(batch, problem, set, [&](auto& problems) { set(*problems.stack); });
}

batcheig_error batcheig_batch_set_range(batcheig_batch* batch, int64_t problem, int64_t first, int64_t last) {
  return set_selection(batch, problem, batcheig::index_range(first, last));
}

batcheig_error batcheig_batch_set_interval(batcheig_batch* batch, int64_t problem, double lower, double upper,
                                           int64_t capacity) {
  return set_selection(batch, problem, batcheig::value_interval(lower, upper, capacity));
}

batcheig_error batcheig_batch_set_values(batcheig_batch* batch, int64_t problem, void* data) {
  return set_output(batch, problem, [&](auto& p) { assign(p.values, data); });
}

batcheig_error batcheig_batch_set_vectors(batcheig_batch* batch, int64_t problem, void* data, int64_t n, int64_t ld,
                                          batcheig_layout layout) {
  return set_output(batch, problem, [&](auto& p) { assign(p.vectors, data, n, ld, layout); });
}

batcheig_error batcheig_batch_set_each_a(batcheig_batch* batch, int64_t count, const void* const* data,
                                         const int64_t* n, const int64_t* ld, const batcheig_layout* layout) {
  return set_each(batch, count, {{data, "data"}, {n, "n"}, {ld, "ld"}, {layout, "layout"}},
                  [&](auto& p, std::size_t k) { assign(p.a, data[k], n[k], ld[k], layout[k]); });
}

batcheig_error batcheig_batch_set_each_b(batcheig_batch* batch, int64_t count, const void* const* data,
                                         const int64_t* n, const int64_t* ld, const batcheig_layout* layout) {
  return set_each(batch, count, {{data, "data"}, {n, "n"}, {ld, "ld"}, {layout, "layout"}},
                  [&](auto& p, std::size_t k) { assign(p.b, data[k], n[k], ld[k], layout[k]); });
}

batcheig_error batcheig_batch_set_each_factor(batcheig_batch* batch, int64_t count, batcheig_factor* const* factors) {
  return guard([&] {
    batcheig::c::require_entries(required(batch, "batch"), count, {{factors, "factors"}});
    const std::span<const batcheig_factor* const> each(factors, static_cast<std::size_t>(count));
    std::visit([&](auto& problems) { problems.set_each_factor(each); }, batch->problems);
  });
}

batcheig_error batcheig_batch_set_each_range(batcheig_batch* batch, int64_t count, const int64_t* first,
                                             const int64_t* last) {
  return set_each_selection(batch, count, {{first, "first"}, {last, "last"}},
                            [&](std::size_t k) { return batcheig::index_range(first[k], last[k]); });
}

batcheig_error batcheig_batch_set_each_interval(batcheig_batch* batch, int64_t count, const double* lower,
                                                const double* upper, const int64_t* capacity) {
  return set_each_selection(batch, count, {{lower, "lower"}, {upper, "upper"}, {capacity, "capacity"}},
                            [&](std::size_t k) { return batcheig::value_interval(lower[k], upper[k], capacity[k]); });
}

batcheig_error batcheig_batch_set_each_values(batcheig_batch* batch, int64_t count, void* const* data) {
  return set_each(batch, count, {{data, "data"}}, [&](auto& p, std::size_t k) { assign(p.values, data[k]); });
}

batcheig_error batcheig_batch_set_each_vectors(batcheig_batch* batch, int64_t count, void* const* data,
                                               const int64_t* n, const int64_t* ld, const batcheig_layout* layout) {
  return set_each(batch, count, {{data, "data"}, {n, "n"}, {ld, "ld"}, {layout, "layout"}},
                  [&](auto& p, std::size_t k) { assign(p.vectors, data[k], n[k], ld[k], layout[k]); });
}
