#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"
#include "lanewise/nufft.hpp"
#include "lanewise/trajectory.hpp"

namespace lanewise::mri {

/// Raw data. Arrays may have any strides and lie on any device; axes of length 1 may stand anywhere.
struct Scan {
  /// (coil, *samples), or in any other axis order that matches the trajectory in only one way.
  /// Without a trajectory: (coil, *shape), centred at ⌊N/2⌋, with zeros where nothing was sampled.
  View<const Complex64> kspace;
  /// (*samples, d). A third component that is zero throughout is ignored.
  std::optional<View<const float>> trajectory{};
  TrajectoryUnits units = TrajectoryUnits::fov;
  /// In metres, one for all axes or one each. Only `TrajectoryUnits::per_metre` reads it.
  std::vector<double> field_of_view{};
  /// The image's size. Empty: that of the maps, or else twice the largest |k|.
  Shape shape{};
  /// Cartesian calibration lines, laid out like `kspace`, from which to estimate the maps instead.
  std::optional<View<const Complex64>> calibration{};
};

struct EspiritOptions {
  /// The most samples along each axis that calibration reads from the centre of k-space.
  int calibration_size = 24;
  /// Unset: 6 in 2D and 5 in 3D, less if the calibration region is small.
  std::optional<int> kernel_size{};
  /// Kernels whose squared singular value is below this share of the largest count as noise.
  double threshold = 1e-3;
  /// The maps are zero where their eigenvalue is below this.
  double crop = 0.8;
};

/// Coil maps by ESPIRiT: (coil, *shape), of unit norm over the coils, on the device that holds the k-space.
Array<Complex64> estimate_maps(const Scan& scan, const EspiritOptions& options = {},
                               const Execution& execution = {});

enum class Method : std::uint8_t {
  cg,        ///< solves (AᴴA + λI) x = Aᴴy by conjugate gradients
  gridding,  ///< the density-compensated adjoint; without maps, a root sum of squares over the coils
};

struct ReconstructionOptions {
  Method method = Method::cg;
  /// (coil, *shape). Unset: estimated by ESPIRiT.
  std::optional<View<const Complex64>> maps{};
  std::optional<double> lambda{};
  /// Alone: exactly this many. With `tolerance`: a cap.
  std::optional<int> iterations{};
  /// Stops once ‖Aᴴy − (AᴴA + λI) x‖ ≤ tolerance · ‖Aᴴy‖.
  std::optional<double> tolerance{};
  bool precondition = true;
  /// Takes Aᴴy and the kernel of AᴴA from the exact sum instead of the NUFFT. Cartesian data is exact anyway.
  bool exact = false;
  EspiritOptions espirit{};
};

/// Its arrays lie on the device that holds the k-space.
struct Reconstruction {
  Array<Complex64> image;
  /// The estimated maps. Empty if maps were given, or if gridding needed none.
  Array<Complex64> maps;
  double lambda = 0;
  /// ‖Aᴴy − (AᴴA + λI) x‖ / ‖Aᴴy‖ after each iteration.
  std::vector<double> residuals;
  /// False only if `tolerance` was given and not reached.
  bool converged = true;
  Index coils = 0;
  /// Per coil. For Cartesian data, those that were sampled.
  Index samples = 0;
  /// Where the work ran.
  Device device;
};

Reconstruction reconstruct(const Scan& scan, const ReconstructionOptions& options = {},
                           const Execution& execution = {});

/// The operator A of `reconstruct`: coil maps, then the non-uniform Fourier transform.
/// Like `Nufft`, it copies what it needs and stays on the device it was made for.
class Sense {
 public:
  /// `trajectory` is (*samples, d) and `maps` is (coil, *shape).
  Sense(const View<const float>& trajectory, const View<const Complex64>& maps,
        const NufftOptions& options = {}, const Execution& execution = {});

  /// shape → (coil, *samples)
  void forward(const View<const Complex64>& image, const View<Complex64>& kspace,
               const Execution& execution = {}) const;
  /// (coil, *samples) → shape
  void adjoint(const View<const Complex64>& kspace, const View<Complex64>& image,
               const Execution& execution = {}) const;
  /// adjoint(forward(image)), as one fused convolution. The first call computes its kernel.
  void normal(const View<const Complex64>& image, const View<Complex64>& result,
              const Execution& execution = {}) const;

  [[nodiscard]] const Shape& image_shape() const;
  [[nodiscard]] const Shape& kspace_shape() const;
  [[nodiscard]] Device device() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace lanewise::mri
