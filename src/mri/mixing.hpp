// Whitening and compression, which each replace the coils by combinations of them. To do both in one pass:
//
//   W = whitening_matrix(context, noise, dwell_ratio)
//   P = compression_matrix(mix_covariance(context, W, covariance(context, rows, samples, scale)), options)
//   mix_coils(context, multiply(context, P, W), kspace, samples, out)
#pragma once

#include <vector>

#include "lanewise/calibration.hpp"
#include "mri/matrix.hpp"

namespace lanewise::mri {

/// `noise` is (coil, *samples), anywhere. Afterwards the noise in a complex sample has a variance of 1.
Matrix whitening_matrix(const Context& context, const View<const Complex64>& noise, double dwell_ratio = 1);

/// The covariance of coils once `matrix` has mixed them, up to a factor that keeps it in range.
Matrix mix_covariance(const Context& context, const Matrix& matrix, const Matrix& covariance);

/// (virtual coil, coil), with orthonormal rows. `shares` receives `Compression::shares`.
Matrix compression_matrix(const Matrix& covariance, const CompressionOptions& options,
                          std::vector<double>* shares = nullptr);

/// out[r][i] ← Σ matrix[r][c] · in[c][i], with `length` values in each row. Both lie on the context's device,
/// and do not overlap.
void mix_coils(const Context& context, const Matrix& matrix, const Cfloat* in, Index length, Cfloat* out);

}  // namespace lanewise::mri
