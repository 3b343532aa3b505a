#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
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
  /// Above 1, `kspace` is (frame, coil, …), and `trajectory` is (frame, *samples, d) or one for all frames.
  /// The frames share their maps and their calibration lines, and are solved together.
  Index frames = 1;
  /// (coil, *samples), taken with no excitation. The coils are whitened by their covariance.
  std::optional<View<const Complex64>> noise{};
  /// The variance of the noise in `kspace` over that in `noise`: the latter's dwell time over the former's.
  double noise_variance_ratio = 1;
  /// The standard deviation of the noise in each complex sample, for a scan with no `noise`.
  std::optional<double> noise_level{};
  /// When each sample is taken, in seconds, broadcast to one frame's (*samples). A field map needs it.
  std::optional<View<const float>> times{};
  /// In its place: the seconds between the samples of a readout, and the first one's time. A readout lies
  /// along the last axis of (*samples), unless the trajectory shows that axis to run across the shots.
  double dwell_time = 0;
  double start_time = 0;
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
  /// Two sets describe an object that is larger than the field of view. Above 1, maps are (set, coil,
  /// *shape).
  int sets = 1;
};

/// Coil maps by ESPIRiT: (coil, *shape), of unit norm over the coils, on the device that holds the k-space.
Array<Complex64> estimate_maps(const Scan& scan, const EspiritOptions& options = {},
                               const Execution& execution = {});

enum class Method : std::uint8_t {
  cg,        ///< iterates; with the default priors it solves (AᴴA + λI) x = Aᴴy by conjugate gradients
  gridding,  ///< the density-compensated adjoint; without maps, a root sum of squares over the coils
};

/// The prior in space. The weight of an L1 norm is λ times the image's level, so λ has no unit.
enum class Regulariser : std::uint8_t {
  l2,          ///< λ‖x‖² / 2
  wavelet,     ///< the L1 norm of a wavelet transform
  tv,          ///< isotropic total variation
  anatomical,  ///< λ‖Wx‖² / 2, with W finite differences weighted down across the edges of a reference
};

/// The prior along time.
enum class TimeRegulariser : std::uint8_t { none, tv, wavelet };

/// Read the enumerators' names.
Regulariser parse_regulariser(std::string_view name);
TimeRegulariser parse_time_regulariser(std::string_view name);
std::string to_string(Regulariser regulariser);
std::string to_string(TimeRegulariser regulariser);

struct ReconstructionOptions {
  Method method = Method::cg;
  /// (coil, *shape) or (set, coil, *shape). Unset: estimated by ESPIRiT.
  std::optional<View<const Complex64>> maps{};
  /// Unset: chosen from the level of the noise, which is estimated if the scan does not give it.
  std::optional<double> lambda{};
  /// Alone: exactly this many. With `tolerance`: a cap.
  std::optional<int> iterations{};
  /// Stops once ‖Aᴴy − (AᴴA + λI) x‖ ≤ tolerance · ‖Aᴴy‖.
  std::optional<double> tolerance{};
  bool precondition = true;
  /// Takes Aᴴy and the kernel of AᴴA from the exact sum instead of the NUFFT. Cartesian data is exact anyway.
  bool exact = false;
  EspiritOptions espirit{};

  Regulariser regulariser = Regulariser::l2;
  /// Finds the λ at which the misfit ‖Ax − y‖ equals the noise: the discrepancy principle.
  bool auto_lambda = false;
  /// For `Regulariser::anatomical`: an image of the same size, whose magnitude has the edges.
  std::optional<View<const Complex64>> reference{};
  /// A step in the reference of this share of its largest magnitude counts as an edge.
  double edge_threshold = 0.02;
  TimeRegulariser time_regulariser = TimeRegulariser::none;
  std::optional<double> time_lambda{};
  /// (frame, coefficient): each pixel's course in time is a combination of these columns.
  std::optional<View<const Complex64>> basis{};

  /// (*shape), in hertz. A pixel's signal turns by exp(−2πi · field · time).
  std::optional<View<const float>> field_map{};
  /// The time segments that stand for that phase. Unset: as many as keep it within 1e-4.
  std::optional<int> segments{};
  /// Compresses the coils to this many; 0 keeps them as they are. Unset: a scan with over 16 coils and no
  /// maps keeps those that hold signal.
  std::optional<Index> virtual_coils{};
  /// Estimates the gradient delays of a radial scan, and moves its spokes by them.
  bool correct_delays = false;
  /// The most bytes to hold on the device, beside the caller's arrays. Unset: what is free. A larger job runs
  /// in batches of coils. It leaves their k-space and maps in the host's memory, where they do not count.
  std::optional<Index> max_memory{};
  /// False saves the time and memory of `Reconstruction::maps`.
  bool return_maps = true;
  /// Smooths a field map that is noisy, as a measured one is. False takes any map exactly as it is.
  bool smooth_field_map = true;
};

struct StageTime {
  std::string stage;
  double seconds = 0;
};

/// Its arrays lie on the device that holds the k-space.
struct Reconstruction {
  /// (*shape), or (frame, *shape) for several frames. The images of several sets of maps are combined by a
  /// root sum of squares, with the phase of the first.
  Array<Complex64> image;
  /// The estimated maps, of the scan's own coils. Empty if maps were given, or if gridding needed none.
  Array<Complex64> maps;
  double lambda = 0;
  /// ‖Aᴴy − (AᴴA + λI) x‖ / ‖Aᴴy‖ after each iteration. With an L1 prior, the image's relative change.
  std::vector<double> residuals;
  /// False only if `tolerance` was given and not reached.
  bool converged = true;
  Index coils = 0;
  /// Per coil, over all frames. For Cartesian data, those that were sampled.
  Index samples = 0;
  /// Where the work ran.
  Device device;

  /// With a basis or several sets, the unknowns that `image` is made from: (coefficient or frame, set,
  /// *shape), without an axis that the job lacks. Otherwise empty.
  Array<Complex64> components;
  double time_lambda = 0;
  /// The magnitude that is typical where the image is bright, from a first estimate. 0 if nothing needed it.
  double image_level = 0;
  /// The standard deviation of the noise in a sample, as given or estimated. Unset if nothing needed it.
  std::optional<double> noise_level;
  /// The coils that were solved for, after compression.
  Index virtual_coils = 0;
  /// With `correct_delays`: xx, yy and xy, in samples.
  std::optional<std::array<double, 3>> delays;
  int segments = 0;
  Index coil_batches = 1;
  /// In the order in which they ran.
  std::vector<StageTime> timings;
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
