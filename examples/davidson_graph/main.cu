// A Davidson iteration over many k-points in lock step: as one CUDA graph, and then with blocking calls.
#include <algorithm>
#include <batcheig/batcheig.hpp>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "davidson.cuh"

namespace {

constexpr int most_steps = 26;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  std::exit(EXIT_FAILURE);
}

template <class T>
T* on_device(int count) {
  T* array = nullptr;
  check(cudaMalloc(&array, count * sizeof(T)));
  return array;
}

template <class T>
std::vector<T> download(const T* array, cudaStream_t stream) {
  std::vector<T> copy(kpoints);
  check(cudaMemcpyAsync(copy.data(), array, kpoints * sizeof(T), cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
  return copy;
}

struct Iteration {
  KPoint* points = on_device<KPoint>(kpoints);
  std::int32_t* sizes = on_device<std::int32_t>(kpoints);
  batcheig::Status* statuses = on_device<batcheig::Status>(kpoints);
  cudaStream_t stream = cudaStreamPerThread;

  /// The host never learns the sizes, so it enqueues every step that may be needed.
  void enqueue() const {
    constexpr batcheig::Index stride = sizeof(KPoint) / sizeof(double);
    const batcheig::Stack<double> stack{.count = kpoints,
                                        .n = largest_basis,
                                        .a = {points->h[0], largest_basis, stride},
                                        .b = {points->s[0], largest_basis, stride},
                                        .select = batcheig::lowest(bands),
                                        .values = points->e,
                                        .values_stride = stride,
                                        .vectors = {points->c[0], largest_basis, stride},
                                        .sizes = sizes};
    start<<<kpoints, waves, 0, stream>>>(points, sizes);
    for (int step = 0; step < most_steps; ++step) {
      project<<<kpoints, waves, 0, stream>>>(points, sizes);
      batcheig::enqueue(stack, statuses, {.stream = stream});
      expand<<<kpoints, waves, 0, stream>>>(points, sizes);
    }
  }

  /// The host fetches the sizes at each step, and waits for each solve. Returns the number of steps.
  int run_blocking() const {
    start<<<kpoints, waves, 0, stream>>>(points, sizes);
    for (int step = 0; step < most_steps; ++step) {
      project<<<kpoints, waves, 0, stream>>>(points, sizes);
      std::vector<batcheig::Problem<double>> problems;
      for (KPoint* p = points; const std::int32_t n : download(sizes, stream)) {
        if (n > 0) {
          problems.push_back({.a = {p->h[0], n, largest_basis},
                              .b = {p->s[0], n, largest_basis},
                              .select = batcheig::lowest(bands),
                              .values = p->e,
                              .vectors = {p->c[0], n, largest_basis}});
        }
        ++p;
      }
      if (problems.empty()) return step;
      batcheig::solve_batch(problems, {.stream = stream});
      expand<<<kpoints, waves, 0, stream>>>(points, sizes);
    }
    return most_steps;
  }

  /// The largest difference from the exact energies. It is infinite if a k-point has failed or not converged.
  double error(const std::vector<double>& exact) const {
    if (std::ranges::count(download(sizes, stream), 0) != kpoints) return INFINITY;
    double largest = 0;
    for (auto next = exact.begin(); const KPoint& p : download(points, stream)) {
      for (const double energy : p.e) largest = std::max(largest, std::abs(energy - *next++));
    }
    return largest;
  }
};

std::vector<double> dense_energies() {
  std::vector<double> h;
  for (int k = 0; k < kpoints; ++k) {
    for (int entry = 0; entry < waves * waves; ++entry) h.push_back(hamiltonian(k, entry % waves, entry / waves));
  }
  std::vector<double> energies(kpoints * bands);
  const batcheig::Stack<double> stack{.count = kpoints,
                                      .n = waves,
                                      .a = {h.data(), waves, waves * waves},
                                      .select = batcheig::lowest(bands),
                                      .values = energies.data(),
                                      .values_stride = bands};
  if (!batcheig::solve_batch(stack, {.eigenvalues_only = true}).ok()) std::exit(EXIT_FAILURE);
  return energies;
}

/// The fastest of five runs.
template <class Run>
double milliseconds(cudaStream_t stream, Run run) {
  double fastest = INFINITY;
  for (int repeat = 0; repeat < 5; ++repeat) {
    const auto begin = std::chrono::steady_clock::now();
    run();
    check(cudaStreamSynchronize(stream));
    fastest = std::min(fastest, 1e3 * std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count());
  }
  return fastest;
}

}  // namespace

int main() {
  if (batcheig::default_solver().backend() != batcheig::Backend::cuda) {
    std::fprintf(stderr, "This example needs a GPU. %s\n", batcheig::gpu_diagnosis());
    return EXIT_FAILURE;
  }
  const std::vector<double> exact = dense_energies();
  const Iteration iteration;

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(iteration.stream, cudaStreamCaptureModeGlobal));
  iteration.enqueue();
  check(cudaStreamEndCapture(iteration.stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  const double graph_ms = milliseconds(iteration.stream, [&] { check(cudaGraphLaunch(executable, iteration.stream)); });
  const double graph_error = iteration.error(exact);

  int steps = 0;
  const double blocking_ms = milliseconds(iteration.stream, [&] { steps = iteration.run_blocking(); });
  const double blocking_error = iteration.error(exact);

  std::printf("%d bands of %d plane waves at %d k-points\n", bands, waves, kpoints);
  std::printf("one graph:      %6.2f ms for %d steps, largest error %.1e\n", graph_ms, most_steps, graph_error);
  std::printf("blocking calls: %6.2f ms for %d steps, largest error %.1e\n", blocking_ms, steps, blocking_error);
  return graph_error < 1e-8 && blocking_error < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
