#include "mri/field_map.hpp"

#include <algorithm>
#include <cmath>

namespace lanewise::mri {
namespace {

/// Convolves with exp(−distance / reach) along each axis.
void blur(std::vector<float>& values, const Extent& extent, double reach) {
  const auto carried = static_cast<float>(std::exp(-1 / reach));
  Index stride = 1;
  for (int axis = 2; axis >= 0; stride *= extent[axis--]) {
    const Index span = stride * extent[axis];
    for (float* line = values.data(); line != values.data() + values.size(); line += span) {
      for (Index i = stride; i < span; ++i) line[i] += carried * (line[i - stride] - line[i]);
      for (Index i = span - stride - 1; i >= 0; --i) line[i] += carried * (line[i + stride] - line[i]);
    }
  }
}

/// A narrow blur, with a faint, wide skirt that carries steady values outwards.
std::vector<float> spread(std::vector<float> values, const Extent& extent) {
  constexpr double near = 1.5;
  constexpr double far = 6;
  constexpr float skirt = 0.02F;
  blur(values, extent, near);
  std::vector<float> wide = values;
  blur(wide, extent, far);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += skirt * wide[i];
  return values;
}

}  // namespace

void smooth_if_noisy(std::vector<float>& hertz, const Extent& extent, double seconds) {
  constexpr double harmless_turns = 2e-3;
  const Index size = volume(extent);
  const Index length = extent[2];
  if (length < 5) return;

  // A fourth difference leaves the noise and little else. Zeros are where a mask has been.
  std::vector<float> variance(size);
  std::vector<float> measured;
  for (Index i = 0; i < size; ++i) {
    const float* at = &hertz[i - (i % length) + std::clamp<Index>(i % length, 2, length - 3)];
    if (std::find(at - 2, at + 3, 0.0F) != at + 3) continue;
    const float difference = at[-2] + at[2] - (4 * (at[-1] + at[1])) + (6 * at[0]);
    measured.push_back(variance[i] = difference * difference / 70);
  }
  if (measured.empty()) return;
  const auto quantile = [&](Index parts) {
    const auto place = measured.begin() + (std::ssize(measured) / parts);
    std::ranges::nth_element(measured, place);
    return *place;
  };
  const float typical = quantile(2);
  if (std::sqrt(typical) * seconds < harmless_turns) return;
  const float steady = std::max(quantile(10), 1e-6F * typical);

  blur(variance, extent, 1);
  std::vector<float> weights(size);
  for (Index i = 0; i < size; ++i) {
    const float trust = steady / (steady + variance[i]);
    weights[i] = hertz[i] != 0 ? trust * trust : 0;
  }
  const std::vector<float> totals = spread(weights, extent);
  // A mean lags behind a slope at the object's edge, so a second round takes up what the first has left.
  std::vector<float> smooth(size);
  for (int round = 0; round < 2; ++round) {
    std::vector<float> left(size);
    for (Index i = 0; i < size; ++i) left[i] = weights[i] * (hertz[i] - smooth[i]);
    left = spread(std::move(left), extent);
    for (Index i = 0; i < size; ++i) smooth[i] += totals[i] > 1e-30F ? left[i] / totals[i] : 0;
  }
  hertz = std::move(smooth);
}

}  // namespace lanewise::mri
