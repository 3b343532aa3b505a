#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lanewise/io.hpp"

namespace lanewise::io {

/// No compressed file holds more than this many times its own size.
constexpr double best_deflate_ratio = 1032;

/// A regular file, open for reading.
class InputFile {
 public:
  explicit InputFile(Path path);
  InputFile(const InputFile&) = delete;
  InputFile(InputFile&&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  InputFile& operator=(InputFile&&) = delete;
  ~InputFile();

  [[nodiscard]] Index size() const { return size_; }
  void read(Index offset, void* to, Index bytes) const;
  /// Fewer bytes if the file ends first.
  [[nodiscard]] std::string read_text(Index offset, Index bytes) const;

 private:
  Path path_;
  int descriptor_;
  Index size_ = 0;
};

/// Where a write to `path` lands, through any links. Throws if that cannot be written.
Path writable_target(const Path& path);

/// Throws if outputs would overwrite one another or an input.
class Destinations {
 public:
  /// `target` is where a write to `output` lands.
  void add(const Path& output, const Path& target);
  void spare(const Path& input) const;

 private:
  std::vector<Path> targets_;
};

/// A file written under a hidden name beside its destination. Unless committed, it leaves nothing behind.
class PendingFile {
 public:
  explicit PendingFile(Path path);
  PendingFile(const PendingFile&) = delete;
  PendingFile(PendingFile&&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile();

  [[nodiscard]] const Path& path() const { return path_; }
  void write(const void* from, Index bytes);
  void write(std::string_view text) { write(text.data(), std::ssize(text)); }
  /// Network file systems report a full disk only here.
  void close();
  void commit();

 private:
  Path path_;
  Path target_;
  Path temporary_;
  int descriptor_ = -1;
};

}  // namespace lanewise::io
