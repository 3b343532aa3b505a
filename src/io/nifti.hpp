#pragma once

#include "io/file.hpp"
#include "io/magnitudes.hpp"

namespace lanewise::io {

void write_nifti(const Magnitudes& image, const Layout& layout, bool compressed, PendingFile& file);

}  // namespace lanewise::io
