#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"

namespace lanewise {

/// Which part of the linear convolution is kept, as in SciPy.
enum class ConvolveMode : std::uint8_t {
  full,   ///< wherever the signal and the kernel overlap
  same,   ///< the middle, of the signal's shape
  valid,  ///< wherever one covers the other whole
};

/// Reads "full", "same" or "valid".
ConvolveMode parse_convolve_mode(std::string_view name);

struct ConvolveOptions {
  ConvolveMode mode = ConvolveMode::full;
  /// Negative ones count from the last. Empty: all of them. Along the others, the arrays broadcast.
  std::vector<int> axes{};
};

/// Linear convolution with a kernel whose spectrum is computed once. T is float, double or their complex.
///
/// Arrays may have any strides and lie on any device, and several threads may call it at once.
/// `execution.device` of a call is ignored: a plan stays on the device it was made for.
template <class T>
class Convolver {
 public:
  /// `kernel` has as many axes as the signal, and is copied.
  Convolver(const View<const T>& kernel, const Shape& signal_shape, const ConvolveOptions& options = {},
            const Execution& execution = {});

  void apply(const View<const T>& signal, const View<T>& result, const Execution& execution = {}) const;

  [[nodiscard]] const Shape& signal_shape() const;
  [[nodiscard]] const Shape& result_shape() const;
  [[nodiscard]] Device device() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace lanewise
