#pragma once

#include <mutex>
#include <optional>
#include <string_view>

#include "core/fork.hpp"
#include "core/workspace.hpp"
#include "lanewise/convolve.hpp"
#include "lanewise/nufft.hpp"
#include "nufft/point_spread.hpp"
#include "nufft/trajectory.hpp"

namespace lanewise::nufft {

/// What a reusable, public transform keeps between calls.
template <class T>
class Operator {
 public:
  using Value = std::complex<T>;

  /// Waits for the device, so that later calls may use any stream.
  Operator(const Context& context, const View<const T>& trajectory, const Shape& shape,
           const NufftOptions& options);

  [[nodiscard]] Context enter(const Execution& execution) const { return {execution, device_, target_}; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Shape& image_shape() const { return image_shape_; }
  [[nodiscard]] const Shape& sample_shape() const { return trajectory_.sample_shape(); }
  [[nodiscard]] const Plan<T>& plan() const { return plan_; }

  /// `maps` may be null.
  void normal(const Context& context, const View<const Value>& image, const View<Value>& result,
              const Complex<T>* maps, Index coils) const;

 private:
  const fft::Convolution<T>& convolution(const Context& context) const;
  /// The normal operator of a one-dimensional image, which may be of any length.
  Convolver<Value> line_convolver(const Context& context, Index lines) const;

  Device device_;
  Target target_;
  Shape image_shape_;
  double tolerance_;
  Trajectory<T> trajectory_;
  Sampling<T> sampling_;
  Plan<T> plan_;
  SharedWorkspace workspace_;
  mutable CacheMutex mutex_;
  mutable std::optional<fft::Convolution<T>> convolution_;
  mutable Buffer<Complex<T>> line_kernel_;
  mutable std::optional<Convolver<Value>> line_convolver_;
};

/// Checks that `in` is a batch of `in_item` and `out` the same batch of `out_item`, and counts its members.
Index count_batch(std::string_view in_name, const Shape& in, const Shape& in_item, const Shape& out,
                  const Shape& out_item);

}  // namespace lanewise::nufft
