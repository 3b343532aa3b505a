#pragma once

#include <mutex>

namespace lanewise::io {

/// Held around every call into a module that uses HDF5, since not every build of that is thread-safe.
inline std::unique_lock<std::mutex> lock_hdf5() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace lanewise::io
