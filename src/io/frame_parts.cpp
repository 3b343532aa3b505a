#include <algorithm>

#include <numeric>
#include <span>

#include "core/require.hpp"
#include "io/cfl.hpp"
#include "io/frames.hpp"

namespace lanewise::io {
namespace {

/// Each frame's part of an array. One that lacks a dimension of the stack serves every frame along it.
template <class T>
std::vector<View<const T>> split_frames(const Arranged<T>& array, const Dataset& dataset, const Path& path) {
  const std::vector<int>& dimensions = dataset.layout.stack;
  for (int axis = 0; const int dimension : array.layout.stack) {
    const auto at = std::ranges::find(dimensions, dimension) - dimensions.begin();
    const Index expected = at < std::ssize(dimensions) ? dataset.stack[at] : 1;
    const Index found = array.view.shape[axis++];
    require<FileError>(found == expected, "{}: dimension {} has length {}; expected {}, as in the k-space",
                       path.string(), dimension, found, expected);
  }
  std::vector<View<const T>> frames{array.view};
  for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
    const bool varies = std::ranges::contains(array.layout.stack, dimensions[axis]);
    std::vector<View<const T>> parts;
    for (const View<const T>& frame : frames) {
      for (Index index = 0; index < dataset.stack[axis]; ++index) {
        parts.push_back(varies ? subview(frame, index) : frame);
      }
    }
    frames = std::move(parts);
  }
  return frames;
}

template <class T>
void give_each_frame(const Arranged<T>& array, const Path& path, std::optional<View<const T>> Frame::* member,
                     Dataset& dataset) {
  amend(dataset, [parts = split_frames(array, dataset, path), memory = array.memory, member](Index index,
                                                                                             Frame& frame) {
    frame.*member = parts[index];
    frame.memory.push_back(memory);
  });
}

/// The dimensions of the stack, or of its slices alone, that an array in NumPy's order starts with, if it has
/// `inner` axes after them.
std::vector<int> leading_stack(const Shape& shape, Index inner, const Dataset& dataset) {
  const auto count = std::clamp<Index>(std::ssize(shape) - inner, 0, std::ssize(dataset.stack));
  const bool fits = std::equal(shape.begin(), shape.begin() + count, dataset.stack.begin());
  return {dataset.layout.stack.begin(), dataset.layout.stack.begin() + (fits ? count : 0)};
}

void check_samples(const ScanFiles& files, const ArrayFile& file, const View<const Complex64>& kspace,
                   Shape samples) {
  const Format kspace_format = input_format(files.kspace);
  const bool is_cfl = kspace_format == Format::cfl;
  // These formats name the coils' axis, so no other may be taken for it.
  require<FileError>(!(is_cfl || is_raw_scan(kspace_format)) ||
                         kspace.size() / kspace.shape.front() == element_count(samples),
                     "{}: has {} samples ({}) for each of {} coils, but the trajectory {} has {} ({}){}",
                     files.kspace.string(), kspace.size() / kspace.shape.front(),
                     Shape(kspace.shape.rbegin(), kspace.shape.rend() - 1), kspace.shape.front(),
                     file.path.string(), element_count(samples), Shape(samples.rbegin(), samples.rend()),
                     is_cfl ? "; a .cfl is 1 x samples x shots x coils" : "");
  require<FileError>(kspace.size() % element_count(samples) == 0,
                     "{}: is {}; expected (coil, *samples) with the {} samples of the trajectory {}",
                     files.kspace.string(), kspace.shape, samples, file.path.string());
  std::ranges::sort(samples);
  const bool mixed = !is_raw_scan(kspace_format) && is_cfl != (file.format == Format::cfl);
  require<FileError>(
      !mixed || std::ranges::adjacent_find(samples) == samples.end(),
      "{} and {}: the samples, {}, pair up in more than one way between the two formats; bring "
      "both to one with 'lanewise convert --as'",
      files.kspace.string(), file.path.string(), samples);
}

/// In the middle of zeros: oversampling holds nothing that the image keeps.
Array<Complex64> padded(const View<const Complex64>& images, const Shape& shape) {
  Shape padded_shape = images.shape;
  std::ranges::copy_backward(shape, padded_shape.end());
  Array<Complex64> result(padded_shape);
  std::fill_n(result.data(), result.size(), Complex64{});
  copy_into(images,
            central_part(result.view(), Shape(images.shape.end() - std::ssize(shape), images.shape.end())));
  return result;
}

/// Row-major, since the solver would make such a copy of its own while this one stayed in memory; and padded
/// if they have the size of the cropped image.
void fit_to_grid(Loaded<Complex64>& images, const mri::Scan& scan, const Shape& crop) {
  const Shape& shape = images.view.shape;
  const bool cropped =
      !crop.empty() && shape.size() >= crop.size() && std::equal(crop.rbegin(), crop.rend(), shape.rbegin());
  images = Loaded<Complex64>::own(
      cropped ? padded(images.view, scan.trajectory ? scan.shape : subview(scan.kspace, 0).shape)
              : images.row_major());
}

/// One image for all frames, or a stack of them.
Arranged<Complex64> read_images(const ArrayFile& file, const mri::Scan& scan, const Dataset& dataset) {
  Arranged<Complex64> images{file.read_complex(), {}};
  View<const Complex64>& view = images.view;
  if (file.format == Format::cfl) {
    images.layout.stack = stacked_dimensions(file.shape);
    std::vector<int> axes = images.layout.stack;
    for (int axis = 0; axis < std::min(view.rank(), dimension::coil + 1); ++axis) axes.push_back(axis);
    view = view.with_axes(axes).squeezed();
  } else {
    view = view.squeezed();
    if (file.format == Format::mat && view.rank() > rank_of(scan)) view = with_last_axis_first(view);
    images.layout.stack = leading_stack(view.shape, rank_of(scan), dataset);
  }
  fit_to_grid(images, scan, dataset.crop);
  return images;
}

}  // namespace

