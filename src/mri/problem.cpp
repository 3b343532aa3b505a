#include "mri/problem.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "mri/coils.hpp"
#include "mri/layout.hpp"

namespace lanewise::mri {
namespace {

Shape after_coil_axis(const View<const Complex64>& view) {
  return {view.shape.begin() + 1, view.shape.end()};
}

/// The image's size that maps imply. Axes of length 1 may stand before the coils too.
Shape shape_of_maps(const View<const Complex64>& maps, Index coils) {
  if (coils == 1) return maps.shape.front() == 1 && maps.rank() > 1 ? after_coil_axis(maps) : maps.shape;
  const auto coil_axis = std::ranges::find_if(maps.shape, [](Index length) { return length != 1; });
  require(coil_axis != maps.shape.end() && *coil_axis == coils,
          "the maps have shape {}; expected the k-space's {} coils first", maps.shape, coils);
  return {coil_axis + 1, maps.shape.end()};
}

/// The axes along which the samples move.
Index count_axes(const nufft::Trajectory<float>& trajectory) {
  return std::ranges::count_if(trajectory.survey().extent, [](double extent) { return extent > 0; });
}

}  // namespace

CoilData::CoilData(const Context& context, const View<const Complex64>& view, std::string_view name,
                   Index first_coil)
    : values(context, view) {
  const float largest = find_largest(context, values.data(), view.size());
  if (!std::isfinite(largest)) {
    const Array<Complex64> host = to_array(view, Device::cpu(), context.execution());
    const Complex64* bad = std::find_if(host.data(), host.data() + host.size(), [](Complex64 value) {
      return !std::isfinite(value.real()) || !std::isfinite(value.imag());
    });
    const Index per_coil = view.size() / view.shape[0];
    fail("a value in {} is not finite: element {} of coil {} is {}{:+}i", name,
         (bad - host.data()) % per_coil, first_coil + ((bad - host.data()) / per_coil), bad->real(),
         bad->imag());
  }
  all_zero = largest == 0;
  if (all_zero) return;
  require(largest > 1e-30F && largest < 1e30F,
          "the largest value in {} is {:.3g}; expected 1e-30 to 1e30 in single precision", name, largest);
  scale = std::ldexp(1.0F, -std::ilogb(largest));
}

Problem::Problem(const Context& context, const Scan& scan,
                 const std::optional<View<const Complex64>>& given_maps)
    : frames(scan.frames) {
  require(scan.kspace.rank() > 0 && scan.kspace.size() > 0, "the k-space has shape {}; expected some samples",
          scan.kspace.shape);
  require(frames == 1 || (scan.kspace.rank() >= 2 && scan.kspace.shape[0] == frames),
          "the k-space has shape {}; expected its {} frames first, as (frame, coil, *samples)",
          scan.kspace.shape, frames);
  const View<const Complex64> first_frame = frames > 1 ? item_of(scan.kspace, 0) : scan.kspace;
  shape = scan.shape;
  if (scan.trajectory) {
    read_trajectory(context, scan, trim_trajectory(*scan.trajectory), first_frame);
  } else {
    if (shape.empty()) shape = after_coil_axis(with_coil_axis(first_frame, 2));
    kspace = match_grid(first_frame, shape);
  }
  coils = kspace.shape[0];
  // Otherwise the coils of one frame could pass for the frames of one coil.
  require(frames == 1 || coils > 1 || (trajectory && !shares_trajectory) ||
              std::ranges::contains(first_frame.shape, 1),
          "the k-space has shape {}; expected (frame, coil, *samples), with an axis for the coils even if "
          "there is one",
          scan.kspace.shape);
  if (frames > 1) kspace = with_axis(kspace, 1, frames, scan.kspace.strides[0]);
  if (given_maps) {
    maps =
        split_sets(*given_maps, coils,
                   shape.empty() && trajectory ? count_axes(*trajectory) : std::ssize(without_ones(shape)));
  }

  if (trajectory) {
    if (shape.empty())
      shape = given_maps && maps[0].rank() > 0 ? shape_of_maps(maps[0], coils) : infer_shape(*trajectory);
    // A plane may keep its axis of length 1 anywhere.
    const bool planar = trajectory->components() == 3 && trajectory->survey().extent[2] == 0;
    const Shape paired =
        planar && shape.size() == 3 && without_ones(shape).size() == 2 ? without_ones(shape) : shape;
    sampling = trajectory->pair_with(paired);
    check_reach(*trajectory, paired);
  } else {
    // Only a size can tell one coil's volume from several coils' planes.
    require(!scan.shape.empty() || !given_maps || with_coil_axis(maps[0], 2).shape[0] == coils,
            "the k-space has shape {} and the maps {}, which disagree on the number of coils; expected "
            "(coil, *size) for both, or give the size (--size, or shape= in Python)",
            scan.kspace.shape, given_maps ? given_maps->shape : Shape{});
  }
  image = nufft::image_extent(shape);
  nufft::require_convolvable(image);

  const auto as_coil_images = [&](const View<const Complex64>& view, std::string_view name) {
    require(without_ones(view.shape) == without_ones(maps_shape()),
            "the {} have shape {}; expected {}, as (coil, *size)", name, view.shape, maps_shape());
    return with_coil_axis(view.squeezed(), coils == 1 ? view.rank() : 0);
  };
  for (View<const Complex64>& set : maps) set = as_coil_images(set, "maps");
  if (scan.calibration) calibration = as_coil_images(*scan.calibration, "calibration lines");
  if (frames > 1 && !trajectory && !given_maps && !calibration) average_frames(context);
}

void Problem::read_trajectory(const Context& context, const Scan& scan, View<const float> points,
                              const View<const Complex64>& first_frame) {
  require(!scan.calibration, "calibration lines go with Cartesian data, but a trajectory was given");
  if (frames > 1 && points.rank() > 0) {
    const Index of_one_coil = first_frame.size() / first_frame.shape[0];
    shares_trajectory =
        points.rank() < 3 || points.shape[0] != frames || points.size() == of_one_coil * points.shape.back();
    if (shares_trajectory) points = with_axis(points, 0, frames, 0);
  }
  trajectory.emplace(context, points, scan.units, scan.field_of_view);
  const Shape& all = trajectory->sample_shape();
  kspace = match_samples(first_frame, Shape(all.begin() + (frames > 1 ? 1 : 0), all.end()));
}

void Problem::average_frames(const Context& context) {
  require_memory(context, (coils + frames) * pixels() * Index{sizeof(Cfloat)}, "the mean of the frames");
  mean_frame_ = {context, coils * pixels()};
  for (Index coil = 0; coil < coils; ++coil) {
    const Input<Complex64> values(context, item_of(kspace, coil));
    run(context, AverageFrames{.kspace = values.data(),
                               .frames = frames,
                               .pixels = pixels(),
                               .mean = mean_frame_.data() + (coil * pixels())});
  }
  calibration = view_of<Complex64>(context, mean_frame_.data(), item_of(kspace, 0, 1).shape);
}

Shape Problem::maps_shape() const {
  Shape result = shape;
  result.insert(result.begin(), coils);
  return result;
}

Device choose_device_for(const Scan& scan, const std::optional<View<const Complex64>>& maps, double passes,
                         const Execution& execution) {
  // Before the trajectory is read, the samples stand in for the pixels: scans have about as many of each.
  const Index values = std::max(scan.kspace.size(), maps ? maps->size() : 0);
  const Index coil_pixels = maps ? maps->size() : values;
  const bool volume = scan.trajectory ? coil_pixels > (1 << 23) : without_ones(scan.kspace.shape).size() > 3;
  const double seconds_per_pixel = (volume ? 8e-9 : 3e-9) / (scan.trajectory ? 1 : 3);
  constexpr Index bytes_per_value = 48;
  return choose_device(execution,
                       {scan.kspace.device, scan.trajectory ? scan.trajectory->device : Device{},
                        maps ? maps->device : Device{}},
                       passes * seconds_per_pixel * static_cast<double>(coil_pixels),
                       bytes_per_value * values);
}

}  // namespace lanewise::mri
