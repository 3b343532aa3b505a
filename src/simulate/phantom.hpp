// The object and its coils. Positions are in fields of view from the centre pixel, and frequencies in cycles
// per field of view. Components follow the image's axes; in 2D the third is zero.
#pragma once

#include <array>
#include <vector>

#include "lanes/complex.hpp"
#include "lanewise/device.hpp"

namespace lanewise::mri {

using Point = std::array<float, 3>;

/// An ellipse in 2D.
struct Ellipsoid {
  /// Added to that of the others where they overlap.
  float intensity;
  Point centre;
  Point radii;
  /// The direction of its first axis, in the plane of the image's first two.
  Cfloat heading;
};

struct Phantom {
  int rank;
  std::array<Ellipsoid, 10> parts;
};

Phantom shepp_logan(int rank);

/// Map c is Σ_w weights[c, w] · exp(2πi frequencies[w] · r). All coils share the waves, and so the shifted
/// transforms of the phantom that their k-space is made of.
struct CoilWaves {
  static constexpr int max_count = 16;
  int count;
  std::array<Point, max_count> frequencies;
  Index coils;
  /// (coil, wave), on the kernel's device.
  const Cfloat* weights;
};

/// The waves of an array of coils around the object, without their weights.
CoilWaves coil_waves(int rank, Index coils);
/// Weights with which the maps have unit norm over the coils, everywhere.
std::vector<Cfloat> coil_weights(int rank, const CoilWaves& waves);

/// Kernel: scale · ∫ map(r) phantom(r) exp(−2πi k · r) dr for every coil and sample.
struct PhantomKspace {
  Phantom phantom;
  CoilWaves waves;
  float scale;
  Index samples;
  /// (d, sample)
  const float* trajectory;
  /// (coil, sample)
  Cfloat* kspace;
};

/// Kernel: the phantom averaged over each pixel, and the maps at its centre.
struct PhantomImage {
  Phantom phantom;
  CoilWaves waves;
  /// In 2D the third is 1.
  std::array<Index, 3> lengths;
  /// The position of each pixel along the image's last axis.
  const float* columns;
  Cfloat* image;
  Cfloat* maps;
};

LANEWISE_INLINE float pixel_position(Index pixel, Index length) {
  const Index centre = length / 2;
  return static_cast<float>(pixel - centre) / static_cast<float>(length);
}

}  // namespace lanewise::mri
