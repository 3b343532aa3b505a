// Eigen's Jacobi-preconditioned CG, and the speed of memory, for bench/linalg.py.
#include <Eigen/IterativeLinearSolvers>

namespace {

constexpr int both_triangles = Eigen::Lower | Eigen::Upper;

template <int size>
// NOLINTNEXTLINE(readability-non-const-parameter): x is written through a map
void solve_each(long count, long n, const double* matrices, const double* b, double* x, int threads) {
  using Matrix = Eigen::Matrix<double, size, size>;
  using Vector = Eigen::Matrix<double, size, 1>;
#pragma omp parallel num_threads(threads)
  {
    Eigen::ConjugateGradient<Matrix, both_triangles> cg;
    cg.setTolerance(1e-8);
#pragma omp for
    for (long i = 0; i < count; ++i) {
      const Eigen::Map<const Matrix> matrix(matrices + (i * n * n), n, n);
      Eigen::Map<Vector>(x + (i * n), n) = cg.compute(matrix).solve(Eigen::Map<const Vector>(b + (i * n), n));
    }
  }
}

}  // namespace

extern "C" {

void eigen_sparse_cg(long n, const int* starts, const int* columns, const double* values, const double* b,
                     double* x, long iterations, int threads) {
  using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  Eigen::setNbThreads(threads);
  const Eigen::Map<const Matrix> matrix(n, n, starts[n], starts, columns, values);
  Eigen::ConjugateGradient<Matrix, both_triangles> cg(matrix);
  cg.setTolerance(0).setMaxIterations(iterations);
  Eigen::Map<Eigen::VectorXd>(x, n) = cg.solve(Eigen::Map<const Eigen::VectorXd>(b, n));
}

/// Sizes known when compiling are quicker.
void eigen_batch_cg(long count, long n, const double* matrices, const double* b, double* x, int threads) {
  auto* solve = solve_each<Eigen::Dynamic>;
  if (n == 8) solve = solve_each<8>;
  if (n == 16) solve = solve_each<16>;
  if (n == 32) solve = solve_each<32>;
  solve(count, n, matrices, b, x, threads);
}

/// Reads four streams in each thread, which keeps more of memory busy than one.
double sum_memory(long count, const double* values, int threads) {
  const long quarter = count / 4;
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum) num_threads(threads)
  for (long i = 0; i < quarter; ++i)
    sum += (values[i] + values[quarter + i]) + (values[(2 * quarter) + i] + values[(3 * quarter) + i]);
  return sum;
}
}
