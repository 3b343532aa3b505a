// Reads scipy.fft's arguments by SciPy's rules, and refuses them in its words. In Python this would take
// longer than a short transform does.
#pragma once

#include "casters.hpp"
#include "lanewise/error.hpp"
#include "lanewise/fft.hpp"

namespace lanewise::python {

/// SciPy raises IndexError for a bad `axis` and ValueError for bad `axes`. This becomes both.
class AxisError : public Error {
 public:
  using Error::Error;
};

/// Bits of the number by which Python names a function.
struct FftKind {
  int bits;

  [[nodiscard]] bool inverse() const { return (bits & 1) != 0; }
  [[nodiscard]] bool real() const { return (bits & 2) != 0; }
  /// Whether it takes `s` and `axes`, and not `n` and `axis`.
  [[nodiscard]] bool several_axes() const { return (bits & 4) != 0; }
};

/// All that a plan depends on.
struct FftRequest {
  /// Of the signal.
  Shape shape;
  /// Empty: there is nothing to transform.
  std::vector<int> axes;
  FftNorm norm = FftNorm::backward;
  bool real = false;
  bool double_precision = false;
  Device device;

  bool operator==(const FftRequest&) const = default;
};

FftRequest read_fft_request(const Shape& input, FftKind kind, nb::handle lengths, nb::handle axes,
                            nb::handle norm);
/// The `threads` of an Execution. Negative counts wrap round the number of CPUs.
int read_workers(nb::handle workers);

}  // namespace lanewise::python
