#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include "core/fork.hpp"
#include "fft/short_rows.hpp"
#include "fft/split_plan.hpp"

namespace lanewise::fft {

/// One of the nested loops over lines. Its strides count scalars.
struct Loop {
  Index length;
  Index in_stride;
  Index out_stride;
};

/// Transforms every line along one axis on the CPU, by whichever method suits their layout.
template <class T>
class AxisTransform {
 public:
  AxisTransform(const Context& context, Index length, bool real);

  /// Repeats `lines`, which is one line, over `loops`. Both are overwritten.
  void apply(const Context& context, int threads, Lines<T>& lines, std::span<Loop> loops) const;

 private:
  /// Made on first use, since the method depends on strides, which the plan does not know.
  template <class Plan>
  class Lazy {
   public:
    template <class... Args>
    const Plan& get(const Args&... args) const {
      if (!ready_.load(std::memory_order_acquire)) {
        const std::scoped_lock lock(mutex_);
        if (!plan_) plan_ = std::make_unique<Plan>(args...);
        ready_.store(true, std::memory_order_release);
      }
      return *plan_;
    }

   private:
    mutable std::atomic<bool> ready_{false};
    mutable CacheMutex mutex_;
    mutable std::unique_ptr<Plan> plan_;
  };

  /// The loop whose lines should share vectors, or null to take a line at a time.
  Loop* choose_lane_loop(Lines<T>& lines, std::span<Loop> loops) const;
  [[nodiscard]] bool are_short_rows(const Lines<T>& lines, std::span<const Loop> loops) const;
  void by_columns(const Context& context, int threads, const Lines<T>& lines, std::span<Loop> loops) const;
  void by_splitting(const Context& context, int threads, const Lines<T>& lines, std::span<Loop> loops) const;

  Index length_;
  bool real_;
  Index points_;
  int lanes_;
  Split split_;
  double column_cycles_;
  ShortRows<T> short_rows_ = nullptr;
  Lazy<ColumnPlan<T>> column_plan_;
  Lazy<SplitPlan<T>> split_plan_;
};

}  // namespace lanewise::fft
