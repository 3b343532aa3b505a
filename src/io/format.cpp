#include "io/format.hpp"

#include "core/require.hpp"
#include "io/text.hpp"

namespace lanewise::io {

std::optional<Format> format_by_extension(const Path& path) {
  constexpr std::array<std::pair<std::string_view, Format>, 11> extensions{{{".cfl", Format::cfl},
                                                                            {".hdr", Format::cfl},
                                                                            {".npy", Format::npy},
                                                                            {".h5", Format::ismrmrd},
                                                                            {".hdf5", Format::ismrmrd},
                                                                            {".mrd", Format::ismrmrd},
                                                                            {".nii", Format::nifti},
                                                                            {".nii.gz", Format::nifti_gz},
                                                                            {".png", Format::png},
                                                                            {".csv", Format::csv},
                                                                            {".svg", Format::svg}}};
  const std::string name = lower_case(path.filename().string());
  for (const auto& [extension, format] : extensions) {
    if (name.ends_with(extension)) return format;
  }
  return std::nullopt;
}

namespace {

bool is_present(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

}  // namespace

Format input_format(const Path& path) {
  const auto format = format_by_extension(path);
  if (format == Format::cfl || format == Format::npy || format == Format::ismrmrd) return *format;
  if (!format) {
    const CflPair pair = cfl_pair(path);
    if (is_present(pair.data) || is_present(pair.header)) return Format::cfl;
  }
  require<FileError>(is_present(path), "{}: no such file", path.string());
  fail<FileError>("{}: cannot read this kind of file; expected .cfl, .npy or ISMRMRD .h5", path.string());
}

Format output_format(const Path& path) {
  const auto format = format_by_extension(path);
  if (format && format != Format::ismrmrd && format != Format::svg) return *format;
  require<FileError>(path.has_filename() && !path.has_extension(),
                     "{}: cannot write this kind of file; expected .cfl, .npy, .nii, .nii.gz, .png or .csv",
                     path.string());
  return Format::cfl;
}

CflPair cfl_pair(const Path& path) {
  Path base = path;
  if (format_by_extension(path) == Format::cfl) base.replace_extension();
  const bool capitals = path.extension() == ".CFL" || path.extension() == ".HDR";
  return {.data = base.string() + (capitals ? ".CFL" : ".cfl"),
          .header = base.string() + (capitals ? ".HDR" : ".hdr")};
}

std::vector<Path> files_of(const Path& path, Format format) {
  if (format != Format::cfl) return {path};
  const CflPair pair = cfl_pair(path);
  return {pair.data, pair.header};
}

}  // namespace lanewise::io
