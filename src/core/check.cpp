#include "core/check.hpp"

#include <string>

#include "batcheig/errors.hpp"

namespace batcheig::core {

using std::to_string;

void Refusal::pointer(const char* field, const void* value) const {
  throw InvalidProblem(problem, field, value == nullptr ? "is null" : "is not aligned for its type");
}

void Refusal::number(const char* field, Index value, const char* relation, Index bound) const {
  throw InvalidProblem(problem, field, "is " + to_string(value) + ", but must be " + relation + " " + to_string(bound));
}

void Refusal::enumerator(const char* field, std::int32_t value) const {
  throw InvalidProblem(problem, field, "has the unknown value " + to_string(value));
}

void Refusal::selection(Index first, Index last, Index n) const {
  throw InvalidProblem(
      problem, "select",
      "is [" + to_string(first) + ", " + to_string(last) + "), which is no range within [0, " + to_string(n) + ")");
}

}  // namespace batcheig::core
