#include "io/frame_phases.hpp"

#include <cmath>

#include "lanes/dispatch.hpp"
#include "mri/coils.hpp"

namespace lanewise::io {

void match_phase(const Complex64* reference, Array<Complex64>& maps,
                 std::initializer_list<Array<Complex64>*> images, const Execution& execution) {
  const Context host(execution, Device::cpu());
  const Index coils = maps.shape().front();
  const Index pixels = maps.size() / coils;
  std::vector<Cfloat> turns(pixels);
  run(host, mri::CombineCoils{.images = reinterpret_cast<const Cfloat*>(maps.data()),
                              .maps = reinterpret_cast<const Cfloat*>(reference),
                              .coils = coils,
                              .pixels = pixels,
                              .scale = 1,
                              .first = true,
                              .sum = turns.data()});
  for (Cfloat& turn : turns) {
    const float length = std::sqrt((turn.re * turn.re) + (turn.im * turn.im));
    // Where either is cropped there is nothing to match.
    turn = length > 1e-6F ? Cfloat{turn.re / length, turn.im / length} : Cfloat{1, 0};
  }
  const auto apply = [&](Array<Complex64>& array) {
    if (array.empty()) return;
    auto* values = reinterpret_cast<Cfloat*>(array.data());
    run(host, mri::MultiplyCoils{.in = values,
                                 .coils = array.size() / pixels,
                                 .pixels = pixels,
                                 .image = turns.data(),
                                 .out = values});
  };
  for (Array<Complex64>* image : images) apply(*image);
  for (Cfloat& turn : turns) turn.im = -turn.im;
  apply(maps);
}

}  // namespace lanewise::io
