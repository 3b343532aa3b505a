#include "core/workspace.hpp"

#include "core/gpu.hpp"

namespace lanewise {

void SharedWorkspace::use(const Context& context, const std::function<void(Buffer<std::byte>&)>& work) const {
  // Past this, the work takes far longer than the allocation.
  constexpr Index most_kept_bytes = Index{64} << 20;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const std::optional<std::uint64_t> stream =
      context.on_gpu() ? gpu::stream_id(context.stream()) : std::nullopt;
  if (!lock.owns_lock() || !stream || stream_.value_or(*stream) != *stream) {
    Buffer<std::byte> own;
    work(own);
    return;
  }
  stream_ = stream;
  work(kept_);
  if (kept_.size() > most_kept_bytes) kept_ = {};
}

}  // namespace lanewise
