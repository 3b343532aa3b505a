#include "fft/workers.hpp"

#include <algorithm>
#include <utility>

namespace lanewise::fft {
namespace {

/// `allocate` keeps larger blocks itself. Smaller ones would go back to malloc, which may return their pages
/// to the system after every call; faulting them in again takes ten times as long as the transform.
constexpr Index most_kept_bytes = Index{512} << 10;

/// A call holds at most two at once.
std::array<Buffer<std::byte>, 2>& kept_blocks() {
  thread_local std::array<Buffer<std::byte>, 2> blocks;
  return blocks;
}

}  // namespace

void LocalScratch::take(const Context& context, Index bytes) {
  for (Buffer<std::byte>& block : kept_blocks()) {
    if (block.size() < bytes) continue;
    large_ = std::exchange(block, {});
    return;
  }
  require_memory(context, bytes, "the FFT's workspace");
  large_ = {context, bytes};
}

void LocalScratch::give_back() noexcept {
  if (large_.size() >= most_kept_bytes) return;
  auto& [smaller, larger] = kept_blocks();
  if (smaller.size() > larger.size()) std::swap(smaller, larger);
  if (large_.size() > smaller.size()) std::swap(large_, smaller);
  if (smaller.size() > larger.size()) std::swap(smaller, larger);
}

}  // namespace lanewise::fft
