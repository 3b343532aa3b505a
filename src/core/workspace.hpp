#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "core/memory.hpp"

namespace lanewise {

/// Grows `workspace` if it is too small for `count` elements.
template <class Element>
Element* reserve(const Context& context, Buffer<std::byte>& workspace, Index count) {
  const Index bytes = count * Index{sizeof(Element)};
  if (workspace.size() < bytes) {
    workspace = {};
    workspace = {context, bytes};
  }
  return reinterpret_cast<Element*>(workspace.data());
}

/// Scratch memory that a plan keeps for the first stream that calls it. Allocating in stream order between
/// two short kernels would keep the second from starting early. Other callers get memory of their own.
class SharedWorkspace {
 public:
  /// `work` may grow the buffer.
  void use(const Context& context, const std::function<void(Buffer<std::byte>&)>& work) const;

 private:
  mutable std::mutex mutex_;
  mutable std::optional<std::uint64_t> stream_;
  mutable Buffer<std::byte> kept_;
};

}  // namespace lanewise
