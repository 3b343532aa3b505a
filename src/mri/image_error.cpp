#include "lanewise/image_error.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"

namespace lanewise::mri {

double magnitude_error(const View<const Complex64>& image, const View<const Complex64>& reference,
                       const Execution& execution) {
  require(image.shape == reference.shape, "the image is {}, but the reference is {}", image.shape,
          reference.shape);
  const Array<Complex64> found = to_array(image, Device::cpu(), execution);
  const Array<Complex64> known = to_array(reference, Device::cpu(), execution);
  double found_energy = 0;
  double known_energy = 0;
  double overlap = 0;
  for (Index i = 0, count = found.size(); i < count; ++i) {
    const double a = std::norm(std::complex<double>(found.data()[i]));
    const double b = std::norm(std::complex<double>(known.data()[i]));
    found_energy += a;
    known_energy += b;
    overlap += std::sqrt(a * b);
  }
  require(std::isfinite(known_energy) && known_energy > 0, "the reference is all zeros, or is not finite");
  if (found_energy == 0) return 1;
  return std::sqrt(std::max(1 - overlap * overlap / (found_energy * known_energy), 0.0));
}

}  // namespace lanewise::mri
