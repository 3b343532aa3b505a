#include "simulate/phantom.hpp"

#include <algorithm>
#include <numbers>

namespace lanewise::mri {
namespace {

/// As it is usually tabulated: in [−1, 1], with x to the right and y up, as pictures show the first two axes.
struct Part {
  float intensity;
  Point radii;
  Point centre;
  double degrees;
};

/// Shepp and Logan's head, with the raised contrast that is customary in MRI.
constexpr std::array<Part, 10> head{{
    {1.0F, {0.69F, 0.92F, 0.81F}, {0, 0, 0}, 0},
    {-0.8F, {0.6624F, 0.874F, 0.78F}, {0, -0.0184F, 0}, 0},
    {-0.2F, {0.11F, 0.31F, 0.22F}, {0.22F, 0, 0}, -18},
    {-0.2F, {0.16F, 0.41F, 0.28F}, {-0.22F, 0, 0}, 18},
    {0.1F, {0.21F, 0.25F, 0.41F}, {0, 0.35F, -0.15F}, 0},
    {0.1F, {0.046F, 0.046F, 0.05F}, {0, 0.1F, 0.25F}, 0},
    {0.1F, {0.046F, 0.046F, 0.05F}, {0, -0.1F, 0.25F}, 0},
    {0.1F, {0.046F, 0.023F, 0.05F}, {-0.08F, -0.605F, 0}, 0},
    {0.1F, {0.023F, 0.023F, 0.02F}, {0, -0.606F, 0}, 0},
    {0.1F, {0.023F, 0.046F, 0.02F}, {0.06F, -0.605F, 0}, 0},
}};

}  // namespace

Phantom shepp_logan(int rank) {
  Phantom phantom{.rank = rank, .parts = {}};
  std::ranges::transform(head, phantom.parts.begin(), [rank](const Part& part) {
    return Ellipsoid{.intensity = part.intensity,
                     .centre = {part.centre[0] / 2, part.centre[1] / 2, rank == 3 ? part.centre[2] / 2 : 0},
                     .radii = {part.radii[0] / 2, part.radii[1] / 2, part.radii[2] / 2},
                     .heading = to_complex<float>(std::polar(1.0, part.degrees * std::numbers::pi / 180))};
  });
  return phantom;
}

}  // namespace lanewise::mri
