#include "products.hpp"

#include <mutex>

#include "cuda/libraries.hpp"

namespace bench::cuda {
namespace {

/// Made on first use, which is slow. It is never destroyed, as CUDA may shut down first.
struct SharedBlas {
  std::mutex turn;
  Owned<cublasHandle_t> handle = make_owned(cublasCreate, cublasDestroy, "cublasCreate");

  static SharedBlas& instance() {
    static auto& blas = *new SharedBlas;
    return blas;
  }
};

}  // namespace

template <class T>
Products<T> multiply(const Batch<T>& batch, const Slot& slot, const T* z) {
  Products<T> products(slot);
  // First touching fresh pages is slow, and need not wait for the turn.
  for (Array<T>* product : {&products.az, &products.bz, &products.zbz}) product->poison();

  SharedBlas& blas = SharedBlas::instance();
  const std::scoped_lock lock(blas.turn);
  Array<T> storage(slot.matrix_size() + 2 * slot.vectors_size(), Memory::device);
  T* const matrix = storage.data();
  T* const vectors = matrix + slot.matrix_size();
  T* const image = vectors + slot.vectors_size();

  const auto multiply_into = [&](Array<T>& product, cublasOperation_t operation, int rows, T* left, T* right,
                                 T* result) {
    const auto gemm = for_scalar<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm);
    const Native<T> one = native_constant<T>(1);
    const Native<T> zero = native_constant<T>(0);
    check(gemm(blas.handle.get(), operation, CUBLAS_OP_N, rows, slot.m, slot.n, &one, native(left), slot.n,
               native(right), slot.n, &zero, native(result), rows),
          "gemm");
    copy_bytes(product.data(), result, product.bytes());
  };
  copy_bytes(vectors, z, slot.vectors_size() * sizeof(T));
  copy_bytes(matrix, batch.a.data() + slot.matrix, slot.matrix_size() * sizeof(T));
  multiply_into(products.az, CUBLAS_OP_N, slot.n, matrix, vectors, image);
  copy_bytes(matrix, batch.b.data() + slot.matrix, slot.matrix_size() * sizeof(T));
  multiply_into(products.bz, CUBLAS_OP_N, slot.n, matrix, vectors, image);
  multiply_into(products.zbz, adjoint<T>, slot.m, vectors, image, matrix);
  return products;
}

#define INSTANTIATE(T) template Products<T> multiply(const Batch<T>&, const Slot&, const T*);
BENCH_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace bench::cuda
