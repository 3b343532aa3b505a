#include "fft/volume_transform.hpp"

#include <algorithm>

namespace lanewise::fft {
namespace {

/// The strides of the batch and of the three axes.
std::array<Index, 4> strides_of(const Extent& extent) {
  return {volume(extent), extent[1] * extent[2], extent[2], 1};
}

}  // namespace

template <class T>
VolumeTransform<T>::VolumeTransform(const Context& context, const std::array<LineSpec, 3>& specs) {
  for (int axis = 0; axis < 3; ++axis) {
    in_[axis] = specs[axis].inputs;
    out_[axis] = specs[axis].outputs;
    if (specs[axis].length == 1 && axis != 2) continue;
    axes_[axis] = {context, specs[axis]};
    order_.push_back(axis);
  }
  // The last axis needs transposes, so it goes where the lines are fewest.
  if (volume(out_) >= volume(in_)) std::ranges::reverse(order_);
}

template <class T>
void VolumeTransform<T>::apply(const Context& context, Index batch, const Complex<T>* in,
                               Complex<T>* out) const {
  const bool crops = volume(out_) < volume(in_);
  Complex<T>* work = crops ? const_cast<Complex<T>*>(in) : out;
  Extent filled = in_;
  for (const int axis : order_) {
    const bool first = axis == order_.front();
    const bool last = axis == order_.back();
    const auto from = strides_of(first || crops ? in_ : out_);
    const auto to = strides_of(last || !crops ? out_ : in_);
    Extent lines{batch};
    LineLayout from_layout{.strides = {from[0]}, .step = from[axis + 1]};
    LineLayout to_layout{.strides = {to[0]}, .step = to[axis + 1]};
    for (int other = 0, slot = 1; other < 3; ++other) {
      if (other == axis) continue;
      lines[slot] = filled[other];
      from_layout.strides[slot] = from[other + 1];
      to_layout.strides[slot++] = to[other + 1];
    }
    axes_[axis].apply(context, lines, first ? in : work, from_layout, last ? out : work, to_layout);
    filled[axis] = out_[axis];
  }
}

std::array<LineSpec, 3> centred_specs(const Extent& extent, Sign sign, double scale) {
  std::array<LineSpec, 3> specs;
  for (int axis = 0; axis < 3; ++axis) {
    const auto length = static_cast<int>(extent[axis]);
    specs[axis] = {.length = length, .sign = sign, .in_centre = length / 2, .out_centre = length / 2};
  }
  if (scale != 1) specs[2].out_scale.assign(extent[2], scale);
  return specs;
}

template class VolumeTransform<float>;
template class VolumeTransform<double>;

}  // namespace lanewise::fft
