#include "core/check.hpp"

#include <array>
#include <charconv>
#include <stdexcept>
#include <string>

#include "batcheig/errors.hpp"
#include "batcheig/factor.hpp"
#include "core/scalar.hpp"

namespace batcheig::core {
namespace {

using std::to_string;

/// std::to_string would print 1e-8 as zero.
std::string shortest(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

}  // namespace

void Refusal::pointer(const char* field, const void* value) const {
  throw InvalidProblem(problem, field, value == nullptr ? "is null" : "is not aligned for its type");
}

void Refusal::number(const char* field, Index value, const char* relation, Index bound) const {
  throw InvalidProblem(problem, field, "is " + to_string(value) + ", but must be " + relation + " " + to_string(bound));
}

void Refusal::enumerator(const char* field, std::int32_t value) const {
  throw InvalidProblem(problem, field, "has the unknown value " + to_string(value));
}

void Refusal::in_place() const {
  throw InvalidProblem(problem, "vectors.data", "is also an input, but inputs are never overwritten");
}

void Refusal::selection(Index first, Index last, Index n) const {
  throw InvalidProblem(
      problem, "select",
      "is [" + to_string(first) + ", " + to_string(last) + "), which is no range within [0, " + to_string(n) + ")");
}

void check_batch(const void* problems, std::size_t count) {
  if (problems == nullptr && count > 0) throw std::invalid_argument("problems is null, but their count is not zero");
  if (count > max_batch_size) {
    throw std::invalid_argument("the batch has " + to_string(count) + " problems, but one call takes at most " +
                                to_string(max_batch_size));
  }
}

void apply_request(const Request& request, Settings& settings) {
  const auto type = static_cast<int>(request.type);
  if (type < 1 || type > 3) throw std::invalid_argument("type is " + to_string(type) + ", but must be 1, 2 or 3");
  if (!(request.cutoff >= 0 && request.cutoff < 1)) {
    throw std::invalid_argument("cutoff is " + shortest(request.cutoff) + ", but must be at least 0 and below 1");
  }
  if (request.cutoff > 0 && type != 1) {
    throw std::invalid_argument("a cutoff needs type 1, but type is " + to_string(type));
  }
  if (request.verify && request.eigenvalues_only) throw std::invalid_argument("verify needs the eigenvectors");

  settings.goal = request.eigenvalues_only ? Goal::eigenvalues : Goal::eigenpairs;
  settings.type = request.type;
  settings.cutoff = request.cutoff;
  settings.verify = request.verify;
}

Interval check_interval(const Selection& select, Refusal refuse) {
  if (!(select.lower < select.upper)) {
    throw InvalidProblem(refuse.problem, "select",
                         "is (" + shortest(select.lower) + ", " + shortest(select.upper) + "], which is no interval");
  }
  if (select.first != 0) refuse.number("select.first", select.first, "equal to", 0);
  if (select.last < 1) {
    throw InvalidProblem(refuse.problem, "select",
                         "has a capacity of " + to_string(select.last) + ", but needs at least 1");
  }
  return {select.lower, select.upper};
}

const Factor* check_factor(const batcheig::Factor& factor, std::optional<Index> n, bool has_b, const Checker& checker,
                           Refusal refuse) {
  const auto refusal = [&](const std::string& complaint) {
    return InvalidProblem(refuse.problem, "factor", complaint);
  };
  if (factor.empty()) throw refusal("is empty: its B was left out, or could not be factored");
  const Factor::Description& made = factor.contents()->description();
  if (n && made.n != *n) throw refusal("has order " + to_string(made.n) + ", but a.n is " + to_string(*n));
  if (made.scalar != checker.settings.scalar) {
    throw refusal(std::string("is ") + name_of(made.scalar) + ", but the problem is " +
                  name_of(checker.settings.scalar));
  }
  if (checker.backend != Backend::automatic && made.backend != checker.backend)
    throw refusal("was made by another backend than this solver's");
  if (checker.settings.cutoff > 0) throw refusal("cannot be used with a cutoff, which needs B itself");
  if (checker.settings.verify && !has_b)
    throw InvalidProblem(refuse.problem, "b.data", "is null, but verify needs B beside its factor");
  return factor.contents();
}

}  // namespace batcheig::core
