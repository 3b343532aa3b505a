#pragma once

#include <array>
#include <cstddef>

#include "core/memory.hpp"

namespace lanewise {

/// Where the pieces of a reduction leave their totals. One serves any number of reductions in turn.
struct ReductionScratch {
  static constexpr int max_pieces = 1024;
  static constexpr int max_total_bytes = 96;

  alignas(16) std::array<std::byte, std::size_t{max_pieces} * max_total_bytes> totals;
  unsigned finished_pieces;

  static Buffer<ReductionScratch> make(const Context& context) {
    Buffer<ReductionScratch> scratch(context, 1);
    fill_zero_bytes(context, &scratch.data()->finished_pieces, sizeof(unsigned));
    return scratch;
  }
};

}  // namespace lanewise
