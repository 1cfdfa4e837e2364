#include "batcheig/solver.hpp"

#include <complex>
#include <mutex>

#include "api/solver_implementation.hpp"
#include "api/versioned.hpp"
#include "core/scalar.hpp"

namespace batcheig {
namespace {

/// A caller's problems, each of `problem_size` bytes.
template <class T>
class Problems {
 public:
  using Scalar = T;

  Problems(const Problem<T>* problems, std::size_t count, std::size_t problem_size)
      : bytes_(reinterpret_cast<const std::byte*>(problems)), count_(count), problem_size_(problem_size) {
    core::check_batch(problems, count);
  }

  [[nodiscard]] std::size_t size() const { return count_; }

  Problem<T> operator[](std::size_t index) const {
    return api::read_versioned<Problem<T>>(bytes_ + index * problem_size_, problem_size_);
  }

 private:
  const std::byte* bytes_;
  std::size_t count_;
  std::size_t problem_size_;
};

}  // namespace

Solver::Solver(const Options* options, std::size_t options_size)
    : implementation_(std::make_unique<Implementation>(api::read_versioned<Options>(options, options_size))) {}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Backend Solver::backend() const noexcept { return implementation_->backend(); }

void Solver::release_workspace() { implementation_->release_workspace(); }

template <class T>
Report Solver::solve(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
                     std::size_t request_size) {
  return implementation_->solve(Problems(problems, count, problem_size),
                                api::read_versioned<Request>(request, request_size));
}

template <class T>
Job Solver::enqueue(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
                    std::size_t request_size) {
  return implementation_->submit(Problems(problems, count, problem_size),
                                 api::read_versioned<Request>(request, request_size));
}

template <class T>
Estimate Solver::predict(const Problem<T>* problems, std::size_t count, std::size_t problem_size,
                         const Request* request, std::size_t request_size) {
  return implementation_->estimate(Problems(problems, count, problem_size),
                                   api::read_versioned<Request>(request, request_size));
}

template <class T>
Factorisation Solver::keep_factors(const Problem<T>* problems, std::size_t count, std::size_t problem_size,
                                   const Request* request, std::size_t request_size) {
  return implementation_->factorise(Problems(problems, count, problem_size),
                                    api::read_versioned<Request>(request, request_size));
}

template <class T>
Report Solver::solve(const Stack<T>* stack, std::size_t stack_size, const Request* request, std::size_t request_size) {
  return implementation_->solve(api::read_versioned<Stack<T>>(stack, stack_size),
                                api::read_versioned<Request>(request, request_size));
}

template <class T>
Job Solver::start(const Stack<T>* stack, std::size_t stack_size, const Request* request, std::size_t request_size) {
  return implementation_->submit(api::read_versioned<Stack<T>>(stack, stack_size),
                                 api::read_versioned<Request>(request, request_size));
}

template <class T>
Estimate Solver::predict(const Stack<T>* stack, std::size_t stack_size, const Request* request,
                         std::size_t request_size) {
  return implementation_->estimate(api::read_versioned<Stack<T>>(stack, stack_size),
                                   api::read_versioned<Request>(request, request_size));
}

template <class T>
Factorisation Solver::keep_factors(const Stack<T>* stack, std::size_t stack_size, const Request* request,
                                   std::size_t request_size) {
  return implementation_->factorise(api::read_versioned<Stack<T>>(stack, stack_size),
                                    api::read_versioned<Request>(request, request_size));
}

#define BATCHEIG_INSTANTIATE(T)                                                                                \
  template Report Solver::solve(const Problem<T>*, std::size_t, std::size_t, const Request*, std::size_t);     \
  template Job Solver::enqueue(const Problem<T>*, std::size_t, std::size_t, const Request*, std::size_t);      \
  template Estimate Solver::predict(const Problem<T>*, std::size_t, std::size_t, const Request*, std::size_t); \
  template Factorisation Solver::keep_factors(const Problem<T>*, std::size_t, std::size_t, const Request*,     \
                                              std::size_t);                                                    \
  template Report Solver::solve(const Stack<T>*, std::size_t, const Request*, std::size_t);                    \
  template Job Solver::start(const Stack<T>*, std::size_t, const Request*, std::size_t);                       \
  template Estimate Solver::predict(const Stack<T>*, std::size_t, const Request*, std::size_t);                \
  template Factorisation Solver::keep_factors(const Stack<T>*, std::size_t, const Request*, std::size_t);
BATCHEIG_FOR_EACH_HOST_SCALAR(BATCHEIG_INSTANTIATE)

Solver& default_solver() {
  // Never destroyed: at exit another thread may still be using it, and the CUDA runtime may be gone already.
  static Solver* solver = nullptr;
  static std::once_flag once;  // Unlike the guard of a static, it survives a fork by another thread.
  std::call_once(once, [] { solver = new Solver; });
  return *solver;
}

const char* version() noexcept { return BATCHEIG_VERSION_STRING; }

}  // namespace batcheig
