// A wrongly described problem is refused before any work, by its number and its field.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/api/small_problem.hpp"

namespace batcheig::test {
namespace {

using P = Problem<double>;

void expect_refusal(const std::string& message, const std::function<void(P&)>& spoil, const Request& request = {}) {
  SmallProblem sound;
  SmallProblem spoilt;
  std::vector problems{sound.problem(), spoilt.problem()};
  spoil(problems[1]);
  try {
    Solver({Backend::cpu}).solve_batch(problems, request);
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

TEST(Misuse, OfAnInterval) {
  expect_refusal("select is (1e-09, 1e-09], which is no interval", [](P& p) { p.select = value_interval(1e-9, 1e-9); });
  expect_refusal("select is (0, nan], which is no interval", [](P& p) { p.select = value_interval(0, NAN); });
  expect_refusal("select has a capacity of 0, but needs at least 1", [](P& p) { p.select = value_interval(0, 1, 0); });
}

TEST(Misuse, OfARequest) {
  SmallProblem small;
  for (const Request& request :
       {Request{.type = ProblemType{0}}, Request{.type = ProblemType{4}}, Request{.cutoff = -1}, Request{.cutoff = 1},
        Request{.cutoff = NAN}, Request{.type = ProblemType::abx_x, .cutoff = 1e-8},
        Request{.eigenvalues_only = true, .verify = true}}) {
    EXPECT_THROW(solve_batch(std::array{small.problem()}, request), std::invalid_argument);
  }
}

template <class T>
Factor factor_of_identity(Index n) {
  const std::array<T, 4> identity{1, 0, 0, 1};
  return Solver({Backend::cpu}).factorise(std::array{Problem<T>{.b = {identity.data(), n, 2}}}).factors[0];
}

TEST(Misuse, OfAFactor) {
  const auto with = [](const Factor& factor) {
    return [factor](P& p) {
      p.factor = &factor;
      p.b = {};
    };
  };
  const Factor sound = factor_of_identity<double>(2);
  expect_refusal("factor is empty: its B was left out, or could not be factored", with({}));
  expect_refusal("factor has order 1, but a.n is 2", with(factor_of_identity<double>(1)));
  expect_refusal("factor is float32, but the problem is float64", with(factor_of_identity<float>(2)));
  expect_refusal("factor cannot be used with a cutoff, which needs B itself", with(sound), {.cutoff = 1e-8});
  expect_refusal("b.data is null, but verify needs B beside its factor", with(sound), {.verify = true});
  EXPECT_THROW(factor_of_identity<double>(3), InvalidProblem);
}

TEST(Misuse, OfTheRoomForACopyOfAFactor) {
  const Factor factor = factor_of_identity<double>(2);
  std::array<double, 4> room{};
  std::array<float, 4> singles{};
  EXPECT_THROW(Factor().copy_to<double>({room.data(), 2, 2}), std::invalid_argument);
  EXPECT_THROW(factor.copy_to<double>({nullptr, 2, 2}), std::invalid_argument);
  EXPECT_THROW(factor.copy_to<double>({room.data(), 1, 2}), std::invalid_argument);
  EXPECT_THROW(factor.copy_to<double>({room.data(), 2, 1}), std::invalid_argument);
  EXPECT_THROW(factor.copy_to<float>({singles.data(), 2, 2}), std::invalid_argument);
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
  const P one;
  EXPECT_THROW(solve_batch(&one, max_batch_size + 1), std::invalid_argument);
}

TEST(Misuse, IsNotToLeaveOutArraysThatAreEmpty) {
  const SmallProblem small;
  const std::vector problems{P{}, P{.a = {small.a.data(), 2, 2}, .select = lowest(0)}};
  EXPECT_TRUE(solve_batch(problems).ok());
}

}  // namespace
}  // namespace batcheig::test
