// What the manual's C++ fragments use without declaring it.
#include <batcheig/batcheig.hpp>
#include <iostream>
#include <vector>

using T = std::complex<double>;

struct KPoint {
  T *h, *s, *psi;
  double* energies;
  batcheig::Index n, ld;
  bool converged;
};

extern std::vector<KPoint> kpoints;
extern batcheig::Index nk, n, ld, bands;
extern T *h, *s, *psi, *u;
extern double* e;

extern batcheig::Solver solver;
extern std::vector<batcheig::Problem<T>> problems, my_problems;
extern batcheig::Stack<T> stack;
extern batcheig::Request request;
extern batcheig::Status* statuses;
extern void* stream;

bool converged();
void update_hamiltonians();
void show(std::size_t done, std::size_t total);
void* allocate_on_device(std::size_t bytes);
