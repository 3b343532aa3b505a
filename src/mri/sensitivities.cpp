#include "mri/sensitivities.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "mri/coils.hpp"
#include "mri/layout.hpp"

namespace lanewise::mri {

CoilArray::CoilArray(const Context& context, const View<const Complex64>& view, std::string_view name,
                     Index batch, bool holds, Index frames)
    : view_(view) {
  if (holds) {
    data_ = {context, view, name};
    view_ = {reinterpret_cast<const Complex64*>(data_.values.data()), view.shape, context.device()};
    return;
  }
  for (Index frame = 0; frame < frames; ++frame) {
    for (Index first = 0; first < view.shape[0]; first += batch) {
      const auto coils = range_of(view, first, std::min(batch, view.shape[0] - first));
      const CoilData part(context, frames > 1 ? item_of(coils, frame, 1) : coils, name, first);
      if (part.all_zero) continue;
      data_.scale = data_.all_zero ? part.scale : std::min(data_.scale, part.scale);
      data_.all_zero = false;
    }
  }
}

Sensitivities::Sensitivities(const Context& context, const Problem& problem, const Budget& budget,
                             bool estimated)
    : pixels_(problem.pixels()),
      balance_(context, std::ssize(problem.maps) * pixels_),
      support_(context, balance_.size()) {
  for (const View<const Complex64>& set : problem.maps) {
    sets_.emplace_back(context, set, "the maps", budget.batch, budget.holds_maps);
    for (Index first = 0; first < problem.coils; first += budget.batch) {
      const Index coils = std::min(budget.batch, problem.coils - first);
      run(context, CombineCoils{.images = take(context, sets() - 1, first, coils).data(),
                                .maps = nullptr,
                                .coils = coils,
                                .pixels = pixels_,
                                .scale = sets_[0].scale(),
                                .first = first == 0,
                                .sum = balance_.data() + ((sets() - 1) * pixels_)});
    }
  }

  const Buffer<MapPower> found(context, 1);
  const auto scratch = ReductionScratch::make(context);
  run(context, BalanceMaps{.sets = sets(),
                           .pixels = pixels_,
                           .scratch = scratch.data(),
                           .power = found.data(),
                           .balance = balance_.data(),
                           .support = support_.data()});
  const MapPower power = found.to_host(context)[0];
  require(power.pixels > 0, "{}",
          estimated ? "no coil maps could be estimated: the centre of k-space holds no consistent signal"
                    : "the maps are zero everywhere");
  power_ = power.typical / sets_[0].scale() / sets_[0].scale();
  require(power_ > 1e-24 && power_ < 1e24, "the maps have a norm of about {:.3g}; expected 1e-12 to 1e12",
          std::sqrt(power_));
  if (sets() == 1 && std::llround(power.pixels) == pixels_) support_ = {};
}

Input<Complex64> Sensitivities::take(const Context& context, Index set, Index first, Index coils) const {
  return {context, range_of(sets_[set].view(), first, coils)};
}

void Sensitivities::expand(const Context& context, const Cfloat* image, Index first, Index coils,
                           Cfloat* coil_images) const {
  for (Index set = 0; set < sets(); ++set) {
    run(context, MultiplyCoils{.in = take(context, set, first, coils).data(),
                               .coils = coils,
                               .pixels = pixels_,
                               .image = image + (set * pixels_),
                               .out = coil_images,
                               .adds = set > 0});
  }
}

void Sensitivities::combine(const Context& context, const Cfloat* coil_images, Index first, Index coils,
                            float scale, Cfloat* image) const {
  for (Index set = 0; set < sets(); ++set) {
    run(context, CombineCoils{.images = coil_images,
                              .maps = take(context, set, first, coils).data(),
                              .coils = coils,
                              .pixels = pixels_,
                              .scale = scale,
                              .first = first == 0,
                              .sum = image + (set * pixels_)});
  }
}

}  // namespace lanewise::mri
