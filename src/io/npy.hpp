#pragma once

#include "io/array_file.hpp"
#include "io/file.hpp"

namespace lanewise::io {

ArrayFile read_npy_header(const Path& path);
void write_npy(const Output& output, PendingFile& file, const Execution& execution);

}  // namespace lanewise::io
