#include "mri/subspace.hpp"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numbers>

#include "fft/volume_transform.hpp"

namespace lanewise::mri {
namespace {

using Matrix = Eigen::MatrixXcf;
using Vector = Eigen::VectorXcf;

Extent unflatten(Index i, const Extent& extent) {
  return {i / extent[2] / extent[1], i / extent[2] % extent[1], i % extent[2]};
}

Cfloat* as_kernel(Complex64* values) {
  return reinterpret_cast<Cfloat*>(values);
}

/// G = Σ patch · patchᴴ, with rows (coil, place in the patch). It is never formed: a column is a correlation
/// of every coil with one shifted coil, which a few small FFTs give.
class PatchGram {
 public:
  PatchGram(const Context& host, const Calibration& calibration, const Extent& kernel)
      : host_(&host), calibration_(&calibration), kernel_(kernel) {
    std::array<fft::LineSpec, 3> whole;
    std::array<fft::LineSpec, 3> window;
    std::array<fft::LineSpec, 3> back;
    Index cells = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const auto width = static_cast<int>(calibration.extent[axis]);
      const int length = width == 1 ? 1 : static_cast<int>(fft::next_fast_length(width));
      places_[axis] = width - kernel[axis] + 1;
      whole[axis] = {.length = length, .inputs = width};
      window[axis] = {.length = length, .inputs = static_cast<int>(places_[axis])};
      back[axis] = {.length = length, .sign = fft::Sign::plus, .outputs = static_cast<int>(kernel[axis])};
      cells *= length;
    }
    to_spectrum_ = {host, window};
    to_patch_ = {host, back};
    spectra_.resize(cells, calibration.coils);
    fft::VolumeTransform<float>(host, whole)
        .apply(host, calibration.coils, reinterpret_cast<const Cfloat*>(calibration.values.data()),
               as_kernel(spectra_.data()));
    spectra_ /= static_cast<float>(cells);
  }

  [[nodiscard]] Index size() const { return calibration_->coils * volume(kernel_); }

  /// What one row's place in the patch sees as the patch moves over the block.
  [[nodiscard]] Vector window(Index row) const {
    const Extent& whole = calibration_->extent;
    const Extent corner = unflatten(row % volume(kernel_), kernel_);
    const Complex64* coil = calibration_->values.data() + (row / volume(kernel_) * volume(whole));
    Vector values(volume(places_));
    for (Index line = 0; line < places_[0] * places_[1]; ++line) {
      const Index at =
          ((((corner[0] + (line / places_[1])) * whole[1]) + corner[1] + (line % places_[1])) * whole[2]) +
          corner[2];
      std::copy_n(coil + at, places_[2], values.data() + (line * places_[2]));
    }
    return values;
  }

  [[nodiscard]] Vector column(Index row) {
    Vector spectrum(spectra_.rows());
    to_spectrum_.apply(*host_, 1, as_kernel(window(row).data()), as_kernel(spectrum.data()));
    products_ = spectrum.conjugate().asDiagonal() * spectra_;
    Vector result(size());
    to_patch_.apply(*host_, calibration_->coils, as_kernel(products_.data()), as_kernel(result.data()));
    return result;
  }

