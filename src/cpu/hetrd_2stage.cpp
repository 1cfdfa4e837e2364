#include "cpu/hetrd_2stage.hpp"

#include <algorithm>
#include <complex>

#include "core/scalar.hpp"
#include "cpu/hetrd/hb2st.hpp"
#include "cpu/hetrd/he2hb.hpp"

namespace batcheig::cpu {

std::size_t hetrd_2stage_work_size(int n) { return std::max(he2hb_work_size(n), hb2st_work_size(n)); }

template <class T>
void hetrd_2stage(Matrix<T> c, Real<T>* diagonal, Real<T>* subdiagonal, T* work, int vector_bytes) {
  for (int j = 0; j < c.n; ++j) c(j, j) = std::real(c(j, j));
  he2hb(c, work);
  run_with_vectors_of<BulgeChase, T>(vector_bytes, c, diagonal, subdiagonal, work);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T) template void hetrd_2stage(Matrix<T>, Real<T>*, Real<T>*, T*, int);
BATCHEIG_FOR_EACH_HOST_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::cpu
