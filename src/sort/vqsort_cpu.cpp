// VQSort is compiled from Highway's headers: its shared library takes longer to load than Lanewise to start.
#define VQSORT_ONLY_STATIC 1
#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>

#include "sort/long_row_cpu.hpp"

#define LANEWISE_OLD_VQSORT (HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH < 5)

#if LANEWISE_OLD_VQSORT
/// Seeds the choice of pivots. It is all that these headers need of the library.
inline void hwy::Sorter::Fill24Bytes(const void* seed_heap, size_t seed_num, void* bytes) {
  const std::array<std::uint64_t, 3> seed{reinterpret_cast<std::uintptr_t>(seed_heap), seed_num,
                                          0x9E37'79B9'7F4A'7C15};
  std::memcpy(bytes, seed.data(), sizeof(seed));
}
#endif

namespace lanewise::LANEWISE_TARGET {

template <class Bits>
void vqsort(Bits* codes, Index count) {
  if (count == 0) return;
#if LANEWISE_OLD_VQSORT
  using Traits = hn::detail::SharedTraits<hn::detail::TraitsLane<hn::detail::OrderAscending<Bits>>>;
  hn::Sort(hn::SortTag<Bits>{}, Traits{}, codes, count, static_cast<Bits*>(nullptr));
#else
  hn::VQSortStatic(codes, count, hwy::SortAscending{});
#endif
}

template void vqsort(std::int32_t*, Index);
template void vqsort(std::int64_t*, Index);

}  // namespace lanewise::LANEWISE_TARGET
