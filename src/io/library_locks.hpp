// A fork waits for these locks, so that a child never finds a library in the middle of a call. Their holders
// must not report progress, since the thread that forks may hold Python's lock.
#pragma once

#include <mutex>

namespace lanewise::io {

/// Held around every call into a module that uses HDF5, since not every build of that is thread-safe.
std::unique_lock<std::mutex> lock_hdf5();

/// Held while a library is loaded, and around calls into the others that have locks or state of their own.
std::unique_lock<std::mutex> lock_libraries();

}  // namespace lanewise::io
