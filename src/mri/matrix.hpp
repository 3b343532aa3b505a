// Small complex matrices on the host.
#pragma once

#include <vector>

#include "core/context.hpp"
#include "lanewise/array.hpp"
#include "mri/products.hpp"

namespace lanewise::mri {

/// Row-major, and zero to begin with.
struct Matrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<Complex64> values;

  Matrix() = default;
  Matrix(Index height, Index width) : rows(height), columns(width), values(height * width) {}

  Complex64& operator()(Index row, Index column) { return values[(row * columns) + column]; }
  Complex64 operator()(Index row, Index column) const { return values[(row * columns) + column]; }
  void keep_rows(Index count) {
    rows = count;
    values.resize(rows * columns);
  }
  [[nodiscard]] Cfloat* data() { return reinterpret_cast<Cfloat*>(values.data()); }
  [[nodiscard]] Rows<const Cfloat> all_rows() const {
    return {.first = reinterpret_cast<const Cfloat*>(values.data()), .count = rows, .pitch = columns};
  }
};

/// The conjugate transpose.
Matrix adjoint(const Matrix& matrix);
/// Runs on the CPU, whatever the context's device.
Matrix multiply(const Context& context, const Matrix& left, const Matrix& right);
/// The mean of v·vᴴ · scale² over the columns v of `length` long rows on the context's device. Waits for it.
Matrix covariance(const Context& context, const Rows<const Cfloat>& rows, Index length, float scale = 1);

struct Eigensystem {
  /// From the largest down.
  std::vector<float> values;
  /// Row i is the adjoint of eigenvector i, so the matrix is adjoint(rows) · diag(values) · rows.
  Matrix rows;
};

/// To unit norm, with a phase that repeats: the first of its largest elements is real and positive.
void normalise(Complex64* vector, Index length);
/// Of a Hermitian matrix. The rows are normalised.
Eigensystem eigensystem(const Matrix& hermitian);

}  // namespace lanewise::mri
