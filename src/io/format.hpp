#pragma once

#include <cstdint>
#include <vector>

#include "lanewise/io.hpp"

namespace lanewise::io {

enum class Format : std::uint8_t { cfl, npy, ismrmrd, nifti, nifti_gz, png, csv, svg };

std::optional<Format> format_by_extension(const Path& path);
/// Of an array or a scan, by extension. As in BART, a .cfl may be named without one.
Format input_format(const Path& path);
Format output_format(const Path& path);

struct CflPair {
  Path data;
  Path header;
};

CflPair cfl_pair(const Path& path);
/// The files that a name stands for: two for a .cfl, or else itself.
std::vector<Path> files_of(const Path& path, Format format);

}  // namespace lanewise::io
