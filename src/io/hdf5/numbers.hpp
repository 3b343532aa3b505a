#pragma once

#include <algorithm>
#include <optional>

#include "io/hdf5/hdf5_file.hpp"

// Datasets of real or complex numbers. HDF5 has no complex type, so each writer names a pair's parts itself.
namespace lanewise::io::hdf5 {

/// Slowest axis first.
inline Shape shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  std::vector<hsize_t> lengths(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, lengths.data(), nullptr);
  return {lengths.begin(), lengths.end()};
}

/// The names of the real and imaginary parts, as h5py or MATLAB gives them, if the dataset is complex.
inline std::optional<std::array<const char*, 2>> complex_parts(hid_t dataset) {
  const Handle type(H5Dget_type(dataset));
  if (H5Tget_class(type) != H5T_COMPOUND) return std::nullopt;
  for (const std::array<const char*, 2> names : {std::array{"r", "i"}, std::array{"real", "imag"}}) {
    if (H5Tget_member_index(type, names[0]) >= 0 && H5Tget_member_index(type, names[1]) >= 0) return names;
  }
  return std::nullopt;
}

/// The type in memory that reads a dataset as `real` numbers, or as pairs of them if it is complex.
inline hid_t number_type(hid_t dataset, hid_t real) {
  const auto parts = complex_parts(dataset);
  if (!parts) return H5Tcopy(real);
  const hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(real));
  H5Tinsert(pair, parts->front(), 0, real);
  H5Tinsert(pair, parts->back(), H5Tget_size(real), real);
  return pair;
}

}  // namespace lanewise::io::hdf5
