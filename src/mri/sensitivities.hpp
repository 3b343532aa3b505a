#pragma once

#include <string_view>
#include <vector>

#include "mri/budget.hpp"

namespace lanewise::mri {

/// An array with the coils first, known to be finite, that need not fit the device.
class CoilArray {
 public:
  /// Waits for the device. Unless it `holds` a copy there, it reads `view` for as long as it lives.
  /// Several frames lie along the second axis.
  CoilArray(const Context& context, const View<const Complex64>& view, std::string_view name, Index batch,
            bool holds, Index frames = 1);

  [[nodiscard]] const View<const Complex64>& view() const { return view_; }
  /// `CoilData::scale`
  [[nodiscard]] float scale() const { return data_.scale; }
  [[nodiscard]] bool all_zero() const { return data_.all_zero; }

 private:
  View<const Complex64> view_;
  CoilData data_;
};

/// The coil maps of a problem. An image has one part for each set: (set, pixels).
class Sensitivities {
 public:
  Sensitivities(const Context& context, const Problem& problem, const Budget& budget, bool estimated);

  [[nodiscard]] Index sets() const { return std::ssize(sets_); }
  /// `MapPower::typical`
  [[nodiscard]] double power() const { return power_; }
  /// `BalanceMaps::balance`
  [[nodiscard]] const Cfloat* balance() const { return balance_.data(); }
  /// 1 where a coil sees the image, and otherwise 0. Null if they see all of it.
  [[nodiscard]] const float* support() const { return support_.data(); }

  [[nodiscard]] Input<Complex64> take(const Context& context, Index set, Index first, Index coils) const;
  /// coil_images ← Σ map · image, over the sets.
  void expand(const Context& context, const Cfloat* image, Index first, Index coils,
              Cfloat* coil_images) const;
  /// image ← Σ conj(map) · coil_images · scale, and from the second batch on adds that.
  void combine(const Context& context, const Cfloat* coil_images, Index first, Index coils, float scale,
               Cfloat* image) const;

 private:
  Index pixels_;
  std::vector<CoilArray> sets_;
  Buffer<Cfloat> balance_;
  Buffer<float> support_;
  double power_ = 1;
};

}  // namespace lanewise::mri
