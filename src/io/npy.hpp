#pragma once

#include "io/array_file.hpp"
#include "io/file.hpp"

namespace lanewise::io {

ArrayFile read_npy_header(const Path& path);
/// What precedes row-major elements of a type such as "<f4".
std::string npy_header(std::string_view type, const Shape& shape);
void write_npy(const Output& output, PendingFile& file, const Execution& execution);

}  // namespace lanewise::io
