#include "io/library_locks.hpp"

#include <pthread.h>

namespace lanewise::io {
namespace {

struct Mutexes {
  std::mutex hdf5;
  std::mutex others;
};

Mutexes& mutexes() {
  static Mutexes both;
  return both;
}

/// In the order in which a call may take both.
void lock_both() {
  mutexes().hdf5.lock();
  mutexes().others.lock();
}

void unlock_both() {
  mutexes().others.unlock();
  mutexes().hdf5.unlock();
}

[[maybe_unused]] const int registered = pthread_atfork(lock_both, unlock_both, unlock_both);

}  // namespace

std::unique_lock<std::mutex> lock_hdf5() {
  return std::unique_lock(mutexes().hdf5);
}

std::unique_lock<std::mutex> lock_libraries() {
  return std::unique_lock(mutexes().others);
}

}  // namespace lanewise::io
