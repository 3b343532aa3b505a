#include "io/ismrmrd/fastmri.hpp"

#include <fmt/format.h>

#include "core/require.hpp"
#include "io/file.hpp"
#include "io/hdf5/numbers.hpp"
#include "io/ismrmrd/header.hpp"

namespace lanewise::io::raw {
namespace {

using hdf5::Handle;
using hdf5::Hdf5File;

constexpr const char* kspace_name = "kspace";
constexpr const char* header_name = "ismrmrd_header";

hid_t open(const Hdf5File& file, const char* name) {
  return file.check(H5Dopen2(file.id(), name, H5P_DEFAULT), name);
}

bool has(const Hdf5File& file, const char* name) {
  return H5Lexists(file.id(), name, H5P_DEFAULT) > 0;
}

/// Empty in the test sets, which come without their images.
Shape shape_of_images(const Hdf5File& file) {
  for (const char* name : {"reconstruction_rss", "reconstruction_esc"}) {
    if (has(file, name)) return hdf5::shape_of(Handle(open(file, name)));
  }
  return {};
}

std::string read_header_text(const Hdf5File& file, const Path& path) {
  constexpr std::size_t longest = 1U << 24U;
  const Handle dataset(open(file, header_name));
  const Handle type(H5Dget_type(dataset));
  if (H5Tis_variable_str(type) > 0) return file.read_string(header_name);
  require<FileError>(
      H5Tget_class(type) == H5T_STRING && H5Tget_size(type) <= longest && file.length(header_name) == 1,
      "{}: {} is not one text", path.string(), header_name);
  std::string text(H5Tget_size(type), '\0');
  file.check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()), header_name);
  return text;
}

/// (slice, coil, x, y)
Shape shape_of_kspace(const Hdf5File& file, const Path& path) {
  const Handle dataset(open(file, kspace_name));
  Shape shape = hdf5::shape_of(dataset);
  const std::string found = fmt::format("{}", fmt::join(shape, " x "));
  require<FileError>(
      hdf5::complex_parts(dataset) && (shape.size() == 3 || shape.size() == 4) && std::ranges::min(shape) > 0,
      "{}: kspace is {}; expected complex numbers as (slice, coil, x, y) or (slice, x, y), as in "
      "fastMRI's knees and brains",
      path.string(), found);
  double bytes = sizeof(Complex64);
  for (const Index length : shape) bytes *= static_cast<double>(length);
  const auto size = std::filesystem::file_size(path);
  require<FileError>(bytes <= best_deflate_ratio * static_cast<double>(size),
                     "{}: kspace claims to be {}, but the file has only {} bytes", path.string(), found,
                     size);
  if (shape.size() == 3) shape.insert(shape.begin() + 1, 1);
  return shape;
}

void read_slice(const Hdf5File& file, Index slice, Complex64* to) {
  const hdf5::Silence silence;
  const Handle dataset(open(file, kspace_name));
  const Shape shape = hdf5::shape_of(dataset);
  std::vector<hsize_t> first(shape.size());
  std::vector<hsize_t> lengths(shape.begin(), shape.end());
  first[0] = slice;
  lengths[0] = 1;
  const Handle stored(H5Dget_space(dataset));
  file.check(H5Sselect_hyperslab(stored, H5S_SELECT_SET, first.data(), nullptr, lengths.data(), nullptr),
             kspace_name);
  const Handle wanted(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
  const Handle type(hdf5::number_type(dataset, H5T_NATIVE_FLOAT));
  file.check(H5Dread(dataset, type, wanted, stored, H5P_DEFAULT, to), kspace_name);
}

}  // namespace

bool is_fastmri(const Hdf5File& file) {
  if (!has(file, kspace_name)) return false;
  // With nothing else to go by, three axes could be one slice's coils.
  return has(file, header_name) || has(file, "mask") || !shape_of_images(file).empty() ||
         hdf5::shape_of(Handle(open(file, kspace_name))).size() > 3;
}

void read_fastmri_header(const Hdf5File& file, bool keep_patient, Contents& contents) {
  const Shape shape = shape_of_kspace(file, contents.path);
  contents.facts = {{"format", "fastMRI"}};
  contents.slices = {.shape = shape,
                     .read = [&file](Index slice, Complex64* to) { read_slice(file, slice, to); }};
  if (has(file, header_name)) {
    parse_header(read_header_text(file, contents.path), keep_patient, contents);
    return;
  }
  Encoding& encoding = contents.encodings.emplace_back();
  encoding.trajectory = "cartesian";
  encoding.encoded.matrix = encoding.recon.matrix = {shape[2], shape[3], 1};
  if (const Shape images = shape_of_images(file); images.size() == 3 && std::ranges::min(images) > 0)
    encoding.recon.matrix = {images[1], images[2], 1};
}

}  // namespace lanewise::io::raw
