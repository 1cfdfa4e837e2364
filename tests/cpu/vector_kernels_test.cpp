#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "cpu/arena.hpp"
#include "cpu/hetrd.hpp"
#include "cpu/hetrd_2stage.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/parallel.hpp"
#include "cpu/tridiagonal/solver.hpp"
#include "cpu/trsm.hpp"
#include "cpu/unmtr.hpp"

namespace batcheig::cpu {
namespace {

template <class T>
std::vector<T> random_hermitian(int n) {
  std::mt19937 engine(n);
  std::uniform_real_distribution<Real<T>> uniform(-1, 1);
  std::vector<T> entries(Index{n} * n);
  const Matrix<T> c{entries.data(), n};
  for_each_lower(n, [&](int i, int j) {
    c(i, j) = uniform(engine);
    if constexpr (core::is_complex<T>) c(i, j).imag(i == j ? 0 : uniform(engine));
    c(j, i) = conjugate(c(i, j));
  });
  return entries;
}

/// Aligned as a workspace, and full of NaN.
template <class T>
std::span<T> work_in(Arena& arena, std::size_t size) {
  BumpAllocator sizer;
  sizer.take<T>(size);
  EXPECT_EQ(arena.reserve(sizer.used(), 1), 1);
  const std::span work(BumpAllocator(arena.slot(0)).take<T>(size), size);
  std::ranges::fill(work, std::numeric_limits<Real<T>>::quiet_NaN());
  return work;
}

/// Expects C Q = Q T, with Q formed by unmtr.
template <class T>
void expect_tridiagonalised(int n, int vector_bytes, int cores) {
  Arena arena;
  const std::span work = work_in<T>(arena, std::max(hetrd_work_size(n), unmtr_work_size(n)));

  std::vector<T> c = random_hermitian<T>(n);
  // The first reflector has nothing to do, and the squares of the second underflow.
  for (int j = 0; j < 2 && n > 8; ++j) {
    const Real<T> scale = j * std::sqrt(std::numeric_limits<Real<T>>::min()) / 64;
    for (int i = j + 1; i < n; ++i) c[j + i * n] = conjugate(c[i + j * n] *= scale);
  }
  std::vector<T> reflectors = c;
  std::vector<T> tau(n);
  std::vector<Real<T>> diagonal(n);
  std::vector<Real<T>> subdiagonal(n);
  hetrd<T>({reflectors.data(), n}, diagonal.data(), subdiagonal.data(), tau.data(), work.data(), cores, vector_bytes);

  std::vector<T> q_entries(c.size());
  const Matrix<T> q{q_entries.data(), n};
  for (int i = 0; i < n; ++i) q(i, i) = 1;
  unmtr<T>({reflectors.data(), n}, tau.data(), q.whole(), work, vector_bytes);
  std::vector<T> product(c.size());
  blas::gemm(1, CblasNoTrans, Block<T>{c.data(), n, n}, q.whole(), 0, Block<T>{product.data(), n, n});

  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      T difference = q(i, j) * diagonal[j] - product[i + j * n];
      if (j > 0) difference += q(i, j - 1) * subdiagonal[j - 1];
      if (j + 1 < n) difference += q(i, j + 1) * subdiagonal[j];
      ASSERT_LE(std::abs(difference), 10 * n * std::numeric_limits<Real<T>>::epsilon())
          << "order " << n << ", vectors of " << vector_bytes << " bytes";
    }
  }
}

/// Expects the eigenvalues that follow from hetrd.
template <class T>
void expect_same_spectrum_in_two_stages(int n, int vector_bytes) {
  using Solver = TridiagonalSolver<Real<T>>;
  const auto spectrum = [&](std::size_t work_size, auto reduce) {
    Arena arena;
    Arena solver_arena;
    EXPECT_EQ(solver_arena.reserve(bytes_of<Solver>(n, {false}), 1), 1);
    BumpAllocator allocator(solver_arena.slot(0));
    const Solver solver(allocator, n, {false});
    std::vector<T> entries = random_hermitian<T>(n);
    const Matrix<T> c{entries.data(), n};
    for_each_lower(n - 1, [&](int i, int j) { c(j, i + 1) = std::numeric_limits<Real<T>>::quiet_NaN(); });
    T* const work = work_in<T>(arena, work_size).data();
    run_alone([&] { reduce(c, solver.diagonal, solver.subdiagonal, work); });
    EXPECT_TRUE(solver.find_values(n, false));
    return std::vector(solver.diagonal, solver.diagonal + n);
  };
  std::vector<T> tau(n);
  const std::vector expected = spectrum(
      hetrd_work_size(n), [&](Matrix<T> c, Real<T>* d, Real<T>* e, T* work) { hetrd(c, d, e, tau.data(), work, 1); });
  const std::vector found = spectrum(hetrd_2stage_work_size(n), [&](Matrix<T> c, Real<T>* d, Real<T>* e, T* work) {
    hetrd_2stage(c, d, e, work, vector_bytes);
  });
  for (int j = 0; j < n; ++j) {
    ASSERT_NEAR(found[j], expected[j], 10 * n * std::numeric_limits<Real<T>>::epsilon())
        << "order " << n << ", vectors of " << vector_bytes << " bytes";
  }
}

