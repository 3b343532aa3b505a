#pragma once

#include <mutex>
#include <optional>
#include <string_view>

#include "lanewise/nufft.hpp"
#include "nufft/point_spread.hpp"
#include "nufft/trajectory.hpp"

namespace lanewise::nufft {

/// What a reusable, public transform keeps between calls.
class Operator {
 public:
  /// Waits for the device, so that later calls may use any stream.
  Operator(const Context& context, const View<const float>& trajectory, const Shape& shape,
           const NufftOptions& options);

  [[nodiscard]] Context enter(const Execution& execution) const { return {execution, device_, target_}; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Shape& image_shape() const { return image_shape_; }
  [[nodiscard]] const Shape& sample_shape() const { return trajectory_.sample_shape(); }
  [[nodiscard]] const Plan<float>& plan() const { return plan_; }

  /// `maps` may be null.
  void normal(const Context& context, const View<const Complex64>& image, const View<Complex64>& result,
              const Cfloat* maps, Index coils) const;

 private:
  const fft::Convolution<float>& convolution(const Context& context) const;

  Device device_;
  Target target_;
  Shape image_shape_;
  Trajectory<float> trajectory_;
  Sampling<float> sampling_;
  Plan<float> plan_;
  mutable std::mutex mutex_;
  mutable std::optional<fft::Convolution<float>> convolution_;
};

/// Checks that `in` is a batch of `in_item` and `out` the same batch of `out_item`, and counts its members.
Index count_batch(std::string_view in_name, const Shape& in, const Shape& in_item, const Shape& out,
                  const Shape& out_item);

}  // namespace lanewise::nufft
