// The non-uniform transform of arrays in files: what `lanewise nufft` does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "lanewise/io.hpp"
#include "lanewise/nufft.hpp"

namespace lanewise::io {

enum class Operation : std::uint8_t { forward, adjoint, normal, density };

struct TransformRequest {
  Operation operation = Operation::forward;
  /// Images or k-space, in .cfl or .npy. `Operation::density` reads none.
  Path input{};
  Path trajectory{};
  /// One length for all axes or one each. Empty: that of the images, or else twice the largest |k|.
  Shape shape{};
  /// Unset: cycles per field of view, provided that the trajectory's reach suits the image.
  std::optional<TrajectoryUnits> units{};
  std::vector<double> field_of_view{};
  double tolerance = NufftOptions{}.tolerance;
  /// `Nudft` in place of `Nufft`, where that has the operation.
  bool exact = false;
  /// Unset: as the input is stored, or the trajectory if there is no input.
  std::optional<bool> double_precision{};
};

struct Transformed {
  /// (*batch, *samples) or (*batch, *shape), on the host.
  Values values;
  std::shared_ptr<const void> memory;
  /// Of the array with a coil axis, as formats that have one store it.
  Layout layout;
  Shape batch;
  Shape image_shape;
  Shape sample_shape;
  bool double_precision = false;
  Device device;

  /// In .npy and .csv the batch keeps its axes. Elsewhere it lies along the coils and the input's stack.
  [[nodiscard]] Output output(const Path& path) const;
};

Transformed transform(const TransformRequest& request, const Execution& execution = {});

}  // namespace lanewise::io
