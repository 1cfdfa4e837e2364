#include "cuda/stream_tables.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "accuracy.hpp"
#include "cuda/foreign_blocks.hpp"
#include "cuda/libraries.hpp"
#include "timing.hpp"

namespace bench::cuda {
namespace {

using batcheig::Status;
using T = std::complex<double>;

/// One random problem, copied `count` times on the device, and solved for half its pairs.
class Copies {
 public:
  Copies(int n, int count)
      : one_(make_batch<T>({{n, n / 2}})),
        slot_(one_.slots.front()),
        count_(count),
        a_(repeated(one_.a)),
        b_(repeated(one_.b)),
        values_(count_ * slot_.m, Memory::device),
        vectors_(count_ * slot_.vectors_size(), Memory::device) {}

  [[nodiscard]] std::string name() const {
    const std::string n = std::to_string(slot_.n);
    return "z:" + n + "-" + n + ":" + std::to_string(count_) + ":2";
  }

  [[nodiscard]] batcheig::Stack<T> stack() {
    const batcheig::Index n = slot_.n;
    return {.count = static_cast<batcheig::Index>(count_),
            .n = n,
            .a = {a_.data(), n, n * n},
            .b = {b_.data(), n, n * n},
            .select = batcheig::lowest(slot_.m),
            .values = values_.data(),
            .values_stride = slot_.m,
            .vectors = {vectors_.data(), n, n * slot_.m}};
  }

  /// Of the last problem, as one of type 1.
  [[nodiscard]] bool passes_gates() const {
    Solution<T> last(one_.slots, Memory::host);
    copy_bytes(last.values.data(), values_.data() + values_.size() - last.values.size(), last.values.bytes());
    copy_bytes(last.vectors.data(), vectors_.data() + vectors_.size() - last.vectors.size(), last.vectors.bytes());
    const Accuracy accuracy = measure_accuracy(one_, last, true);
    return accuracy.residual.holds() && accuracy.orthogonality.holds();
  }

 private:
  [[nodiscard]] Array<T> repeated(const Array<T>& matrix) const {
    Array<T> all(count_ * matrix.size(), Memory::device);
    copy_bytes(all.data(), matrix.data(), matrix.bytes());
    for (std::size_t filled = matrix.size(); filled < all.size(); filled *= 2) {
      copy_bytes(all.data() + filled, all.data(), std::min(filled, all.size() - filled) * sizeof(T));
    }
    return all;
  }

  Batch<T> one_;
  Slot slot_;
  std::size_t count_;
  Array<T> a_;
  Array<T> b_;
  Array<double> values_;
  Array<T> vectors_;
};

/// Times enqueues into an idle stream, and sees whether it is busy when each returns.
class EnqueueTimer {
 public:
  EnqueueTimer(batcheig::Solver& solver, const batcheig::Stack<T>& stack, batcheig::ProblemType type, int calls)
      : solver_(&solver),
        stack_(stack),
        request_{.type = type, .stream = stream_.get()},
        calls_(calls),
        statuses_(stack.count + calls + 1, Memory::device) {}

  double own_us() { return median_us({}, 0); }

  double lent_us() {
    Array<std::byte> workspace(solver_->workspace_bytes(stack_, request_), Memory::device);
    return median_us({workspace.data(), workspace.bytes()}, 0);
  }

  /// The statuses move on at each call, so that no call repeats an earlier one.
  double new_arrays_us() { return median_us({}, 1); }

  [[nodiscard]] std::string busy_returns() const {
    return std::to_string(busy_returns_) + "/" + std::to_string(returns_);
  }

  [[nodiscard]] bool all_succeeded() const {
    std::vector<Status> statuses(stack_.count);
    copy_bytes(statuses.data(), statuses_.data(), statuses.size() * sizeof(Status));
    return std::ranges::count(statuses, Status::ok) == stack_.count;
  }