/// Expects each quotient to undo the BLAS's product, on a part of a matrix, and to leave the rest alone.
template <class T>
void expect_products_undone(int n, int vector_bytes, std::size_t work_size) {
  Arena arena;
  const std::span work = work_in<T>(arena, work_size);
  std::vector<T> l_entries = random_hermitian<T>(n);
  const Block<T> l{l_entries.data(), n, n};
  for_each_lower(n, [&](int i, int j) { l(j, i) = i == j ? T(n + i) : T(std::numeric_limits<Real<T>>::quiet_NaN()); });
  const int others = n / 2 + 1;
  const std::vector<T> before = random_hermitian<T>(n + 2);

  for (const Quotient quotient : {Quotient::left, Quotient::left_adjoint, Quotient::right_adjoint}) {
    const bool right = quotient == Quotient::right_adjoint;
    std::vector<T> after = before;
    const Block<T> x = Matrix<T>{after.data(), n + 2}.whole().part(1, 1, right ? others : n, right ? n : others);
    blas::trmm(right ? CblasRight : CblasLeft, quotient == Quotient::left ? CblasNoTrans : CblasConjTrans, l, x);
    trsm(quotient, l, x, work, vector_bytes);
    for (std::size_t k = 0; k < before.size(); ++k) {
      ASSERT_LE(std::abs(after[k] - before[k]), 10 * n * std::numeric_limits<Real<T>>::epsilon())
          << "order " << n << ", vectors of " << vector_bytes << " bytes";
    }
  }
}

/// A solver only ever runs the widest vectors.
template <class Check>
void for_each_type_order_and_width(Check check) {
  for (int bytes = 16; bytes <= widest_vector_bytes(); bytes *= 2) {
    for (const int n : {1, 2, 3, 4, 5, 8, 9, 15, 16, 17, 33, 34, 67}) {
      check(float{}, n, bytes);
      check(double{}, n, bytes);
      check(std::complex<float>{}, n, bytes);
      check(std::complex<double>{}, n, bytes);
    }
  }
}

TEST(VectorKernels, HetrdAndUnmtrWorkWithEveryWidthThatTheProcessorHas) {
  for_each_type_order_and_width([]<class T>(T, int n, int bytes) { expect_tridiagonalised<T>(n, bytes, 1); });
}

// The parts run one after another here, so any machine can play many cores.
TEST(VectorKernels, HetrdWorksInPanelsOnAnyNumberOfCores) {
  for (int bytes = 16; bytes <= widest_vector_bytes(); bytes *= 2) {
    expect_tridiagonalised<float>(497, bytes, 3);
    expect_tridiagonalised<double>(384, bytes, 16);
    expect_tridiagonalised<std::complex<float>>(369, bytes, 2);
    expect_tridiagonalised<std::complex<double>>(291, bytes, 7);
  }
  expect_tridiagonalised<std::complex<double>>(690, widest_vector_bytes(), 1);
}

TEST(VectorKernels, TwoStagesWorkWithEveryWidthThatTheProcessorHas) {
  for_each_type_order_and_width([]<class T>(T, int n, int bytes) { expect_same_spectrum_in_two_stages<T>(n, bytes); });
  // These are large enough to be shared between cores.
  expect_same_spectrum_in_two_stages<double>(353, widest_vector_bytes());
  expect_same_spectrum_in_two_stages<std::complex<float>>(224, widest_vector_bytes());
}

TEST(ParallelBlas, SquaresCoverATriangleOnceOnAnyNumberOfCores) {
  for (const int n : {1, 8, 9, 50, 131}) {
    for (const int parts : {1, 2, 5, 16, 256}) {
      std::vector<int> visits(Index{n} * n);
      parallel::for_each_square(n, parts, [&](parallel::Range rows, parallel::Range columns) {
        EXPECT_TRUE(rows.size > 0 && columns.size > 0 && rows.begin >= columns.begin);
        for (int j = columns.begin; j < columns.begin + columns.size; ++j) {
          for (int i = rows.begin; i < rows.begin + rows.size; ++i) ++visits[i + j * n];
        }
      });
      for_each_lower(n, [&](int i, int j) { ASSERT_EQ(visits[i + j * n], 1) << "order " << n << ", " << parts; });
    }
  }
}

TEST(VectorKernels, TrsmWorksWithEveryWidthThatTheProcessorHas) {
  for_each_type_order_and_width(
      []<class T>(T, int n, int bytes) { expect_products_undone<T>(n, bytes, trsm_work_size(n)); });
}

TEST(VectorKernels, TrsmTakesTheColumnsInTurnsIfTheWorkIsSmall) {
  constexpr int n = 301;
  for (int bytes = 16; bytes <= widest_vector_bytes(); bytes *= 2) {
    expect_products_undone<float>(n, bytes, std::size_t{32} * n);
    expect_products_undone<std::complex<double>>(n, bytes, std::size_t{64} * n);
  }
}

}  // namespace
}  // namespace batcheig::cpu
