// One row at a time, with the lanes along it.
#pragma once

#include <array>

#include "sort/codec.hpp"
#include "sort/worker_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

/// No single sort is longer, so that a call answers Ctrl-C.
inline constexpr Index longest_piece = Index{1} << 27;

template <class Bits>
void vqsort(Bits* codes, Index count);

/// `sorted` may be `keys`.
template <class Bits>
void sort_long_row(const Worker& worker, const Bits* keys, Bits* sorted, Index length,
                   sorting::Codec<Bits> codec);

/// The two middle keys and the last, found with no whole sort. `scratch` has room for the row.
template <class Bits>
std::array<Bits, 3> middle_and_last(const Bits* keys, Index length, sorting::Codec<Bits> codec,
                                    Bits* scratch);

}  // namespace lanewise::LANEWISE_TARGET
