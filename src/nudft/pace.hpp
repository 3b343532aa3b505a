#pragma once

#include "core/context.hpp"

namespace lanewise::nudft {

/// Reports the progress of a long sum. It keeps a GPU's queue short, so that cancelling takes effect soon.
class Pace {
 public:
  /// A GPU gets through `pairs_per_wait` pairs of a sample and a voxel in about a tenth of a second.
  Pace(const Context& context, Index total_pairs, Index pairs_per_wait)
      : context_(&context), total_(total_pairs), pairs_per_wait_(pairs_per_wait) {}

  void advance(Index pairs) {
    if ((done_ + pairs) / pairs_per_wait_ > done_ / pairs_per_wait_) context_->synchronize();
    done_ += pairs;
    context_->report("summing", done_, total_);
  }

 private:
  const Context* context_;
  Index total_;
  Index pairs_per_wait_;
  Index done_ = 0;
};

}  // namespace lanewise::nudft
