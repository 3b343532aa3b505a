#include "fft/convolution.hpp"

#include <algorithm>

namespace lanewise::fft {
namespace {

const GpuLine& gpu_line_for(Index length) {
  return *std::ranges::find_if(gpu_lines, [&](const GpuLine& line) { return line.size() >= length; });
}

std::vector<int> radices_for(Target target, int size) {
  if (target == Target::cuda) {
    const GpuLine& line = gpu_line_for(size);
    return line.middle == 1 ? std::vector{line.first, line.last}
                            : std::vector{line.first, line.middle, line.last};
  }
  // The opening pass is a power of two, and at least one pass follows it. Its two shifts keep so many rows in
  // flight that a radix past 8 overflows the registers and the sets of the L1 cache.
  std::vector<int> best;
  for (const int opening : {8, 4, 2}) {
    if (size % opening != 0 || size == opening) continue;
    std::vector<int> radices = choose_radices(size / opening, target);
    radices.insert(radices.begin(), opening);
    if (best.empty() || radices.size() < best.size()) best = radices;
  }
  return best;
}

/// Complex numbers of workspace for one coil, and how many coils to take at once. More coils share each read
/// of the image and the spectrum.
struct Grouping {
  Index slice_points;
  Index slices;
};

template <class T>
Grouping group_slices(Target target, const Extent& extent, Index slices) {
  const Index budget_bytes = target == Target::cuda ? 1'650'000'000 : 1'100'000'000;
  const auto padded = [&](int axis) { return 2 * Convolution<T>::size_for(target, extent[axis]); };
  Index points = padded(1) * extent[2];
  if (target == Target::cuda) {
    points = extent[0] * (extent[1] + (extent[0] > 1 ? padded(1) : 0)) * padded(2);
  } else if (extent[0] > 1) {
    points = padded(0) * extent[1] * extent[2];
  }
  const Index fitting = std::clamp<Index>(budget_bytes / (points * Index{sizeof(Complex<T>)}), 1, slices);
  return {.slice_points = points, .slices = ceil_div(slices, ceil_div(slices, fitting))};
}

}  // namespace

template <class T>
Index Convolution<T>::size_for(Target target, Index length) {
  if (target == Target::cuda) return gpu_line_for(length).size();
  Index size = round_up<Index>(length, 4);
  while (!is_smooth(size)) size += 4;
  return size;
}

template <class T>
Index Convolution<T>::bytes_needed(Target target, const Extent& extent, Index slices) {
  Index cells = 1;
  for (const Index length : extent) cells *= length > 1 ? 2 * size_for(target, length) : 1;
  const Grouping grouping = group_slices<T>(target, extent, slices);
  return (cells + (2 * grouping.slice_points * grouping.slices)) * Index{sizeof(T)};
}

template <class T>
Convolution<T>::Convolution(const Context& context, const Extent& extent, const std::array<int, 3>& shifts)
    : extent_(extent) {
  for (int axis = extent[0] == 1 ? 1 : 0; axis < 3; ++axis) {
    const auto size = static_cast<int>(size_for(context.target(), extent[axis]));
    plans_[axis] = {context, radices_for(context.target(), size), shifts[axis]};
  }

  // The spectrum lies in the order that the kernels read it, so the transforms never undo their digit
  // reversal.
  const Extent size = sizes();
  const Index lanes = context.on_gpu() ? 1 : vector_bytes(context.target()) / Index{sizeof(T)};
  const Index rows = round_up(size[1], lanes);
  const Index columns = size[2] * this->shifts(2);
  const Index plane = rows * this->shifts(1) * columns;
  const auto offset = [&](int axis, Index position) {
    if (axis == 0) return position * plane;
    if (axis == 1) {
      const Index row = (position / size[1] * rows) + (position % size[1]);
      return (row / lanes * columns * lanes) + (row % lanes);
    }
    if (!context.on_gpu()) return position * lanes;
    // Neighbouring threads hold neighbouring butterflies of the last pass.
    const Index last = gpu_line_for(size[2]).last;
    return (position % last * (columns / last)) + (position / last);
  };
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<Index> table(size[axis] * this->shifts(axis));
    for (int f = 0; f < std::ssize(table); ++f) table[f] = offset(axis, plans_[axis].position(f));
    offsets_[axis] = {context, table};
  }
  const Index cells = size[0] * this->shifts(0) * plane;
  spectrum_ = rows == size[1] ? Buffer<T>(context, cells) : Buffer<T>::zeros(context, cells);
}

template <class T>
Extent Convolution<T>::sizes() const {
  return {plans_[0].passes().size, plans_[1].passes().size, plans_[2].passes().size};
}

template <class T>
void Convolution<T>::apply(const Context& context, const ConvolutionOperands<T>& operands,
                           Buffer<std::byte>& workspace) const {
  const bool has_maps = operands.maps != nullptr;
  if (operands.images == 0) return;
  Convolve<T> job{
      operands,
      extent_,
      {plans_[0].passes(), plans_[1].passes(), plans_[2].passes()},
      spectrum_.data(),
      group_slices<T>(context.target(), extent_, has_maps ? operands.coils : operands.images).slices,
      &workspace};
  if (!has_maps) {
    run(context, job);
    return;
  }
  job.images = 1;
  for (Index image = 0; image < operands.images; ++image) {
    job.image = operands.image + (image * volume(extent_));
    job.result = operands.result + (image * volume(extent_));
    run(context, job);
  }
}

template class Convolution<float>;

}  // namespace lanewise::fft
