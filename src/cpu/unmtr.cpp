// The product of a block of reflectors is I + V S^-H V^H, where -S is the lower triangle of V^H V with 1 / conj(tau) on
// its diagonal (Joffrain et al., "Accumulating Householder transformations, revisited"). The cores first share the
// blocks, to form each S, and then the columns of z.
#include "cpu/unmtr.hpp"

#include <algorithm>
#include <complex>

#include "core/scalar.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/column_groups.hpp"
#include "cpu/linalg/left_operand.hpp"

namespace batcheig::cpu {
namespace {

/// Wider blocks pass over z less often, but S and the zeros in V cost more. Each is a whole number of slivers.
int block_width(int n) { return n <= 192 ? 12 : n <= 768 ? 24 : n <= 2048 ? 48 : 96; }

/// For each S. It keeps the alignment of what follows.
std::size_t triangles_size(int n) { return (static_cast<std::size_t>(n) * block_width(n) + 15) / 16 * 16; }

template <class T>
struct ReflectorBlock {
  /// The reflectors of C from the `first` on. `triangles` has a column for each reflector.
  ReflectorBlock(Matrix<T> c, int first, Block<T> triangles)
      : v{&c(first + 1, first), c.n - 1 - first, std::min(triangles.rows, c.n - 1 - first), c.n},
        s(triangles.part(0, first, v.columns, v.columns)) {}

  /// Fills in V, of which hetrd left the part below the diagonal, and forms S.
  void prepare(const T* tau) const {
    for (int j = 0; j < v.columns; ++j) {
      std::fill_n(&v(0, j), j, T{});
      v(j, j) = 1;
      if (tau[j] == T{}) std::fill_n(&v(0, j), v.rows, T{});
    }
    blas::gemm(-1, CblasConjTrans, v, v, 0, s);
    for (int j = 0; j < v.columns; ++j) s(j, j) = tau[j] == T{} ? T{1} : -tau[j] / std::norm(tau[j]);
  }

  /// Reflects the last rows of z. The coefficients are in reverse order, which makes S^H a lower triangle.
  template <int Bytes>
  void apply(Micropanels<T, Bytes> z, Micropanels<T, Bytes> room, LeftOperand<T, Bytes>& left) const {
    const Micropanels<T, Bytes> rows = z.part(z.rows - v.rows, v.rows);
    const Micropanels<T, Bytes> coefficients = room.part(0, v.columns);
    const Strided<T> v_adjoint = Strided<T>::of(v).adjoint().upside_down();
    coefficients.clear();
    left.subtract_product(v_adjoint, rows, coefficients);
    left.substitute(Strided<T>::of(s).adjoint().reversed(), coefficients);
    left.subtract_product(v_adjoint.adjoint(), coefficients, rows);
  }

  Block<T> v;
  Block<T> s;
};

template <class T, int Bytes>
void apply_blocks(Matrix<T> c, Block<T> triangles, int blocks, Block<T> z, std::span<T> work) {
  using Panels = Micropanels<T, Bytes>;
  const int width = triangles.rows;
  for_each_column_group(Strided<T>::of(z), c.n + width, Panels::width, work, [&](Strided<T> group, T* memory) {
    const Panels both = Panels::over(memory, c.n + width, group.columns);
    const Panels columns = both.part(0, c.n);
    LeftOperand<T, Bytes> left;
    columns.load(group);
    for (int k = blocks - 1; k >= 0; --k) {
      ReflectorBlock(c, k * width, triangles).apply(columns, both.part(c.n, width), left);
    }
    columns.store(group);
  });
}

}  // namespace

std::size_t unmtr_work_size(int n) { return triangles_size(n) + column_work_size(n + block_width(n), n); }

template <class T>
void unmtr(Matrix<T> c, const T* tau, Block<T> z, std::span<T> work, int vector_bytes) {
  const int width = block_width(c.n);
  const int blocks = (c.n - 1 + width - 1) / width;
  const Block<T> triangles{work.data(), width, c.n};
  share_out(blocks, [&](int k) { ReflectorBlock(c, k * width, triangles).prepare(tau + k * width); });
  with_vector_bytes(vector_bytes, [&](auto bytes) {
    apply_blocks<T, bytes>(c, triangles, blocks, z, work.subspan(triangles_size(c.n)));
  });
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type.
#define BATCHEIG_INSTANTIATE(T) template void unmtr(Matrix<T>, const T*, Block<T>, std::span<T>, int);
BATCHEIG_FOR_EACH_HOST_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::cpu