 private:
  const Context* host_;
  const Calibration* calibration_;
  Extent kernel_;
  Extent places_{};
  fft::VolumeTransform<float> to_spectrum_;
  fft::VolumeTransform<float> to_patch_;
  Matrix spectra_;
  Matrix products_;
};

/// L with G ≈ L·Lᴴ, by Cholesky's method on the largest diagonal first. It stops well below the threshold,
/// long before full rank, which leaves a small eigenproblem however many coils there are.
Matrix leading_factor(const Context& host, PatchGram& gram, double threshold) {
  constexpr double depth = 0.03;
  constexpr int small_in_a_row = 4;
  constexpr Index most_columns = 1536;
  const Index size = gram.size();
  Eigen::VectorXf diagonal(size);
  for (Index row = 0; row < size; ++row) diagonal[row] = gram.window(row).squaredNorm();
  const float rounding = 1e-6F * diagonal.maxCoeff();

  // A coil's rows nearly tie. Were rounding to choose among them, the maps would depend on the data's scale.
  const Eigen::VectorXf preference = Eigen::VectorXf::NullaryExpr(size, [](Index row) {
    return 1 + static_cast<float>(std::fmod(static_cast<double>(row) * std::numbers::phi, 1.0));
  });
  Matrix factor(size, std::min(size, most_columns));
  Index rank = 0;
  float largest = 0;
  for (int small = 0; rank < factor.cols() && small < small_in_a_row; ++rank) {
    host.report("calibrating", rank, factor.cols());
    Index pivot = 0;
    diagonal.cwiseProduct(preference).maxCoeff(&pivot);
    if (diagonal[pivot] <= rounding) break;
    Vector column = gram.column(pivot);
    column.noalias() -= factor.leftCols(rank) * Vector(factor.row(pivot).head(rank).adjoint());
    factor.col(rank) = column / std::sqrt(diagonal[pivot]);
    diagonal -= factor.col(rank).cwiseAbs2();
    diagonal[pivot] = 0;
    const float power = factor.col(rank).squaredNorm();
    largest = std::max(largest, power);
    small = power < depth * threshold * largest ? small + 1 : 0;
  }
  return factor.leftCols(rank);
}

/// aᴴ·b, with blocks of its columns shared out among the threads.
Matrix adjoint_product(const Context& host, const Eigen::Ref<const Matrix>& a,
                       const Eigen::Ref<const Matrix>& b) {
  constexpr Index block = 48;
  Matrix product(a.cols(), b.cols());
#pragma omp parallel for num_threads(host.threads()) schedule(dynamic)
  for (Index first = 0; first < b.cols(); first += block) {
    const Index count = std::min(block, b.cols() - first);
    product.middleCols(first, count).noalias() = a.adjoint() * b.middleCols(first, count);
  }
  return product;
}

/// The adjoint of an orthonormal basis of the signal.
Matrix signal_basis(const Context& host, const Matrix& factor, double threshold) {
  const Eigen::SelfAdjointEigenSolver<Matrix> eigen(adjoint_product(host, factor, factor));
  const Eigen::VectorXf& values = eigen.eigenvalues();
  const Index kept = (values.array() >= static_cast<float>(threshold) * values.maxCoeff()).count();
  const Matrix scaled =
      eigen.eigenvectors().rightCols(kept) * values.tail(kept).cwiseSqrt().cwiseInverse().asDiagonal();
  return adjoint_product(host, scaled, Matrix(factor.adjoint()));
}

std::vector<Cfloat> strongest_combination(const Context& host, const Calibration& calibration) {
  const Eigen::Map<const Matrix> data(calibration.values.data(), volume(calibration.extent),
                                      calibration.coils);
  const Eigen::SelfAdjointEigenSolver<Matrix> eigen(adjoint_product(host, data, data));
  Vector strongest = eigen.eigenvectors().rightCols(1).conjugate();
  // An eigenvector's phase is arbitrary. Fixing it makes the image's phase repeatable.
  Index largest = 0;
  strongest.cwiseAbs2().maxCoeff(&largest);
  strongest *= std::conj(strongest[largest]) / std::abs(strongest[largest]);
  return {as_kernel(strongest.data()), as_kernel(strongest.data()) + calibration.coils};
}

}  // namespace

CoilConvolution project_onto_signal(const Context& host, const Calibration& calibration, const Extent& kernel,
                                    double threshold) {
  PatchGram gram(host, calibration, kernel);
  const Matrix basis = signal_basis(host, leading_factor(host, gram, threshold), threshold);

  const Index patch = volume(kernel);
  const Index pairs = calibration.coils * (calibration.coils + 1) / 2;
  CoilConvolution result{.lags = {(2 * kernel[0]) - 1, (2 * kernel[1]) - 1, (2 * kernel[2]) - 1},
                         .values = {},
                         .reference = strongest_combination(host, calibration)};
  result.values.resize(volume(result.lags) * pairs);
  std::vector<Index> lag_of(patch);
  for (Index p = 0; p < patch; ++p) {
    const Extent place = unflatten(p, kernel);
    lag_of[p] = (((place[0] * result.lags[1]) + place[1]) * result.lags[2]) + place[2];
  }
  for (Index coil = 0; coil < calibration.coils; ++coil) {
    const Matrix rows =
        adjoint_product(host, basis.middleCols(coil * patch, patch), basis.leftCols((coil + 1) * patch));
    for (Index column = 0; column < rows.cols(); ++column) {
      const Index pair = (coil * (coil + 1) / 2) + (column / patch);
      const Index first_lag = (volume(result.lags) / 2) - lag_of[column % patch];
      for (Index p = 0; p < patch; ++p) {
        const Complex64 share = rows(p, column) / static_cast<float>(patch);
        result.values[((first_lag + lag_of[p]) * pairs) + pair] += Cfloat{share.real(), share.imag()};
      }
    }
  }
  return result;
}

}  // namespace lanewise::mri
