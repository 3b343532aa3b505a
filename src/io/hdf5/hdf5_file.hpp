#pragma once

#include <hdf5.h>

#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/io.hpp"

namespace lanewise::io::hdf5 {

/// An HDF5 object of any kind, closed with its scope.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle(Handle&&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Stops HDF5 from printing its errors, and gives the program's own handler back afterwards.
class Silence {
 public:
  Silence() {
    H5Eget_auto2(H5E_DEFAULT, &handler_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Silence(const Silence&) = delete;
  Silence(Silence&&) = delete;
  Silence& operator=(const Silence&) = delete;
  Silence& operator=(Silence&&) = delete;
  ~Silence() { H5Eset_auto2(H5E_DEFAULT, handler_, data_); }

 private:
  H5E_auto2_t handler_ = nullptr;
  void* data_ = nullptr;
};

/// Why the last call of HDF5 failed.
std::string innermost_error();
/// Properties under which a read places variable-length data in `arena`.
hid_t transfer_into(std::pmr::memory_resource& arena);

/// Open read-only and without a lock, so that it may lie on read-only storage.
class Hdf5File {
 public:
  explicit Hdf5File(Path path);

  /// The top-level groups that hold something called `member`.
  [[nodiscard]] std::vector<std::string> groups_with(const std::string& member) const;
  /// The number of elements in a dataset.
  [[nodiscard]] Index length(const std::string& dataset) const;
  /// Reads a whole dataset in one call. Its variable-length parts are placed in `arena`.
  void read(const std::string& dataset, hid_t type, void* to, std::pmr::memory_resource& arena) const;
  [[nodiscard]] std::string read_string(const std::string& dataset) const;

  /// For HDF5's own functions.
  [[nodiscard]] hid_t id() const { return file_; }
  /// Passes on what an HDF5 call returned, or throws with HDF5's reason.
  hid_t check(hid_t result, std::string_view name) const;

 private:
  [[nodiscard]] hid_t open() const;

  Silence silence_;
  Path path_;
  Handle file_;
};

}  // namespace lanewise::io::hdf5
