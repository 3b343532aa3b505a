#pragma once

#include "io/file.hpp"
#include "io/magnitudes.hpp"

namespace lanewise::io {

/// Eight-bit grey, with every plane as one tile of a montage.
void write_png(const Magnitudes& image, const Geometry& geometry, PendingFile& file);

}  // namespace lanewise::io
