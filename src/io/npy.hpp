#pragma once

#include "io/array_file.hpp"
#include "io/file.hpp"
#include "lanewise/error.hpp"

namespace lanewise::io {

/// The array is sound, but holds texts, objects, records or nothing.
class NotNumbers : public FileError {
 public:
  using FileError::FileError;
};

/// `path` names `input` in messages.
ArrayFile read_npy_header(const Path& path, const ByteSource& input);
/// What precedes row-major elements of a type such as "<f4".
std::string npy_header(std::string_view type, const Shape& shape);
void write_npy(const Output& output, PendingFile& file, const Execution& execution);

}  // namespace lanewise::io
