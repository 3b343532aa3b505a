#pragma once

#include <cstdint>
#include <vector>

#include "lanewise/io.hpp"

namespace lanewise::io {

enum class Format : std::uint8_t {
  cfl,
  npy,
  npz,
  mat,
  ismrmrd,
  twix,
  nifti,
  nifti_gz,
  dicom,
  png,
  csv,
  svg,
  html
};

/// Whether it holds readouts with their headers.
constexpr bool is_raw_scan(Format format) {
  return format == Format::ismrmrd || format == Format::twix;
}

constexpr bool has_variables(Format format) {
  return format == Format::npz || format == Format::mat;
}

/// The parts of `file.mat:name` or `file.npz:name`. Any other path has no name.
struct VariablePath {
  Path file;
  std::string name;
};

VariablePath split_variable(const Path& path);
Path with_variable(const Path& file, std::string_view name);

std::optional<Format> format_by_extension(const Path& path);
/// Of an array or a scan, by extension. As in BART, a .cfl may be named without one.
Format input_format(const Path& path);
Format output_format(const Path& path);

struct CflPair {
  Path data;
  Path header;
};

CflPair cfl_pair(const Path& path);
/// The files that a name stands for: two for a .cfl, and otherwise one.
std::vector<Path> files_of(const Path& path, Format format);

}  // namespace lanewise::io
