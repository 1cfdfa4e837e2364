#include "accuracy.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "products.hpp"
#include "threads.hpp"

namespace bench {
namespace {

/// From here on, copying a problem to the GPU is quicker than multiplying on the host's cores.
constexpr int least_n_for_gpu = 768;

template <class T>
constexpr double eps = std::numeric_limits<Real<T>>::epsilon();

/// Unlike std::max, never drops a NaN.
double worse(double x, double y) { return std::isnan(x) || x > y ? x : y; }

/// Of the matrix with these entry(i, j).
template <class Entry>
double one_norm(std::size_t rows, std::size_t columns, const Entry& entry) {
  double norm = 0;
  for (std::size_t j = 0; j < columns; ++j) {
    double sum = 0;
    for (std::size_t i = 0; i < rows; ++i) sum += std::sqrt(std::norm(entry(i, j)));  // std::abs is far slower.
    norm = worse(norm, sum);
  }
  return norm;
}

template <class T>
double stored_one_norm(std::size_t rows, std::size_t columns, const T* matrix) {
  return one_norm(rows, columns, [&](std::size_t i, std::size_t j) { return matrix[i + j * rows]; });
}

template <class T>
Products<T> multiply_on_host(const Batch<T>& batch, const Slot& slot, const T* z) {
  const auto multiply_into = [&](Array<T>& product, CBLAS_TRANSPOSE operation, int rows, const T* left,
                                 const T* right) {
    const auto call = [&](auto one, auto zero) {
      const auto gemm = for_scalar<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
      gemm(CblasColMajor, operation, CblasNoTrans, rows, slot.m, slot.n, one, left, slot.n, right, slot.n, zero,
           product.data(), rows);
    };
    const T one = 1;
    const T zero = 0;
    if constexpr (is_complex<T>) {
      call(&one, &zero);
    } else {
      call(one, zero);
    }
  };
  Products<T> products(slot);
  multiply_into(products.az, CblasNoTrans, slot.n, batch.a.data() + slot.matrix, z);
  multiply_into(products.bz, CblasNoTrans, slot.n, batch.b.data() + slot.matrix, z);
  multiply_into(products.zbz, CblasConjTrans, slot.m, z, products.bz.data());
  return products;
}

template <class T>
Products<T> multiply(const Batch<T>& batch, const Slot& slot, const T* z, bool use_gpu) {
  if constexpr (cuda::is_built) {
    if (use_gpu && slot.n >= least_n_for_gpu) return cuda::multiply(batch, slot, z);
  }
  return multiply_on_host(batch, slot, z);
}

template <class T>
double residual(const Batch<T>& batch, const Slot& slot, const Real<T>* w, const T* z, const Products<T>& products) {
  const std::size_t n = slot.n;
  const double error = one_norm(n, slot.m, [&](std::size_t i, std::size_t j) {
    return products.az.data()[i + j * n] - w[j] * products.bz.data()[i + j * n];
  });
  const double a_norm = stored_one_norm(n, n, batch.a.data() + slot.matrix);
  const double b_norm = stored_one_norm(n, n, batch.b.data() + slot.matrix);
  const double w_max = stored_one_norm(1, slot.m, w);
  return error / ((a_norm + w_max * b_norm) * stored_one_norm(n, slot.m, z) * slot.n * eps<T>);
}

template <class T>
double orthogonality(const Batch<T>& batch, const Slot& slot, const Products<T>& products) {
  const std::size_t m = slot.m;
  const double error = one_norm(m, m, [&](std::size_t i, std::size_t j) {
    return products.zbz.data()[i + j * m] - static_cast<Real<T>>(i == j);
  });
  return error / (slot.n * eps<T> * batch.condition());
}

}  // namespace

void Gate::record(double error, int index) {
  if (std::isnan(worst) || error <= worst) return;
  worst = error;
  problem = index;
}

std::string Gate::describe() const {
  return "problem " + std::to_string(problem) + " has " + name + " " + std::to_string(worst) + ", against a gate of " +
         std::to_string(static_cast<int>(limit));
}

template <class T>
Accuracy measure_accuracy(const Batch<T>& batch, const Solution<T>& solution, bool use_gpu) {
  const int cores = core_count();
  const SerialBlas serial;
  Accuracy accuracy;
  std::mutex recording;
  parallel_for(static_cast<int>(batch.slots.size()), cores, [&](int k, int /*thread*/) {
    const Slot& slot = batch.slots[k];
    const T* z = solution.vectors.data() + slot.vectors;
    const Products<T> products = multiply(batch, slot, z, use_gpu);
    const double residual_error = residual(batch, slot, solution.values.data() + slot.values, z, products);
    const double orthogonality_error = orthogonality(batch, slot, products);

    const std::scoped_lock lock(recording);
    accuracy.residual.record(residual_error, k);
    accuracy.orthogonality.record(orthogonality_error, k);
  });
  return accuracy;
}

template <class T>
Gate compare_eigenvalues(const Batch<T>& batch, const Solution<T>& solution, const Variant& peer) {
  const int n_max = largest_first(batch.slots).front().n;
  const double w_max = stored_one_norm(1, solution.values.size(), solution.values.data());
  const double unit = n_max * eps<T> * w_max * batch.condition();

  Gate gate{"eigenvalue difference", 10};
  for (const Slot& slot : batch.slots) {
    const Real<T>* ours = solution.values.data() + slot.values;
    for (const double theirs : peer.values[slot.index]) gate.record(std::abs(*ours++ - theirs) / unit, slot.index);
  }
  return gate;
}

#define INSTANTIATE(T)                                                           \
  template Accuracy measure_accuracy(const Batch<T>&, const Solution<T>&, bool); \
  template Gate compare_eigenvalues(const Batch<T>&, const Solution<T>&, const Variant&);
BENCH_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace bench
