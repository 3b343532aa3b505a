#include "core/memory.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "core/gpu.hpp"
#include "core/portable.hpp"
#include "core/require.hpp"
#include "core/team.hpp"

namespace lanewise {
namespace {

constexpr Index huge_page = Index{2} << 20;
constexpr Index lane_alignment = 128;
// Asking what is free takes longer than a job of this size, and failing to allocate it is still caught.
constexpr Index unchecked_bytes = Index{256} << 20;

/// Counts what each device holds, and keeps freed host blocks: faulting fresh pages in takes as long as a
/// transform of them.
class Ledger {
 public:
  static Ledger& instance() {
    // Never destroyed, since arrays may outlive static destructors.
    static Ledger* const ledger = std::make_unique<Ledger>().release();
    return *ledger;
  }

  /// No thread is then in the middle of a change when the process forks.
  static int hold_across_fork() noexcept {
    const auto hold = [] {
      // A child would wait for ever on OpenMP workers that it does not have. They free memory as they end, so
      // this comes first.
      omp_pause_resource_all(omp_pause_soft);
      instance().mutex_.lock();
    };
    const auto release = [] { instance().mutex_.unlock(); };
    return pthread_atfork(hold, release, release);
  }

  void record(Device device, Index change) {
    const std::scoped_lock lock(mutex_);
    Usage& usage = usage_[key(device)];
    usage.now += change;
    usage.peak = std::max(usage.peak, usage.now);
  }

  Index take_peak(Device device) {
    const std::scoped_lock lock(mutex_);
    Usage& usage = usage_[key(device)];
    return std::exchange(usage.peak, usage.now);
  }

  void* reuse(Index bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(spare_, bytes, &Block::bytes);
    if (found == spare_.end()) return nullptr;
    void* memory = found->memory;
    spare_bytes_ -= bytes;
    spare_.erase(found);
    return memory;
  }

  void keep(void* memory, Index bytes) {
    if (bytes > most_spare_bytes) {
      munmap(memory, bytes);
      return;
    }
    shrink_to(most_spare_bytes - bytes);
    const std::scoped_lock lock(mutex_);
    spare_.push_back({.memory = memory, .bytes = bytes});
    spare_bytes_ += bytes;
  }

  void shrink_to(Index bytes) {
    const std::scoped_lock lock(mutex_);
    while (spare_bytes_ > bytes) {
      munmap(spare_.front().memory, spare_.front().bytes);
      spare_bytes_ -= spare_.front().bytes;
      spare_.erase(spare_.begin());
    }
  }

 private:
  static constexpr Index most_spare_bytes = Index{256} << 20;
  struct Usage {
    Index now = 0;
    Index peak = 0;
  };
  struct Block {
    void* memory;
    Index bytes;
  };
  static int key(Device device) { return device.is_cuda() ? device.index : -1; }

