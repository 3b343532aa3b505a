// From the textbook loop for  Fᴴd[n] = Σ conj(φ[m]) · d[m] · exp(2πi k[m]·x[n])  to Lanewise's, a rung at a
// time. docs/tutorials/ladder.md goes with it.
#pragma once

#include <complex>
#include <functional>
#include <string>
#include <vector>

#include "lanewise/device.hpp"

namespace ladder {

/// Random samples of a cube's k-space, and the voxels at which the sum is wanted.
struct Problem {
  /// The loops take `voxel_count` voxels, scattered evenly through the cube.
  Problem(int cube_size, int sample_count, int voxel_count);

  [[nodiscard]] int samples() const { return static_cast<int>(kx.size()); }
  [[nodiscard]] int voxels() const { return static_cast<int>(x.size()); }
  [[nodiscard]] int cube_voxels() const { return size * size * size; }

  int size;
  /// In cycles per field of view.
  std::vector<float> kx, ky, kz;
  std::vector<std::complex<float>> phi, d;
  /// Each voxel's place in the cube's row-major order, and its position in fields of view.
  std::vector<int> place;
  std::vector<float> x, y, z;
};

struct Result {
  /// For the whole cube: a loop that took only some voxels is scaled up.
  double seconds = 0;
  std::vector<std::complex<float>> sums;
};

struct Rung {
  std::string name;
  std::function<Result(const Problem&)> climb;
};

std::vector<Rung> cpu_loops();
std::vector<Rung> gpu_loops();
/// The top rung: `lanewise::Nudft`.
Result factored(const Problem& problem, lanewise::Device device);
/// Every rung that runs on `device`, slowest first.
std::vector<Rung> rungs(lanewise::Device device);

/// The shortest of the runs that fit in a tenth of a second: at least two, unless they are long.
double seconds_for(const std::function<void()>& work);
/// In the 2-norm, against sums in double at about 256 of the voxels.
double relative_error(const Problem& problem, const Result& result);

}  // namespace ladder
