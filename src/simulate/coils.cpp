// A coil's field inside a body solves the Helmholtz equation, so it is a sum of plane waves of one
// wavelength.
#include <Eigen/SVD>
#include <algorithm>
#include <numeric>

#include "simulate/directions.hpp"
#include "simulate/phantom.hpp"

namespace lanewise::mri {

CoilWaves coil_waves(int rank, Index coils) {
  const int count = static_cast<int>(std::min<Index>(coils, CoilWaves::max_count));
  CoilWaves waves{.count = count, .frequencies = {}, .coils = coils, .weights = nullptr};
  const double frequency = 0.8 * (1 - (1.0 / count));  // a lone coil is uniform
  for (int wave = 0; wave < count; ++wave) {
    std::ranges::transform(
        spread_direction(rank, wave, count), waves.frequencies.at(wave).begin(),
        [frequency](double component) { return static_cast<float>(frequency * component); });
  }
  return waves;
}

std::vector<Cfloat> coil_weights(int rank, const CoilWaves& waves) {
  // The imaginary part brings the waves into phase on the coil's side. The real part favours those that
  // travel one way, which makes the phase grow with depth.
  constexpr std::complex<double> focus(0.7, -1.5);
  Eigen::MatrixXcd focused(waves.coils, waves.count);
  for (Index coil = 0; coil < waves.coils; ++coil) {
    const Direction side = spread_direction(rank, coil, waves.coils);
    const double offset = static_cast<double>(coil) * std::numbers::phi;  // each receiver has its own phase
    for (int wave = 0; wave < waves.count; ++wave) {
      const Direction travel = spread_direction(rank, wave, waves.count);
      const double alignment = std::inner_product(side.begin(), side.end(), travel.begin(), 0.0);
      focused(coil, wave) = std::exp(focus * alignment) * std::polar(1.0, offset);
    }
  }

  // The nearest matrix with orthonormal columns keeps the norm of the waves, which is the same everywhere.
  const Eigen::JacobiSVD<Eigen::MatrixXcd, Eigen::HouseholderQRPreconditioner> svd(
      focused, Eigen::ComputeThinU | Eigen::ComputeThinV);
  std::vector<Cfloat> weights;
  for (Index coil = 0; coil < waves.coils; ++coil) {
    for (int wave = 0; wave < waves.count; ++wave) {
      weights.push_back(
          to_complex<float>(svd.matrixV().row(wave).dot(svd.matrixU().row(coil)) / std::sqrt(waves.count)));
    }
  }
  return weights;
}

}  // namespace lanewise::mri