  std::mutex mutex_;
  std::map<int, Usage> usage_;
  std::vector<Block> spare_;  // oldest first
  Index spare_bytes_ = 0;
};

[[maybe_unused]] const int ledger_registered = Ledger::hold_across_fork();

/// Aligned to a huge page, so that the kernel can back all of it with them.
void* map_pages(Index bytes) {
  void* mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<Index>(mapped);
  const Index lead = round_up(address, huge_page) - address;
  char* memory = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(memory + bytes, huge_page - lead);
  // A virtual machine may have to fetch a fresh huge page from its host, which costs a small job more than it
  // saves.
  if (bytes >= 8 * huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

bool is_mapped(Index bytes) {
  // malloc returns larger blocks to the system as they are freed, and faults them in again on the next call.
  return bytes >= Index{64} << 10;
}

/// Sizes are few, so that a freed block soon finds a taker.
Index mapped_bytes(Index bytes) {
  return bytes < huge_page ? static_cast<Index>(std::bit_ceil<std::size_t>(bytes))
                           : round_up(bytes, huge_page);
}

/// A small block is aligned by its caller, since glibc's aligned allocation costs as much as a small job.
void* allocate_host(Index bytes) {
  if (!is_mapped(bytes)) return std::malloc(round_up(bytes, lane_alignment) + lane_alignment);
  if (void* spare = Ledger::instance().reuse(mapped_bytes(bytes))) return spare;
  if (void* fresh = map_pages(mapped_bytes(bytes))) return fresh;
  Ledger::instance().shrink_to(0);
  return map_pages(mapped_bytes(bytes));
}

struct Release {
  Device device;
  Index bytes;
  std::uint64_t call;

  void operator()(void* memory) const {
    Ledger::instance().record(device, -bytes);
    if (device.is_cuda()) {
      const Context* context = Context::innermost();
      if (context != nullptr && context->id() == call) {
        gpu::free_after(memory, context->stream());
      } else {
        gpu::free_when_idle(memory, device.index);
      }
    } else if (is_mapped(bytes)) {
      Ledger::instance().keep(memory, mapped_bytes(bytes));
    } else {
      std::free(memory);
    }
  }
};

}  // namespace

std::string format_bytes(Index bytes) {
  const double megabytes = static_cast<double>(bytes) / 1e6;
  return megabytes < 1000 ? fmt::format("{:.1f} MB", megabytes) : fmt::format("{:.1f} GB", megabytes / 1000);
}

std::shared_ptr<void> allocate(const Context& context, Index bytes) {
  bytes = std::max<Index>(bytes, 1);
  void* memory = context.on_gpu() ? gpu::allocate(bytes, context.stream()) : allocate_host(bytes);
  if (memory == nullptr) {
    fail<OutOfMemory>("out of memory on {}: {} more could not be allocated", to_string(context.device()),
                      format_bytes(bytes));
  }
  Ledger::instance().record(context.device(), bytes);
  std::shared_ptr<void> block(memory,
                              Release{.device = context.device(), .bytes = bytes, .call = context.id()});
  const auto address = reinterpret_cast<Index>(memory);
  return {std::move(block), static_cast<char*>(memory) + (round_up(address, lane_alignment) - address)};
}

void require_memory(const Context& context, Index bytes, std::string_view job) {
  if (bytes < unchecked_bytes) return;
  const Index available = context.on_gpu() ? gpu::available_bytes() : available_host_bytes();
  require<OutOfMemory>(bytes <= available, "{} needs {} of memory on {}, but {} is free", job,
                       format_bytes(bytes), to_string(context.device()), format_bytes(available));
}

void copy_bytes(const Context& context, void* to, const void* from, Index bytes) {
  if (bytes == 0) return;
  if (context.on_gpu()) {
    gpu::copy(to, from, bytes, context.stream());
  } else {
    std::memcpy(to, from, bytes);
  }
}

void fill_zero_bytes(const Context& context, void* memory, Index bytes) {
  if (context.on_gpu()) {
    gpu::fill_zero(memory, bytes, context.stream());
    return;
  }
  in_team(context, bytes <= huge_page, [&] {
#pragma omp for nowait
    for (Index first = 0; first < bytes; first += huge_page) {
      std::memset(static_cast<char*>(memory) + first, 0, std::min(huge_page, bytes - first));
    }
  });
}

void release_cached_memory() {
  Ledger::instance().shrink_to(0);
  gpu::release_cache();
}

Index take_peak_memory(Device device) {
  return Ledger::instance().take_peak(device);
}

std::shared_ptr<void> detail::allocate_array(Index count, Index element_bytes, Device device) {
  const Execution execution;
  const Context context(execution, device);
  const Index bytes = element_count({count, element_bytes});
  require_memory(context, bytes, "the array");
  auto memory = allocate(context, bytes);
  context.synchronize();  // the caller may use it on any stream
  return memory;
}

}  // namespace lanewise
