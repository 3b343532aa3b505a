#include "io/hdf5/hdf5_file.hpp"

#include "core/require.hpp"

namespace lanewise::io::hdf5 {
namespace {

void* allocate_from(std::size_t bytes, void* arena) noexcept {
  try {
    return static_cast<std::pmr::memory_resource*>(arena)->allocate(bytes);
  } catch (const std::bad_alloc&) {
    return nullptr;  // exceptions must not cross HDF5's C frames
  }
}

}  // namespace

std::string innermost_error() {
  std::string reason = "unknown error";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason);
  return reason;
}

hid_t transfer_into(std::pmr::memory_resource& arena) {
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_vlen_mem_manager(transfer, allocate_from, &arena, [](void*, void*) {}, nullptr);
  return transfer;
}

Hdf5File::Hdf5File(Path path) : path_(std::move(path)), file_(open()) {}

hid_t Hdf5File::open() const {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  return check(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access), "it");
}

hid_t Hdf5File::check(hid_t result, std::string_view name) const {
  if (result >= 0) return result;
  const std::string reason = innermost_error();
  if (const auto at = reason.find("stored_eof = "); at != std::string::npos) {
    fail<FileError>("{}: is truncated: found {} bytes, expected {}", path_.string(),
                    std::filesystem::file_size(path_), reason.substr(reason.find('=', at) + 2));
  }
  fail<FileError>("{}: HDF5 cannot read {}: {}", path_.string(), name, reason);
}

std::vector<std::string> Hdf5File::groups_with(const std::string& member) const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Literate(file_, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names), "its groups");
  std::erase_if(names, [&](const std::string& name) {
    return H5Lexists(file_, fmt::format("{}/{}", name, member).c_str(), H5P_DEFAULT) <= 0;
  });
  return names;
}

Index Hdf5File::length(const std::string& dataset) const {
  const Handle opened(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), dataset));
  const Handle space(H5Dget_space(opened));
  return check(H5Sget_simple_extent_npoints(space), dataset);
}

void Hdf5File::read(const std::string& dataset, hid_t type, void* to,
                    std::pmr::memory_resource& arena) const {
  const Handle opened(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), dataset));
  const Handle transfer(transfer_into(arena));
  check(H5Dread(opened, type, H5S_ALL, H5S_ALL, transfer, to), dataset);
}

std::string Hdf5File::read_string(const std::string& dataset) const {
  const Handle opened(check(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT), dataset));
  const Handle type(H5Dget_type(opened));
  require<FileError>(H5Tis_variable_str(type) > 0 && length(dataset) == 1,
                     "{}: {} is not one variable-length string, as ISMRMRD's header is", path_.string(),
                     dataset);
  std::pmr::monotonic_buffer_resource arena;
  const char* text = nullptr;
  read(dataset, type, static_cast<void*>(&text), arena);
  return text == nullptr ? "" : text;
}

}  // namespace lanewise::io::hdf5
