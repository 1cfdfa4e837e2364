// One rank's problems in a test: stored, solved with the other ranks, and judged.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <cstddef>
#include <vector>

#include "batcheig/mpi.hpp"
#include "tests/support/batch.hpp"
#include "tests/support/generator.hpp"

namespace batcheig::test {

inline int my_rank(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int rank_count(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

inline int last_rank() { return rank_count() - 1; }

inline std::size_t sum_over_ranks(std::size_t mine, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_UINT64_T, MPI_SUM, comm);
  return mine;
}

/// Small problems would never be worth moving.
inline constexpr mpi::Options whatever_it_costs{.balance = mpi::Balance::always};

/// Problems of order n for half their pairs, on `owner`, and none elsewhere.
inline std::vector<Case> alike_on(int owner, std::size_t count, Index n, bool is_complex = true) {
  Generator generate(is_complex);
  std::vector<Case> cases;
  while (my_rank() == owner && cases.size() < count) {
    cases.push_back({.a = generate.dense(n), .b = generate.definite(n), .select = lowest((n + 1) / 2)});
  }
  return cases;
}

/// Every way to store a problem and to select its pairs, in turn. With `devices`, some arrays of each are on the GPU.
inline std::vector<Case> varied_on(int owner, std::size_t count, bool is_complex, bool devices = false) {
  Generator generate(is_complex);
  std::vector<Case> cases;
  for (std::size_t k = 0; my_rank() == owner && k < count; ++k) {
    const auto storage = [&](std::size_t period, std::size_t on_host) {
      const Layout layout = k / period % 2 == 0 ? Layout::column_major : Layout::row_major;
      return Storage{layout, static_cast<Index>(k % 3), devices && k % 5 != on_host};
    };
    const Index n = k == 3 ? 1 : generate.integer(9, 40);
    Case problem{.a = generate.dense(n),
                 .select = k % 2 == 0 ? all() : index_range(n / 4, n - n / 3),
                 .triangle = k / 2 % 2 == 0 ? Triangle::lower : Triangle::upper,
                 .a_storage = storage(1, 1),
                 .b_storage = storage(3, 2),
                 .output_storage = storage(4, 3)};
    if (k % 7 != 6) problem.b = generate.definite(n);
    cases.push_back(problem);
  }
  return cases;
}

template <class T = Complex>
class RankBatch {
 public:
  explicit RankBatch(const std::vector<Case>& cases, const Request& request = {}) : request_(request) {
    stored_.reserve(cases.size());
    for (const Case& description : cases) {
      problems.push_back(
          stored_.emplace_back(Scalar::of<T>(core::name_of(core::scalar_type_of<T>)), description, request)
              .template problem<T>());
      if (description.b_from) problems.back().b = problems[*description.b_from].b;
    }
  }

  /// Also checks every status and result.
  mpi::Report solve(Solver& solver, const mpi::Options& options = whatever_it_costs, MPI_Comm comm = MPI_COMM_WORLD) {
    mpi::Report report = mpi::solve_batch(solver, comm, problems, request_, options);
    judge(report);
    return report;
  }

  void judge(const mpi::Report& report) {
    std::size_t failures = 0;
    for (std::size_t k = 0; k < stored_.size(); ++k) {
      SCOPED_TRACE(testing::Message() << "problem " << k << " of rank " << my_rank() << ", solved by "
                                      << report.solved_by(k));
      stored_[k].download();
      stored_[k].expect_correct(report[k]);
      failures += report[k].status == Status::ok ? 0 : 1;
    }
    EXPECT_EQ(report.size(), stored_.size());
    EXPECT_EQ(report.failures(), failures);
  }

  std::vector<Problem<T>> problems;

 private:
  Request request_;
  std::vector<StoredCase> stored_;
};

/// How many problems this rank's devices have solved.
inline std::size_t solved_here(const mpi::Report& report) {
  std::size_t problems = 0;
  for (std::size_t device = 0; device < report.device_count(); ++device) problems += report.load(device).problems;
  return problems;
}

/// Every rank has solved something, and senders and receivers agree on how much has moved.
inline void expect_shared_out(const mpi::Report& report, MPI_Comm comm = MPI_COMM_WORLD) {
  EXPECT_GT(solved_here(report), 0U);
  EXPECT_EQ(solved_here(report), report.size() - report.sent() + report.received());
  EXPECT_EQ(sum_over_ranks(report.sent(), comm), sum_over_ranks(report.received(), comm));
}

}  // namespace batcheig::test