void add_trajectory(const ScanFiles& files, Frame& first, Dataset& dataset) {
  const ArrayFile file = ArrayFile::open(files.trajectory.value_or(Path()), Content::trajectory);
  Arranged<float> trajectory = read_arranged_trajectory(file);
  if (file.format != Format::cfl && !dataset.stack.empty()) {
    View<const float>& view = trajectory.view;
    const int inner = first.scan.kspace.rank();
    if (file.format == Format::mat && view.rank() > inner &&
        view.shape[view.rank() - 2] == dataset.stack.front()) {
      std::vector<int> axes(view.rank());
      std::ranges::iota(axes, 0);
      std::rotate(axes.begin(), axes.end() - 2, axes.end() - 1);
      view = view.with_axes(axes);
    }
    trajectory.layout.stack = leading_stack(view.shape, inner, dataset);
  }
  std::vector<View<const float>> parts = split_frames(trajectory, dataset, file.path);
  Shape samples = parts.front().squeezed().shape;
  samples.pop_back();
  check_samples(files, file, first.scan.kspace, samples);

  const auto change = [parts, units = files.units, memory = trajectory.memory](Index index, Frame& frame) {
    frame.scan.trajectory = parts[index];
    frame.scan.units = units.value_or(TrajectoryUnits::fov);
    frame.memory.push_back(memory);
  };
  change(0, first);
  amend(dataset, change);
  dataset.cartesian = false;
}

void add_maps(const Path& path, const mri::Scan& scan, Dataset& dataset) {
  const ArrayFile file = ArrayFile::open(path, Content::maps);
  Arranged<Complex64> maps = read_arranged(file, Content::maps);
  std::vector<int>& stack = maps.layout.stack;
  const Index coils = coils_of(scan);
  bool has_sets = false;
  if (file.format == Format::cfl) {
    has_sets = !stack.empty() && stack.back() == dimension::map_set &&
               !std::ranges::contains(dataset.layout.stack, dimension::map_set);
    if (has_sets) stack.pop_back();
  } else {
    // Axes of length 1 are gone, that of a single coil among them.
    maps.view = maps.view.squeezed();
    const Index inner = std::max(rank_of(scan), 2) + (coils > 1 ? 1 : 0);
    stack = leading_stack(maps.view.shape, inner, dataset);
    has_sets = coils > 1 && maps.view.rank() == std::ssize(stack) + inner + 1;
    if (coils == 1 || maps.view.rank() == 2) maps.view = with_new_axis(maps.view, std::ssize(stack));
  }
  const Index found = maps.view.shape.at(stack.size() + (has_sets ? 1 : 0));
  require<FileError>(
      found == coils, "{}: is {}, with {} coils; expected {}, as in the k-space, laid out as {}",
      file.path.string(), file.shape, found, coils,
      file.format == Format::cfl || file.format == Format::mat ? "[x, y, z, coil]" : "(coil, *shape)");
  fit_to_grid(maps, scan, dataset.crop);
  give_each_frame(maps, file.path, &Frame::maps, dataset);
}

void add_anatomy(const Path& path, const mri::Scan& scan, Dataset& dataset) {
  const ArrayFile file = ArrayFile::open(path);
  give_each_frame(read_images(file, scan, dataset), file.path, &Frame::anatomy, dataset);
}

void add_field_map(const Path& path, const mri::Scan& scan, Dataset& dataset) {
  const ArrayFile file = ArrayFile::open(path);
  const Arranged<Complex64> read = read_images(file, scan, dataset);
  const std::span values(read.view.data, read.view.size());
  require<FileError>(std::ranges::all_of(values, [](Complex64 value) { return value.imag() == 0; }),
                     "{}: has imaginary parts; expected a field map in hertz", file.path.string());
  Array<float> hertz(read.view.shape);
  std::ranges::transform(values, hertz.data(), [](Complex64 value) { return value.real(); });
  give_each_frame(Arranged<float>{Loaded<float>::own(std::move(hertz)), read.layout}, file.path,
                  &Frame::field_map, dataset);
}

}  // namespace lanewise::io
