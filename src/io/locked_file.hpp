#pragma once

#include <sys/types.h>

#include <optional>

#include "lanewise/io.hpp"

namespace lanewise::io {

/// A file that is updated where it lies. Its lock keeps other writers out and lets readers in. A forked child
/// has no share in it, and so cannot keep the file locked once the writer has finished or been killed.
class LockedFile {
 public:
  /// Errors call the file `name`. With a `mode`, a missing file is created.
  LockedFile(const Path& path, Path name, std::optional<mode_t> mode);
  LockedFile(const LockedFile&) = delete;
  LockedFile(LockedFile&&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  LockedFile& operator=(LockedFile&&) = delete;
  ~LockedFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] Index size() const;
  void read(Index offset, void* to, Index bytes) const;
  void write(Index offset, const void* from, Index bytes) const;
  /// Throws with the reason in `errno`.
  void check(bool succeeded) const;

 private:
  Path name_;
  int descriptor_ = -1;
};

}  // namespace lanewise::io
