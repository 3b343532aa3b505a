#pragma once

#include "io/magnitudes.hpp"

namespace lanewise::io {

/// The magnitude drawn as white. A few bright voxels do not darken the rest, and neither does a mask lighten
/// it.
float white_level(const Magnitudes& image);
/// Eight-bit grey, with every plane, or evenly spaced ones, as the tiles of a montage.
std::string encode_png(const Magnitudes& image, const Layout& layout, std::optional<Index> most_tiles = {});

}  // namespace lanewise::io
