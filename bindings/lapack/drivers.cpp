// LAPACK's twelve drivers for the generalized Hermitian-definite problem, as Fortran calls them.
// The hidden lengths of the character arguments are never read, since callers in C often leave them out.
#include <algorithm>
#include <complex>
#include <cstdint>
#include <numeric>
#include <type_traits>

#include "arguments.hpp"
#include "batcheig/export.h"
#include "solve.hpp"

namespace batcheig::lapack {
namespace {

template <class T>
constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

/// The arguments that all the drivers have.
template <class T>
struct Pencil {
  const char* driver;
  int itype;
  char jobz;
  char uplo;
  Index n;
  T* a;
  int lda;
  T* b;
  int ldb;
  Real<T>* w;

  [[nodiscard]] bool wants_vectors() const { return is_letter(jobz, 'V'); }
  [[nodiscard]] bool legal_itype() const { return itype >= 1 && itype <= 3; }
  [[nodiscard]] bool legal_jobz() const { return wants_vectors() || is_letter(jobz, 'N'); }
  [[nodiscard]] bool legal_uplo() const { return is_letter(uplo, 'U') || is_letter(uplo, 'L'); }
  [[nodiscard]] bool legal_ld(int ld) const { return ld >= std::max<Index>(1, n); }

  /// At the positions of ?hegv and ?hegvd.
  [[nodiscard]] int first_illegal() const {
    return first_broken({{1, legal_itype()},
                         {2, legal_jobz()},
                         {3, legal_uplo()},
                         {4, n >= 0},
                         {6, legal_ld(lda)},
                         {8, legal_ld(ldb)}});
  }

  [[nodiscard]] Outcome solve_into(T* z, int ldz, const Selection& select) const {
    return solve<T>({.driver = driver,
                     .type = static_cast<ProblemType>(itype),
                     .triangle = is_letter(uplo, 'U') ? Triangle::upper : Triangle::lower,
                     .select = select,
                     .a = {a, n, lda},
                     .b = {b, n, ldb},
                     .values = w,
                     .vectors = wants_vectors() ? MatrixView<T>{z, n, ldz} : MatrixView<T>{}});
  }

  [[nodiscard]] int solve_in_place() const { return solve_into(a, lda, all()).info; }
};

/// The bounds stay pointers, since only those that RANGE names need exist.
template <class R>
struct Range {
  char range;
  const R* vl;
  const R* vu;
  const int* il;
  const int* iu;

  [[nodiscard]] bool by_value() const { return is_letter(range, 'V'); }
  [[nodiscard]] bool by_index() const { return is_letter(range, 'I'); }

