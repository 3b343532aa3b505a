#include "fft/convolution.hpp"

#include <algorithm>

namespace lanewise::fft {
namespace {

template <class T>
const GpuLine& gpu_line_for(Index length) {
  return *std::ranges::find_if(
      gpu_lines, [&](const GpuLine& line) { return is_compiled<T>(line) && line.size() >= length; });
}

template <class T>
std::vector<int> radices_for(Target target, int size) {
  if (target == Target::cuda) {
    const GpuLine& line = gpu_line_for<T>(size);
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

/// The transforms' lengths. A plane has none along its first axis.
template <class T>
Extent sizes_of(Target target, const ConvolutionShape& shape) {
  Extent sizes{};
  for (int axis = 0; axis < 3; ++axis) {
    sizes[axis] =
        axis == 0 && shape.lengths[0] == 1 ? 1 : Convolution<T>::size_for(target, shape.lengths[axis]);
  }
  return sizes;
}

/// The workspace for one slice, and how many to take at once. More coils share each read of the image and the
/// spectrum.
struct Grouping {
  Index slice_bytes;
  Index slices;
};

template <class T>
Grouping group_slices(Target target, const ConvolutionShape& shape, const Extent& sizes, Index slices) {
  const auto padded = [&](int axis) { return shape.shifts[axis] * sizes[axis]; };
  const auto longer = [&](int axis) { return std::max(shape.image[axis], shape.result[axis]); };
  Index points = padded(1) * longer(2);
  if (target == Target::cuda) {
    points = longer(0) * (longer(1) + (sizes[0] > 1 ? padded(1) : 0)) * padded(2) *
             (shape.image == shape.result ? 1 : 2);
  } else if (sizes[0] > 1) {
    points = padded(0) * longer(1) * longer(2);
  }
  const Index bytes = points * Index{sizeof(Complex<T>)};
  const Index budget_bytes = target == Target::cuda ? 1'650'000'000 : 1'100'000'000;
  const Index fitting = std::clamp<Index>(budget_bytes / bytes, 1, slices);
  return {.slice_bytes = bytes, .slices = ceil_div(slices, ceil_div(slices, fitting))};
}

/// The spectrum lies in the order that the kernels read it, so the transforms never undo their digit
/// reversal.
template <class T>
class SpectrumLayout {
 public:
  SpectrumLayout(Target target, const ConvolutionShape& shape, const Extent& sizes)
      : lanes_(target == Target::cuda ? 1 : vector_bytes(target) / Index{sizeof(T)}),
        vector_(shape.complex_spectrum ? 2 * lanes_ : lanes_),
        height_(sizes[1]),
        columns_(sizes[2] * shape.shifts[2]),
        plane_(ceil_div(height_, lanes_) * shape.shifts[1] * columns_ * vector_),
        size_(sizes[0] * shape.shifts[0] * plane_),
        // Neighbouring CUDA threads hold neighbouring butterflies of the last pass.
        interleave_(target == Target::cuda ? gpu_line_for<T>(sizes[2]).last : 1) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool has_gaps() const { return height_ % lanes_ != 0; }
  [[nodiscard]] Index to_imaginary() const { return vector_ - lanes_; }

  [[nodiscard]] Index offset(int axis, Index position) const {
    if (axis == 0) return position * plane_;
    if (axis == 2)
      return ((position % interleave_ * (columns_ / interleave_)) + (position / interleave_)) * vector_;
    const Index row = (position / height_ * round_up(height_, lanes_)) + (position % height_);
    return (row / lanes_ * columns_ * vector_) + (row % lanes_);
  }

 private:
  Index lanes_;
  Index vector_;
  Index height_;
  Index columns_;
  Index plane_;
  Index size_;
  Index interleave_;
};

}  // namespace

template <class T>
Index Convolution<T>::size_for(Target target, Index length) {
  if (target == Target::cuda) return gpu_line_for<T>(length).size();
  auto size = round_up<Index>(length, 4);
  while (!is_smooth(size)) size += 4;
  return size;
}

template <class T>
Index Convolution<T>::bytes_needed(Target target, const ConvolutionShape& shape, Index slices) {
  const Extent sizes = sizes_of<T>(target, shape);
  const Grouping grouping = group_slices<T>(target, shape, sizes, slices);
  const Index folded = volume(sizes) * shape.shifts[1] * shape.shifts[2] * Index{sizeof(Complex<T>)};
  return (SpectrumLayout<T>(target, shape, sizes).size() * Index{sizeof(T)}) +
         std::max(folded, grouping.slice_bytes * grouping.slices);
}

template <class T>
Convolution<T>::Convolution(const Context& context, const ConvolutionShape& shape,
                            const LaggedKernel<T>& kernel, const Inversion<T>& inversion)
    : shape_(shape) {
  const Extent sizes = sizes_of<T>(context.target(), shape);
  const SpectrumLayout<T> layout(context.target(), shape, sizes);
  std::array<Buffer<Index>, 3> offsets;
  double cells = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (sizes[axis] > 1)
      plans_[axis] = {context, radices_for<T>(context.target(), static_cast<int>(sizes[axis])),
                      shape.shifts[axis]};
    std::vector<Index> table(sizes[axis] * shape.shifts[axis]);
    for (int f = 0; f < std::ssize(table); ++f) table[f] = layout.offset(axis, plans_[axis].position(f));
    offsets[axis] = {context, table};
    cells *= static_cast<double>(table.size());
  }
  spectrum_ =
      layout.has_gaps() ? Buffer<T>::zeros(context, layout.size()) : Buffer<T>(context, layout.size());
  for_each_spectrum<T>(
      context, kernel, sizes, shape.shifts, [&](int shift, const Buffer<Complex<T>>& spectra) {
        run(context, PlaceSpectrum<T>{.sizes = sizes,
                                      .shifts = shape.shifts,
                                      .first_shift = shift,
                                      .offsets = {offsets[0].data(), offsets[1].data(), offsets[2].data()},
                                      .to_imaginary = layout.to_imaginary(),
                                      .spectra = spectra.data(),
                                      .inversion = inversion,
                                      .scale = static_cast<T>(1 / cells),
                                      .placed = spectrum_.data()});
      });
}

template <class T>
void Convolution<T>::apply(const Context& context, const ConvolutionOperands<T>& operands,
                           Buffer<std::byte>& workspace) const {
  const bool has_maps = operands.maps != nullptr;
  if (operands.images == 0) return;
  const Extent sizes{plans_[0].passes().size, plans_[1].passes().size, plans_[2].passes().size};
  Convolve<T> job{
      operands,
      shape_.image,
      shape_.result,
      {plans_[0].passes(), plans_[1].passes(), plans_[2].passes()},
      spectrum_.data(),
      shape_.complex_spectrum,
      group_slices<T>(context.target(), shape_, sizes, has_maps ? operands.coils : operands.images).slices,
      &workspace};
  if (!has_maps) {
    run(context, job);
    return;
  }
  job.images = 1;
  for (Index image = 0; image < operands.images; ++image) {
    job.image = operands.image + (image * volume(shape_.image));
    job.result = operands.result + (image * volume(shape_.image));
    run(context, job);
  }
}

template class Convolution<float>;
template class Convolution<double>;

}  // namespace lanewise::fft
