// HDF5 files of attributes and plain tables, free of HDF5's types. The module in this folder reads and makes
// them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "lanewise/array.hpp"

namespace lanewise::io::hdf5 {

enum class Type : std::uint8_t { uint8, int32, int64, float64, text };

struct Field {
  std::string name;
  Type type;
  /// Of one row's values. For text, its length in bytes.
  Shape shape{};

  [[nodiscard]] Index bytes() const {
    Index size = type == Type::int64 || type == Type::float64 ? 8 : 1;
    if (type == Type::int32) size = 4;
    for (const Index length : shape) size *= length;
    return size;
  }
};

/// Rows of packed fields. A single field with no name makes an ordinary array.
struct Table {
  std::string name;
  Index rows = 0;
  std::vector<Field> fields;

  [[nodiscard]] Index row_bytes() const {
    Index size = 0;
    for (const Field& field : fields) size += field.bytes();
    return size;
  }
};

using Attributes = std::map<std::string, std::variant<double, std::string>, std::less<>>;

struct Stored {
  /// For text, the length is the last axis.
  Shape shape;
  /// Where its rows lie in the file, or −1 if they do not lie together.
  Index offset = -1;
};

using Directory = std::map<std::string, Stored, std::less<>>;

struct Contents {
  /// Of the root group.
  Attributes attributes;
  Directory tables;
  /// Keeps the file open.
  std::shared_ptr<const void> file;
};

/// Each throws `FileError`.
struct Functions {
  void (*open)(const std::filesystem::path& path, Contents& contents);
  void (*read)(const Contents& contents, const Table& table, Index first, Index count, void* rows);
  /// Lays the tables out, each from a multiple of 64 bytes, for the caller to fill in with plain writes.
  void (*create)(const std::filesystem::path& path, const Attributes& attributes,
                 const std::vector<Table>& tables, Directory& directory);
};

}  // namespace lanewise::io::hdf5

/// The module's entry point.
extern "C" const lanewise::io::hdf5::Functions* lanewise_hdf5_tables();