  [[nodiscard]] Selection selection() const {
    if (by_value()) return value_interval(*vl, *vu);
    return by_index() ? index_range(*il - 1, *iu) : all();
  }
};

template <class T>
void hegv(const Pencil<T>& p, T* work, int lwork, int& info) {
  const Workspace<T> scalars{work, lwork, 11, (is_complex<T> ? 2 : 3) * p.n - 1};
  if (admit(p.driver, p.first_illegal(), info, scalars)) info = p.solve_in_place();
}

/// What divide and conquer needs of one kind of workspace.
template <class T>
std::int64_t hegvd_needs(const Pencil<T>& p, std::int64_t with_vectors, std::int64_t without) {
  if (p.n <= 1) return 1;
  return p.wants_vectors() ? with_vectors : without;
}

template <class T>
void sygvd(const Pencil<T>& p, T* work, int lwork, int* iwork, int liwork, int& info) {
  const Index n = std::min(p.n, max_order);
  const Workspace<T> scalars{work, lwork, 11, hegvd_needs(p, 1 + 6 * n + 2 * n * n, 2 * n + 1)};
  const Workspace<int> integers{iwork, liwork, 13, hegvd_needs(p, 3 + 5 * n, 1)};
  if (admit(p.driver, p.first_illegal(), info, scalars, integers)) info = p.solve_in_place();
}

template <class T>
void hegvd(const Pencil<T>& p, T* work, int lwork, Real<T>* rwork, int lrwork, int* iwork, int liwork, int& info) {
  const Index n = std::min(p.n, max_order);
  const Workspace<T> scalars{work, lwork, 11, hegvd_needs(p, 2 * n + n * n, n + 1)};
  const Workspace<Real<T>> reals{rwork, lrwork, 13, hegvd_needs(p, 1 + 5 * n + 2 * n * n, n)};
  const Workspace<int> integers{iwork, liwork, 15, hegvd_needs(p, 3 + 5 * n, 1)};
  if (admit(p.driver, p.first_illegal(), info, scalars, reals, integers)) info = p.solve_in_place();
}

template <class T>
void hegvx(const Pencil<T>& p, const Range<Real<T>>& r, int& m, T* z, int ldz, T* work, int lwork, int* ifail,
           int& info) {
  const int illegal = first_broken({{1, p.legal_itype()},
                                    {2, p.legal_jobz()},
                                    {3, r.by_value() || r.by_index() || is_letter(r.range, 'A')},
                                    {4, p.legal_uplo()},
                                    {5, p.n >= 0},
                                    {7, p.legal_ld(p.lda)},
                                    {9, p.legal_ld(p.ldb)},
                                    {11, !r.by_value() || p.n == 0 || *r.vl < *r.vu},
                                    {12, !r.by_index() || (*r.il >= 1 && *r.il <= std::max<Index>(1, p.n))},
                                    {13, !r.by_index() || (*r.iu >= std::min<Index>(p.n, *r.il) && *r.iu <= p.n)},
                                    {18, p.wants_vectors() ? p.legal_ld(ldz) : ldz >= 1}});
  if (!admit(p.driver, illegal, info, Workspace<T>{work, lwork, 20, (is_complex<T> ? 2 : 8) * p.n})) return;

  const Outcome outcome = p.solve_into(z, ldz, r.selection());
  m = outcome.found;
  info = outcome.info;
  if (!p.wants_vectors()) return;
  std::fill_n(ifail, m, 0);
  if (info <= p.n) std::iota(ifail, ifail + info, 1);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.

#define MATRICES(T) const char *uplo, const int *n, T *a, const int *lda, T *b, const int *ldb
#define ALL_PAIRS(T) const int *itype, const char *jobz, MATRICES(T), Real<T>*w, T *work, const int *lwork
#define SOME_PAIRS(T)                                                                                            \
  const int *itype, const char *jobz, const char *range, MATRICES(T), const Real<T>*vl, const Real<T>*vu,        \
      const int *il, const int *iu, const Real<T>* /*abstol*/, int *m, Real<T>*w, T *z, const int *ldz, T *work, \
      const int *lwork
#define PENCIL(T, NAME) \
  Pencil<T> { NAME, *itype, *jobz, *uplo, *n, a, *lda, b, *ldb, w }

#define REAL_DRIVERS(T, name, NAME)                                                                     \
  BATCHEIG_EXPORT void name##_(ALL_PAIRS(T), int* info) { hegv(PENCIL(T, NAME), work, *lwork, *info); } \
  BATCHEIG_EXPORT void name##d_(ALL_PAIRS(T), int* iwork, const int* liwork, int* info) {               \
    sygvd(PENCIL(T, NAME "D"), work, *lwork, iwork, *liwork, *info);                                    \
  }                                                                                                     \
  BATCHEIG_EXPORT void name##x_(SOME_PAIRS(T), int* /*iwork*/, int* ifail, int* info) {                 \
    hegvx(PENCIL(T, NAME "X"), {*range, vl, vu, il, iu}, *m, z, *ldz, work, *lwork, ifail, *info);      \
  }

#define COMPLEX_DRIVERS(T, name, NAME)                                                                          \
  BATCHEIG_EXPORT void name##_(ALL_PAIRS(T), Real<T>* /*rwork*/, int* info) {                                   \
    hegv(PENCIL(T, NAME), work, *lwork, *info);                                                                 \
  }                                                                                                             \
  BATCHEIG_EXPORT void name##d_(ALL_PAIRS(T), Real<T>* rwork, const int* lrwork, int* iwork, const int* liwork, \
                                int* info) {                                                                    \
    hegvd(PENCIL(T, NAME "D"), work, *lwork, rwork, *lrwork, iwork, *liwork, *info);                            \
  }                                                                                                             \
  BATCHEIG_EXPORT void name##x_(SOME_PAIRS(T), Real<T>* /*rwork*/, int* /*iwork*/, int* ifail, int* info) {     \
    hegvx(PENCIL(T, NAME "X"), {*range, vl, vu, il, iu}, *m, z, *ldz, work, *lwork, ifail, *info);              \
  }

// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
REAL_DRIVERS(float, ssygv, "SSYGV")
REAL_DRIVERS(double, dsygv, "DSYGV")
COMPLEX_DRIVERS(std::complex<float>, chegv, "CHEGV")
COMPLEX_DRIVERS(std::complex<double>, zhegv, "ZHEGV")
}

}  // namespace batcheig::lapack
