#include "io/hdf5/tables.hpp"

#include "core/require.hpp"
#include "io/hdf5/hdf5_file.hpp"

namespace lanewise::io::hdf5 {
namespace {

using Lengths = std::vector<hsize_t>;

hid_t text_type(std::size_t bytes) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, bytes);
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

hid_t element_type(const Field& field) {
  if (field.type == Type::text) return text_type(field.bytes());
  const std::array types{H5T_NATIVE_UINT8, H5T_NATIVE_INT32, H5T_NATIVE_INT64, H5T_NATIVE_DOUBLE};
  return H5Tcopy(types.at(static_cast<std::size_t>(field.type)));
}

bool is_array(const Table& table) {
  return table.fields.front().name.empty();
}

hid_t type_of(const Table& table) {
  if (is_array(table)) return element_type(table.fields.front());
  const hid_t row = H5Tcreate(H5T_COMPOUND, table.row_bytes());
  for (Index offset = 0; const Field& field : table.fields) {
    const Handle element(element_type(field));
    const Lengths lengths(field.shape.begin(), field.shape.end());
    const Handle member(lengths.empty() ? H5Tcopy(element)
                                        : H5Tarray_create2(element, lengths.size(), lengths.data()));
    H5Tinsert(row, field.name.c_str(), offset, member);
    offset += field.bytes();
  }
  return row;
}

Lengths lengths_of(const Table& table, Index rows) {
  Lengths lengths{static_cast<hsize_t>(rows)};
  if (const Field& field = table.fields.front(); is_array(table) && field.type != Type::text)
    lengths.insert(lengths.end(), field.shape.begin(), field.shape.end());
  return lengths;
}

hid_t space_of(const Lengths& lengths) {
  return H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr);
}

Lengths stored_lengths(hid_t space) {
  Lengths lengths(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, lengths.data(), nullptr);
  return lengths;
}

Stored describe(hid_t dataset) {
  const Lengths lengths = stored_lengths(Handle(H5Dget_space(dataset)));
  Stored stored{.shape = {lengths.begin(), lengths.end()},
                .offset = static_cast<Index>(H5Dget_offset(dataset))};
  if (const Handle type(H5Dget_type(dataset)); H5Tget_class(type) == H5T_STRING)
    stored.shape.push_back(static_cast<Index>(H5Tget_size(type)));
  return stored;
}

/// Passes over all but single numbers and texts of fixed length.
herr_t collect_attribute(hid_t group, const char* name, const H5A_info_t* /*info*/, void* list) {
  Attributes& attributes = *static_cast<Attributes*>(list);
  const Handle attribute(H5Aopen(group, name, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) return 0;
  if (H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0) {
    std::string text(H5Tget_size(type), '\0');
    if (H5Aread(attribute, type, text.data()) >= 0) attributes[name] = text.substr(0, text.find('\0'));
  } else if (double number = 0; H5Aread(attribute, H5T_NATIVE_DOUBLE, &number) >= 0) {
    attributes[name] = number;
  }
  return 0;
}

herr_t collect_table(hid_t group, const char* name, const H5L_info_t* link, void* list) {
  if (link->type != H5L_TYPE_HARD) return 0;
  if (const Handle dataset(H5Dopen2(group, name, H5P_DEFAULT)); dataset >= 0)
    (*static_cast<Directory*>(list))[name] = describe(dataset);
  return 0;
}

void open(const Path& path, Contents& contents) {
  const auto file = std::make_shared<const Hdf5File>(path);
  file->check(
      H5Aiterate2(file->id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_attribute, &contents.attributes),
      "its attributes");
  file->check(H5Lvisit(file->id(), H5_INDEX_NAME, H5_ITER_INC, collect_table, &contents.tables),
              "its groups");
  contents.file = file;
}

void read(const Contents& contents, const Table& table, Index first, Index count, void* rows) {
  const Silence silence;
  const auto& file = *static_cast<const Hdf5File*>(contents.file.get());
  const Handle dataset(file.check(H5Dopen2(file.id(), table.name.c_str(), H5P_DEFAULT), table.name));
  const Handle space(H5Dget_space(dataset));
  const Lengths lengths = lengths_of(table, count);
  Lengths start(lengths.size(), 0);
  start.front() = first;
  if (stored_lengths(space).size() != lengths.size()) file.check(-1, table.name);
  file.check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, lengths.data(), nullptr),
             table.name);
  file.check(H5Dread(dataset, Handle(type_of(table)), Handle(space_of(lengths)), space, H5P_DEFAULT, rows),
             table.name);
}

void create(const Path& path, const Attributes& attributes, const std::vector<Table>& tables,
            Directory& directory) {
  const Silence silence;
  const auto check = [&](hid_t result) {
    if (result < 0) fail<FileError>("{}: HDF5 cannot write it: {}", path.string(), innermost_error());
    return result;
  };
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  H5Pset_alignment(access, 1, 64);
  const Handle file(check(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)));
  for (const auto& [name, value] : attributes) {
    const auto* const text = std::get_if<std::string>(&value);
    const Handle type(text != nullptr ? text_type(text->size()) : H5Tcopy(H5T_NATIVE_DOUBLE));
    const Handle attribute(
        check(H5Acreate2(file, name.c_str(), type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT)));
    check(H5Awrite(attribute, type,
                   text != nullptr ? static_cast<const void*>(text->data()) : std::get_if<double>(&value)));
  }
  const Handle linking(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(linking, 1);
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(layout, false);
  for (const Table& table : tables) {
    const Handle dataset(
        check(H5Dcreate2(file, table.name.c_str(), Handle(type_of(table)),
                         Handle(space_of(lengths_of(table, table.rows))), linking, layout, H5P_DEFAULT)));
    directory[table.name] = describe(dataset);
  }
  check(H5Fflush(file, H5F_SCOPE_LOCAL));
}

}  // namespace
}  // namespace lanewise::io::hdf5

[[gnu::visibility("default")]] const lanewise::io::hdf5::Functions* lanewise_hdf5_tables() {
  using namespace lanewise::io::hdf5;
  static constexpr Functions functions{.open = open, .read = read, .create = create};
  return &functions;
}
