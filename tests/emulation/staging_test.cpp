#include "cuda/memory/staging.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace batcheig::cuda {
namespace {

/// A padded square, whose entries count up from one.
struct Square {
  explicit Square(std::size_t order) : n(order), ld(order + 3), entries(ld * n) {
    std::iota(entries.begin(), entries.end(), 1);
  }

  template <class Byte>
  Lines<Byte> lines(Part part) {
    auto* data = reinterpret_cast<Byte*>(entries.data());
    return {.data = data, .count = n, .length = n, .ld = ld, .entry_bytes = sizeof(double), .part = part};
  }

  std::size_t n;
  std::size_t ld;
  std::vector<double> entries;
};

class StagedArrays : public testing::Test {
 protected:
  // Many slices, whose borders fall inside lines and inside small arrays.
  std::vector<Square> squares_{Square(1001), Square(7), Square(777), Square(1), Square(130)};
  runtime::DeviceGuard guard_{0};
  runtime::DeviceMemory device_ = runtime::allocate_device(13 << 20);
  runtime::Stream stream_;
  Staging staging_{stream_, 0};
};

TEST_F(StagedArrays, ReachTheDeviceAsPackedTriangles) {
  for (const Part part : {Part::from_diagonal, Part::up_to_diagonal}) {
    const auto named = [part](std::size_t i, std::size_t j) { return part == Part::from_diagonal ? i >= j : i <= j; };
    std::vector<const double*> copies;
    staging_.reset({.inputs = device_.get()});
    for (Square& square : squares_) {
      for (std::size_t k = 0; k < square.entries.size(); ++k) {
        const bool wanted = k % square.ld < square.n && named(k % square.ld, k / square.ld);
        square.entries[k] = wanted ? static_cast<double>(k) : -1;
      }
      copies.push_back(reinterpret_cast<const double*>(staging_.add(square.lines<const std::byte>(part)).data));
    }
    staging_.upload();
    stream_.synchronize();

    for (std::size_t s = 0; s < squares_.size(); ++s) {
      const Square& square = squares_[s];
      const double* next = copies[s];
      for (const double entry : square.entries) {
        if (entry == -1) continue;
        ASSERT_EQ(*next++, entry) << s;
      }
      if (s + 1 < squares_.size()) {
        EXPECT_EQ(next, copies[s + 1]);
      }
    }
  }
}

TEST_F(StagedArrays, ComeBackWithoutTouchingTheirPadding) {
  staging_.reset({.outputs = device_.get()});
  for (Square& square : squares_) {
    auto* copy = reinterpret_cast<double*>(staging_.add(square.lines<std::byte>(Part::all)).data);
    std::iota(copy, copy + square.n * square.n, 0.5);
  }
  staging_.download();

  for (const Square& square : squares_) {
    for (std::size_t k = 0; k < square.entries.size(); ++k) {
      const std::size_t i = k % square.ld;
      const std::size_t j = k / square.ld;
      ASSERT_EQ(square.entries[k],
                i < square.n ? static_cast<double>(i + j * square.n) + 0.5 : static_cast<double>(k + 1));
    }
  }
}

TEST(Lines, AreNotJoinedAcrossAStrideThatIsTooLongForAPitch) {
  Lines<std::byte> lines{.count = 200, .length = 200, .ld = 200, .entry_bytes = 8, .arrays = 2, .stride = 1U << 30U};
  EXPECT_EQ(joined(lines).arrays, 1U);
  lines.stride *= 2;
  EXPECT_EQ(joined(lines).arrays, 2U);
}

}  // namespace
}  // namespace batcheig::cuda
