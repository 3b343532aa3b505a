#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "io/per_axis.hpp"
#include "io/raw.hpp"
#include "io/vector3.hpp"

namespace lanewise::io::raw {
namespace {

constexpr double millimetres_per_metre = 1000;
constexpr double position_tolerance = 0.02;  // millimetres
constexpr double direction_tolerance = 1e-2;

bool has_directions(const Record& record) {
  return std::isfinite(norm(record.placement.centre)) &&
         std::ranges::all_of(record.placement.axes, [](const Vector3& axis) {
           return std::abs(norm(axis) - 1) < direction_tolerance;
         });
}

/// From one slice to the next, if they are parallel and evenly spaced.
std::optional<Vector3> even_step(const Records& slices) {
  const Orientation& first = slices.front()->placement;
  const Vector3 step = scaled(difference(slices.back()->placement.centre, first.centre),
                              1 / static_cast<double>(slices.size() - 1));
  if (std::abs(dot(step, first.axes[2])) < position_tolerance) return std::nullopt;
  for (double index = 0; const Record* slice : slices) {
    const Vector3 offset = difference(slice->placement.centre, first.centre);
    if (norm(difference(offset, scaled(step, index++))) > position_tolerance) return std::nullopt;
    for (int axis = 0; axis < 2; ++axis) {
      const Vector3 turn = difference(slice->placement.axes.at(axis), first.axes.at(axis));
      if (norm(turn) > direction_tolerance) return std::nullopt;
    }
  }
  return step;
}

/// As `even_step`, after sorting them by position if only that spaces them evenly.
std::optional<Vector3> order_evenly(Records& slices, std::vector<std::string>& notes) {
  if (const std::optional<Vector3> step = even_step(slices)) return step;
  Records ordered = slices;
  const Vector3 normal = slices.front()->placement.axes[2];
  std::ranges::sort(ordered, {}, [&](const Record* slice) { return dot(slice->placement.centre, normal); });
  const std::optional<Vector3> step = even_step(ordered);
  if (step) {
    notes.emplace_back("the slices are ordered by position, not by their counter");
    slices = ordered;
  }
  return step;
}

}  // namespace

Grid choose_grid(const Encoding& encoding, int rank, const ScanFiles& files) {
  const Shape size = per_axis(files.shape, rank, "size");
  const std::vector<double> given_extent = per_axis(files.field_of_view, rank, "field of view");
  Grid grid;
  Vector3 voxel = encoding.recon.field_of_view;  // of a 2D scan, z is the slice's thickness
  for (int axis = 0; axis < rank; ++axis) {
    const auto encoded = static_cast<double>(encoding.encoded.matrix.at(axis));
    const auto recon = static_cast<double>(encoding.recon.matrix.at(axis));
    double extent = encoding.encoded.field_of_view.at(axis);
    const double recon_extent = encoding.recon.field_of_view.at(axis);
    const double ratio = extent > 0 && recon_extent > 0 ? extent / recon_extent : encoded / recon;
    const double oversampling = std::max(ratio, 1.0);
    if (!given_extent.empty()) extent = given_extent[axis] * millimetres_per_metre * oversampling;

    // A finer reconSpace is reached by zero filling. A coarser one would discard data, so it takes asking
    // for.
    const double wanted = size.empty() ? recon : static_cast<double>(size[axis]);
    const double length =
        size.empty() ? std::max(encoded, std::round(wanted * ratio)) : std::round(wanted * oversampling);
    require<FileError>(length < 1e6, "{}: the image would have {} voxels along axis {}",
                       files.kspace.string(), length, axis);
    double kept = std::max(std::round(length / oversampling), 1.0);
    if (kept == wanted + 1) kept = wanted;  // scanners round the number of lines up
    grid.shape.push_back(static_cast<Index>(length));
    grid.crop.push_back(static_cast<Index>(kept));
    if (extent > 0) grid.field_of_view.push_back(extent / millimetres_per_metre);
    voxel.at(axis) = extent / length;
  }
  if (std::ssize(grid.field_of_view) < rank) {
    grid.field_of_view.clear();
  } else {
    grid.voxel_size = {voxel[0], voxel[1], voxel[2] > 0 ? voxel[2] : 1};
  }
  return grid;
}

Geometry place_slices(Records& slices, const Grid& grid, bool mirrored, std::vector<std::string>& notes) {
  Geometry geometry{.voxel_size = grid.voxel_size};
  const bool slabs = grid.shape.size() == 3;
  if (grid.voxel_size && !slabs) geometry.thickness = grid.voxel_size->at(2);
  if (!geometry.voxel_size ||
      !std::ranges::all_of(slices, [](auto* slice) { return has_directions(*slice); })) {
    notes.emplace_back("the file gives no orientation");
    return geometry;
  }
  const Vector3 step =
      slices.size() > 1 && !slabs ? order_evenly(slices, notes).value_or(Vector3{}) : Vector3{};
  const double spacing = norm(step);
  for (const Record* slice : slices) {
    Orientation& placed = geometry.slices.emplace_back(slice->placement);
    for (std::size_t axis = 0; mirrored && axis < grid.shape.size(); ++axis)
      placed.axes.at(axis) = scaled(placed.axes.at(axis), -1);
  }
  if (slices.size() > 1 && spacing == 0) {
    notes.emplace_back("the slices do not form one regular volume, so NIfTI's orientation is marked unknown");
    return geometry;
  }
  Orientation orientation = geometry.slices[slices.size() / 2];
  if (spacing > 0) {
    orientation.axes[2] = scaled(step, 1 / spacing);
    geometry.voxel_size->at(2) = spacing;
  }
  geometry.orientation = orientation;
  return geometry;
}

}  // namespace lanewise::io::raw