 private:
  double median_us(batcheig::Workspace workspace, int step) {
    statuses_.poison();
    Status* next = statuses_.data();
    bool has_just_returned = false;
    const auto enqueue = [&] {
      solver_->enqueue(stack_, std::exchange(next, next + step), request_, workspace);
      has_just_returned = true;
    };
    const auto finish = [&] {
      if (has_just_returned) {
        busy_returns_ += cudaStreamQuery(stream_.get()) == cudaErrorNotReady ? 1 : 0;
        ++returns_;
      }
      check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
    };
    solver_->enqueue(stack_, next, request_, workspace);
    const double ms = median_ms({.repeat = calls_}, finish, enqueue);
    finish();
    return 1e3 * ms;
  }

  Owned<cudaStream_t> stream_ = make_stream();
  batcheig::Solver* solver_;
  batcheig::Stack<T> stack_;
  batcheig::Request request_;
  int calls_;
  Array<Status> statuses_;
  int returns_ = 0;
  int busy_returns_ = 0;
};

void print_line(const Options& options, const std::string& shape, std::initializer_list<std::string> cells) {
  std::printf("%-*s", options.tsv ? 0 : 18, shape.c_str());
  for (const std::string& cell : cells) std::printf(options.tsv ? "\t%s" : " %13s", cell.c_str());
  std::printf("\n");
  std::fflush(stdout);
}

std::string with_two_decimals(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.2f", value);
  return text.data();
}

const char* yes_or_no(bool holds) { return holds ? "yes" : "no"; }

}  // namespace

bool print_enqueue_table(const Options& options) {
  using batcheig::ProblemType;
  constexpr auto rows = std::to_array<std::pair<int, int>>(
      {{8, 1}, {8, 100000}, {16, 4096}, {20, 70000}, {32, 1}, {32, 1024}, {64, 1}, {64, 1024}, {128, 1}, {128, 256}});
  batcheig::Solver solver(options.solver);
  bool passed = true;
  print_line(options, "shape", {"type", "own_us", "lent_us", "new_arrays_us", "busy", "correct"});
  for (const auto& [n, count] : rows) {
    Copies problems(n, count);
    for (const ProblemType type : {ProblemType::ax_bx, ProblemType::abx_x}) {
      EnqueueTimer timer(solver, problems.stack(), type, options.repeat.value_or(21));
      const std::array times{timer.own_us(), timer.lent_us(), timer.new_arrays_us()};
      const bool correct = timer.all_succeeded() && (type != ProblemType::ax_bx || problems.passes_gates());
      print_line(options, problems.name(),
                 {std::to_string(static_cast<int>(type)), with_two_decimals(times[0]), with_two_decimals(times[1]),
                  with_two_decimals(times[2]), timer.busy_returns(), yes_or_no(correct)});
      passed = passed && correct;
    }
  }
  return passed;
}

bool print_sharing_table(const Options& options) {
  batcheig::Solver solver(options.solver);
  bool passed = true;
  print_line(options, "shape", {"alone_ms", "beside_4_ms", "still_there", "correct"});
  for (const auto& [n, count] : {std::pair{2048, 1}, {1024, 4}, {512, 12}}) {
    Copies problems(n, count);
    bool correct = true;
    const auto time = [&] {
      return median_ms(
          {.repeat = options.repeat}, [] {}, [&] { correct &= solver.solve_batch(problems.stack()).ok(); });
    };
    const double alone_ms = time();
    const auto [beside_ms, still_there] = [&] {
      const ForeignBlocks blocks(4);
      return std::pair{time(), blocks.are_resident()};
    }();
    correct = correct && problems.passes_gates();
    print_line(options, problems.name(),
               {with_two_decimals(alone_ms), with_two_decimals(beside_ms), yes_or_no(still_there), yes_or_no(correct)});
    passed = passed && correct;
  }
  return passed;
}

}  // namespace bench::cuda
