// What the tests' host programs have in common.
#pragma once

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/types.h>

#include <cmath>
#include <complex>
#include <functional>
#include <limits>
#include <map>
#include <numbers>
#include <set>
#include <string>
#include <vector>

#include "batcheig/solver.hpp"

namespace batcheig::guest {

using Environment = std::map<std::string, std::string>;

/// Runs `program` in a process that starts afresh with these variables, and expects it to return within a minute
/// with a stderr that matches the pattern: by default, an empty one.
void run_as_program(const Environment& environment, const std::function<void()>& program,
                    const char* stderr_pattern = "^$");

/// For use within such a program, where GoogleTest's assertions are silent.
void require(bool condition, const char* what);

std::set<pid_t> threads_of_process();
cpu_set_t cores_of(pid_t thread);

/// Calls dsygv of the drop-in for one string, and requires the right values.
void solve_through_drop_in(int n);

/// Linear finite elements on strings, whose eigenvalues are known. A and B are scaled differently for each problem.
template <class T = double>
class Strings {
 public:
  Strings(int count, int n) : n_(n), a_(count * n * n), b_(a_.size()), vectors_(a_.size()), values_(count * n) {
    for (int k = 0; k < count; ++k) {
      T* a = &a_[k * n * n];
      T* b = &b_[k * n * n];
      for (int i = 0; i < n; ++i) {
        a[i * n + i] = 2 * scale(k);
        b[i * n + i] = 4 * scale(k);
        if (i + 1 == n) break;
        a[i * n + i + 1] = -scale(k);
        b[i * n + i + 1] = scale(k);
      }
      problems.push_back(
          {.a = {a, n, n}, .b = {b, n, n}, .values = &values_[k * n], .vectors = {&vectors_[k * n * n], n, n}});
    }
  }

  [[nodiscard]] bool values_are_right() const {
    for (std::size_t k = 0; k < values_.size(); ++k) {
      const double cosine = std::cos(std::numbers::pi * static_cast<double>(k % n_ + 1) / (n_ + 1));
      const double error = std::abs(values_[k] - (2 - 2 * cosine) / (4 + 2 * cosine));
      if (!(error <= 60 * n_ * std::numeric_limits<Real<T>>::epsilon())) return false;
    }
    return true;
  }

  void solve(Solver& solver = default_solver()) {
    require(solver.solve_batch(problems).ok(), "every status is ok");
    require(values_are_right(), "the values are right");
  }

  std::vector<Problem<T>> problems;

 private:
  static Real<T> scale(int k) { return static_cast<Real<T>>(1 + k % 97); }

  int n_;
  std::vector<T> a_;
  std::vector<T> b_;
  std::vector<T> vectors_;
  std::vector<Real<T>> values_;
};

}  // namespace batcheig::guest
