#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <new>
#include <span>

#include "core/context.hpp"
#include "wavefront/plan.hpp"

namespace lanewise::wavefront {

/// A context's threads, and its progress, which is reported no more often than anyone can see.
class Workers {
 public:
  using Body = std::function<void(Index first, Index end, int thread)>;

  explicit Workers(const Context& context) : context_(&context) {}

  /// Threads take ranges of [0, count) as they come free. `steps` counts the vector operations of them all.
  void share_out(Index count, double steps, const Body& body, bool reports = true);
  void report(Index done, Index total);

 private:
  const Context* context_;
  std::chrono::steady_clock::time_point next_report_{};
};

/// Calls `body` for each pair: a large one with `context`, and small ones side by side, with one thread each.
void for_each_pair(const Context& context, std::span<const Pair> pairs, double cells_per_step,
                   const std::function<void(const Context&, const Pair&, int thread)>& body);

/// Host memory that one thread uses over and over, aligned for any lane.
template <class T>
class Scratch {
 public:
  /// What it held may be lost.
  T* reserve(Index count) {
    if (count > size_) {
      size_ = 0;
      memory_.reset(static_cast<T*>(::operator new(count * sizeof(T), alignment)));
      size_ = count;
    }
    return memory_.get();
  }

 private:
  static constexpr std::align_val_t alignment{64};
  struct Release {
    void operator()(T* memory) const { ::operator delete(memory, alignment); }
  };
  std::unique_ptr<T, Release> memory_;
  Index size_ = 0;
};

}  // namespace lanewise::wavefront
