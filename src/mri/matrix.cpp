#include "mri/matrix.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "core/memory.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::mri {

Matrix adjoint(const Matrix& matrix) {
  constexpr Index band = 16;
  Matrix result(matrix.columns, matrix.rows);
  for (Index first = 0; first < matrix.rows; first += band) {
    for (Index j = 0; j < matrix.columns; ++j) {
      for (Index i = first; i < std::min(first + band, matrix.rows); ++i)
        result(j, i) = std::conj(matrix(i, j));
    }
  }
  return result;
}

Matrix multiply(const Context& context, const Matrix& left, const Matrix& right) {
  Matrix product(left.rows, right.columns);
  run(Context(context.execution(), Device::cpu()), MixRows{.weights = left.all_rows(),
                                                           .in = right.all_rows(),
                                                           .length = right.columns,
                                                           .out = product.data(),
                                                           .out_pitch = product.columns});
  return product;
}

Matrix covariance(const Context& context, const Rows<const Cfloat>& rows, Index length, float scale) {
  const Index size = rows.count;
  const auto sums = Buffer<Complex<double>>::zeros(context, size * size);
  const Index step = std::max<Index>((Index{1} << 31) / (size * size), 1024);
  for (Index first = 0; first < length; first += step) {
    context.report("correlating coils", first, length);
    run(context, AddRowProducts{.in = {.first = rows.first + first, .count = size, .pitch = rows.pitch},
                                .length = std::min(step, length - first),
                                .scale = scale,
                                .sums = sums.data()});
  }
  const std::vector<Complex<double>> lower = sums.to_host(context);
  Matrix result(size, size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Complex<double> sum = lower[(i * size) + j] * (1 / static_cast<double>(length));
      result(i, j) = {static_cast<float>(sum.re), i == j ? 0 : static_cast<float>(sum.im)};
      result(j, i) = std::conj(result(i, j));
    }
  }
  return result;
}

void normalise(Complex64* vector, Index length) {
  float power = 0;
  Complex64 largest = 0;
  for (Index i = 0; i < length; ++i) {
    power += std::norm(vector[i]);
    // The margin keeps rounding from choosing between the coils of a symmetric array.
    if (std::norm(vector[i]) > 1.1F * std::norm(largest)) largest = vector[i];
  }
  const Complex64 turn = std::conj(largest) / (std::abs(largest) * std::sqrt(power));
  for (Index i = 0; i < length; ++i) vector[i] *= turn;
}

Eigensystem eigensystem(const Matrix& hermitian) {
  const Index size = hermitian.rows;
  // Read by columns it is the conjugate matrix, whose eigenvectors are the rows that are wanted.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcf> solver(
      Eigen::Map<const Eigen::MatrixXcf>(hermitian.values.data(), size, size));
  Eigensystem result{.values = std::vector<float>(size), .rows = {size, size}};
  for (Index i = 0; i < size; ++i) {
    result.values[i] = solver.eigenvalues()[size - 1 - i];
    std::copy_n(solver.eigenvectors().col(size - 1 - i).data(), size, &result.rows(i, 0));
    normalise(&result.rows(i, 0), size);
  }
  return result;
}

}  // namespace lanewise::mri
