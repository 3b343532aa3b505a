#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/context.hpp"
#include "lanewise/array.hpp"

namespace lanewise {

/// Memory on the context's device, aligned for any lane. GPU memory released within the call that took it is
/// freed in stream order; released later, it waits for the device.
std::shared_ptr<void> allocate(const Context& context, Index bytes);

/// Refuses a job before it starts if the context's device has less than `bytes` free.
void require_memory(const Context& context, Index bytes, std::string_view job);
/// What this process can still allocate on the host, under its cgroup's and its own limits too.
Index available_host_bytes();
/// "1.5 GB"
std::string format_bytes(Index bytes);

/// Queues a copy between any two of the host and the context's device.
void copy_bytes(const Context& context, void* to, const void* from, Index bytes);
void fill_zero_bytes(const Context& context, void* memory, Index bytes);

/// A flat, uninitialised array on the context's device.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Context& context, Index size)
      : memory_(allocate(context, size * element_bytes)), size_(size) {}
  Buffer(const Context& context, const std::vector<T>& host) : Buffer(context, std::ssize(host)) {
    copy_bytes(context, data(), host.data(), size_ * element_bytes);
  }

  static Buffer zeros(const Context& context, Index size) {
    Buffer buffer(context, size);
    fill_zero_bytes(context, buffer.data(), size * element_bytes);
    return buffer;
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const std::shared_ptr<void>& memory() const { return memory_; }

  /// Waits for the work queued so far.
  [[nodiscard]] std::vector<T> to_host(const Context& context) const { return to_host(context, size_); }
  [[nodiscard]] std::vector<T> to_host(const Context& context, Index count) const {
    std::vector<T> host(count);
    copy_bytes(context, host.data(), data(), count * element_bytes);
    context.synchronize();
    return host;
  }

 private:
  static constexpr Index element_bytes = sizeof(T);
  std::shared_ptr<void> memory_;
  Index size_ = 0;
};

}  // namespace lanewise
