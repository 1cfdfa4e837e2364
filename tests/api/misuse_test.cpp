// A wrongly described problem is refused before any work, by its number and its field.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/api/small_problem.hpp"

namespace batcheig::test {
namespace {

using P = Problem<double>;

void expect_refusal(const std::string& message, const std::function<void(P&)>& spoil) {
  SmallProblem sound;
  SmallProblem spoilt;
  std::vector problems{sound.problem(), spoilt.problem()};
  spoil(problems[1]);
  try {
    Solver({Backend::cpu}).solve_batch(problems);
    ADD_FAILURE() << "not refused: " << message;
  } catch (const InvalidProblem& error) {
    EXPECT_EQ(error.what(), "problem 1: " + message);
    EXPECT_EQ(error.problem(), 1U);
    EXPECT_EQ(error.field(), message.substr(0, message.find(' ')));
  }
  EXPECT_EQ(sound.values[0], 0) << "work began before the refusal";
}

TEST(Misuse, OfAPointer) {
  expect_refusal("a.data is null", [](P& p) { p.a.data = nullptr; });
  expect_refusal("b.data is null", [](P& p) { p.b.data = nullptr; });
  expect_refusal("values is null", [](P& p) { p.values = nullptr; });
  expect_refusal("vectors.data is null", [](P& p) { p.vectors = {}; });
  expect_refusal("values is not aligned for its type",
                 [](P& p) { p.values = reinterpret_cast<double*>(reinterpret_cast<char*>(p.values) + 4); });
}

TEST(Misuse, OfAnOrder) {
  expect_refusal("a.n is -1, but must be at least 0", [](P& p) { p.a.n = -1; });
  expect_refusal("a.n is 4294967298, but must be at most 46000", [](P& p) { p.a.n += Index{1} << 32; });
  expect_refusal("b.n is 1, but must be equal to a.n, 2", [](P& p) { p.b.n = 1; });
  expect_refusal("vectors.n is 3, but must be equal to a.n, 2", [](P& p) { p.vectors.n = 3; });
}

TEST(Misuse, OfALeadingDimension) {
  expect_refusal("a.ld is 1, but must be at least 2", [](P& p) { p.a.ld = 1; });
  expect_refusal("b.ld is 0, but must be at least 2", [](P& p) { p.b.ld = 0; });
  expect_refusal("vectors.ld is 1, but must be at least 2", [](P& p) { p.vectors.ld = 1; });
  expect_refusal("vectors.ld is 0, but must be at least 1", [](P& p) {
    p.select = lowest(1);
    p.vectors = {p.vectors.data, 2, 0, Layout::row_major};
  });
}

TEST(Misuse, OfARange) {
  expect_refusal("select is [0, 3), which is no range within [0, 2)", [](P& p) { p.select = lowest(3); });
  expect_refusal("select is [-1, 1), which is no range within [0, 2)", [](P& p) { p.select = index_range(-1, 1); });
  expect_refusal("select is [2, 1), which is no range within [0, 2)", [](P& p) { p.select = index_range(2, 1); });
}

TEST(Misuse, OfAnEnumerator) {
  expect_refusal("triangle has the unknown value 2", [](P& p) { p.triangle = Triangle{2}; });
  expect_refusal("b.layout has the unknown value -1", [](P& p) { p.b.layout = Layout{-1}; });
}

// To the host, GPU memory is a range of addresses that is reserved but cannot be read.
TEST(Misuse, OfDeviceMemoryOnTheCpuBackend) {
  constexpr std::size_t block = 2 << 20;
  void* reserved = mmap(nullptr, 2 * block, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(reserved, MAP_FAILED);
  double* unreadable = static_cast<double*>(reserved) + block / sizeof(double);
  const std::string complaint = " is not in host memory, which the cpu backend needs";
  expect_refusal("b.data" + complaint, [&](P& p) { p.b.data = unreadable; });
  expect_refusal("vectors.data" + complaint, [&](P& p) { p.vectors.data = unreadable; });
  munmap(reserved, 2 * block);
}

TEST(Misuse, OfTheBatchPointer) {
  const P* none = nullptr;
  EXPECT_THROW(solve_batch(none, 1), std::invalid_argument);
  EXPECT_TRUE(solve_batch(none, 0).ok());
}

TEST(Misuse, IsNotToLeaveOutArraysThatAreEmpty) {
  const SmallProblem small;
  const std::vector problems{P{}, P{.a = {small.a.data(), 2, 2}, .select = lowest(0)}};
  EXPECT_TRUE(solve_batch(problems).ok());
}

}  // namespace
}  // namespace batcheig::test
