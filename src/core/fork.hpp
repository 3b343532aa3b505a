// A forked child has the locks of its parent's other threads, but not the threads that would release them.
#pragma once

#include <atomic>
#include <cstdint>

namespace lanewise {

/// 1 in the first process, and one more in each child.
std::uint32_t process_generation();

/// Guards what is made on first use and stored once it is whole. A forked child finds it unlocked, and makes
/// again whatever a thread of its parent was making.
class CacheMutex {
 public:
  void lock() {
    const std::uint32_t ours = process_generation();
    while (holder_.exchange(ours, std::memory_order_acquire) == ours) holder_.wait(ours);
  }

  void unlock() {
    holder_.store(0);
    holder_.notify_one();
  }

 private:
  /// The generation of the process that holds it, or 0.
  std::atomic<std::uint32_t> holder_{0};
};

}  // namespace lanewise
