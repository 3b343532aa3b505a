#include "lanes/strided_copy.hpp"

#include <cstdint>

#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

/// Works in strips of the last axis, so that a transpose uses each cache line whole while it is near.
template <int words>
void copy_words(const Context& context, const StridedCopy& copy) {
  using Word = std::array<std::uint32_t, words>;
  constexpr int outer_rank = StridedCopy::max_rank - 2;
  const StridedCopy::Axis rows = copy.axes[outer_rank];
  const StridedCopy::Axis last = copy.axes[outer_rank + 1];
  Index outer = 1;
  for (int axis = 0; axis < outer_rank; ++axis) outer *= copy.axes[axis].length;
  const Index cpu_strip = abs(last.from_stride) <= 4 ? 4096 : 16;
  const Index strip = context.on_gpu() ? 1 : cpu_strip;
  const Index strips = ceil_div(last.length, strip);
  const bool strips_last = context.on_gpu();
  const Extent extent = strips_last ? Extent{outer, rows.length, strips} : Extent{outer, strips, rows.length};

  for_each_cell(context, extent, [=] LANEWISE_HD(Index rest, Index i1, Index i2) {
    const Index row = strips_last ? i1 : i2;
    const Index first = (strips_last ? i2 : i1) * strip;
    const Word* from = static_cast<const Word*>(copy.from) + (row * rows.from_stride);
    Word* to = static_cast<Word*>(copy.to) + (row * rows.to_stride);
    for (int axis = outer_rank - 1; rest != 0; --axis) {
      const StridedCopy::Axis& along = copy.axes[axis];
      from += rest % along.length * along.from_stride;
      to += rest % along.length * along.to_stride;
      rest /= along.length;
    }
    for (Index i = first; i < min(first + strip, last.length); ++i)
      to[i * last.to_stride] = from[i * last.from_stride];
  });
}

void execute(const Context& context, const StridedCopy& copy) {
  with_constant<1, 2, 4>(copy.element_bytes / 4, [&](auto words) { copy_words<words>(context, copy); });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(StridedCopy)

}  // namespace lanewise
