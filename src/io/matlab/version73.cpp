#include "io/matlab/version73.hpp"

#include "io/hdf5/numbers.hpp"

namespace lanewise::io {
namespace {

using hdf5::Handle;

std::string replaced(std::string name, char from, char to) {
  std::ranges::replace(name, from, to);
  return name;
}

std::optional<ElementType> type_of(hid_t dataset) {
  // The attributes mark texts, empty arrays and objects, which are all stored as integers.
  for (const char* mark : {"MATLAB_empty", "MATLAB_object_decode"}) {
    if (H5Aexists(dataset, mark) > 0) return std::nullopt;
  }
  const Handle stored(H5Dget_type(dataset));
  if (H5Aexists(dataset, "MATLAB_int_decode") > 0 && H5Tget_size(stored) > 1) return std::nullopt;
  const bool is_complex = hdf5::complex_parts(dataset).has_value();
  const Handle part(is_complex ? H5Tget_member_type(stored, 0) : H5Tcopy(stored));
  if (H5Tget_class(part) != H5T_FLOAT && H5Tget_class(part) != H5T_INTEGER) return std::nullopt;
  const int bytes = H5Tget_class(part) == H5T_FLOAT && H5Tget_size(part) == 4 ? 4 : 8;
  return ElementType{.kind = is_complex ? 'c' : 'f', .bytes = is_complex ? 2 * bytes : bytes};
}

}  // namespace

void list_version73(const Path& path, std::vector<Variable>& variables) {
  const hdf5::Hdf5File file(path);
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD && name[0] != '#')
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  file.check(H5Lvisit(file.id(), H5_INDEX_NAME, H5_ITER_INC, collect, &names), "its variables");
  for (const std::string& name : names) {
    const Handle dataset(H5Dopen2(file.id(), name.c_str(), H5P_DEFAULT));
    const std::optional<ElementType> type = dataset < 0 ? std::nullopt : type_of(dataset);
    if (!type) continue;
    Shape shape = hdf5::shape_of(dataset);
    std::ranges::reverse(shape);
    if (shape.empty() || std::ranges::min(shape) <= 0) continue;
    variables.push_back({.name = replaced(name, '/', '.'), .shape = shape, .type = *type});
  }
}

void read_version73(const Path& path, const Variable& variable, void* to) {
  const hdf5::Hdf5File file(path);
  const std::string name = replaced(variable.name, '.', '/');
  const Handle dataset(file.check(H5Dopen2(file.id(), name.c_str(), H5P_DEFAULT), variable.name));
  const bool is_single = variable.type.bytes == (variable.type.is_complex() ? 8 : 4);
  const Handle type(hdf5::number_type(dataset, is_single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  const std::vector<hsize_t> lengths(variable.shape.rbegin(), variable.shape.rend());
  const Handle room(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
  file.check(H5Dread(dataset, type, room, H5S_ALL, H5P_DEFAULT, to), variable.name);
}

}  // namespace lanewise::io
