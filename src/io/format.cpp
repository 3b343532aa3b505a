#include "io/format.hpp"

#include "core/require.hpp"
#include "core/text.hpp"

namespace lanewise::io {

std::optional<Format> format_by_extension(const Path& path) {
  constexpr auto extensions = std::to_array<std::pair<std::string_view, Format>>({
      {".cfl", Format::cfl},
      {".hdr", Format::cfl},
      {".npy", Format::npy},
      {".npz", Format::npz},
      {".mat", Format::mat},
      {".h5", Format::ismrmrd},
      {".hdf5", Format::ismrmrd},
      {".mrd", Format::ismrmrd},
      {".dat", Format::twix},
      {".nii", Format::nifti},
      {".nii.gz", Format::nifti_gz},
      {".dcm", Format::dicom},
      {".png", Format::png},
      {".csv", Format::csv},
      {".svg", Format::svg},
      {".html", Format::html},
  });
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

VariablePath split_variable(const Path& path) {
  const std::string lower = lower_case(path.string());
  const auto at = std::min(lower.find(".mat:"), lower.find(".npz:"));
  if (at == std::string::npos || is_present(path)) return {.file = path, .name = ""};
  const auto colon = lower.find(':', at);
  return {.file = path.string().substr(0, colon), .name = path.string().substr(colon + 1)};
}

Path with_variable(const Path& file, std::string_view name) {
  return fmt::format("{}:{}", file.string(), name);
}

Format input_format(const Path& path) {
  const auto format = format_by_extension(split_variable(path).file);
  if (format &&
      (format == Format::cfl || format == Format::npy || has_variables(*format) || is_raw_scan(*format)))
    return *format;
  if (!format) {
    const CflPair pair = cfl_pair(path);
    if (is_present(pair.data) || is_present(pair.header)) return Format::cfl;
  }
  require<FileError>(is_present(path), "{}: no such file", path.string());
  fail<FileError>(
      "{}: cannot read this kind of file; expected .cfl, .npy, .npz, .mat, Siemens .dat, or ISMRMRD or "
      "fastMRI .h5",
      path.string());
}

Format output_format(const Path& path) {
  if (!path.empty() && !path.has_filename()) return Format::dicom;
  const auto format = format_by_extension(path);
  if (format && !is_raw_scan(*format) && !has_variables(*format) && format != Format::svg &&
      format != Format::html)
    return *format;
  require<FileError>(
      path.has_filename() && !path.has_extension(),
      "{}: cannot write this kind of file; expected .cfl, .npy, .nii, .nii.gz, .dcm, .png or .csv",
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
  if (format != Format::cfl) return {has_variables(format) ? split_variable(path).file : path};
  const CflPair pair = cfl_pair(path);
  return {pair.data, pair.header};
}

}  // namespace lanewise::io
