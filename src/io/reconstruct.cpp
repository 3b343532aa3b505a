#include "core/require.hpp"
#include "io/stacking.hpp"
#include "lanewise/io.hpp"

namespace lanewise::io {
namespace {

/// Calls `work(index, scan, execution)`, which returns the image's shape, for each frame.
template <class Work>
void for_each_frame(const Dataset& dataset, const Execution& execution, const Work& work) {
  const Index frames = std::ssize(dataset.frames);
  require(frames == element_count(dataset.stack), "a stack of {} has {} frames", dataset.stack, frames);
  Shape shape;
  for (Index index = 0; index < frames; ++index) {
    Execution of_frame = execution;
    if (execution.progress && frames > 1) {
      of_frame.progress = [&](const Progress& progress) {
        const std::string stage = fmt::format("frame {}/{}: {}", index + 1, frames, progress.stage);
        execution.progress({.stage = stage, .done = progress.done, .total = progress.total});
      };
    }
    mri::Scan scan = dataset.frames[index].scan;
    // A trajectory that turns from frame to frame need not suggest the same size each time.
    if (scan.shape.empty()) scan.shape = shape;
    shape = work(index, scan, of_frame);
  }
}

/// Moves a single whole frame, and copies any other.
void stack_up(Array<Complex64> frame, const Shape& crop, Index index, const Shape& stack,
              Array<Complex64>& stacked, const Execution& execution) {
  if (stack.empty() && crop.empty()) {
    stacked = std::move(frame);
    return;
  }
  store_frame(central_part(std::as_const(frame).view(), crop), index, stack, stacked, execution);
}

Layout layout_of(const Dataset& dataset, const Shape& shape) {
  Layout layout = dataset.layout;
  const std::vector<double>& extent = dataset.frames.front().scan.field_of_view;
  if (layout.geometry.voxel_size || extent.size() != shape.size()) return layout;
  Vector3 voxel{1, 1, 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    voxel.at(layout.space.empty() ? axis : layout.space[axis]) =
        1000 * extent[axis] / static_cast<double>(shape[axis]);
  }
  layout.geometry.voxel_size = voxel;
  return layout;
}

}  // namespace

DatasetReconstruction reconstruct(const Dataset& dataset, const mri::ReconstructionOptions& options,
                                  const Execution& execution, bool keep_maps) {
  DatasetReconstruction result;
  for_each_frame(dataset, execution, [&](Index index, const mri::Scan& scan, const Execution& of_frame) {
    mri::ReconstructionOptions with_maps = options;
    if (!options.maps) with_maps.maps = dataset.frames[index].maps;
    mri::Reconstruction frame = mri::reconstruct(scan, with_maps, of_frame);
    const Shape shape = frame.image.shape();
    if (index == 0) result.layout = layout_of(dataset, shape);
    stack_up(std::move(frame.image), dataset.crop, index, dataset.stack, result.image, execution);
    if (keep_maps && !frame.maps.empty()) {
      stack_up(std::move(frame.maps), {}, index, dataset.stack, result.maps, execution);
    }
    if (result.residuals.empty() ||
        (!frame.residuals.empty() && frame.residuals.back() > result.residuals.back())) {
      result.residuals = std::move(frame.residuals);
      result.lambda = frame.lambda;
    }
    result.converged = result.converged && frame.converged;
    result.coils = frame.coils;
    result.samples = std::max(result.samples, frame.samples);
    result.device = frame.device;
    return shape;
  });
  return result;
}

Array<Complex64> estimate_maps(const Dataset& dataset, const mri::EspiritOptions& options,
                               const Execution& execution) {
  Array<Complex64> stacked;
  for_each_frame(dataset, execution, [&](Index index, const mri::Scan& scan, const Execution& of_frame) {
    Array<Complex64> maps = mri::estimate_maps(scan, options, of_frame);
    const Shape shape = {maps.shape().begin() + (options.sets > 1 ? 2 : 1), maps.shape().end()};
    stack_up(std::move(maps), {}, index, dataset.stack, stacked, execution);
    return shape;
  });
  return stacked;
}

}  // namespace lanewise::io
