// Runs a network on wires that are held in registers. Each lane sorts a row of its own.
#pragma once

#include <utility>

#include "lanes/lane.hpp"
#include "sort/network.hpp"

#ifdef __CUDACC__
#include "sort/wire.cuh"
#endif

namespace lanewise::LANEWISE_TARGET {

#ifndef __CUDACC__
template <int turn = 0, class Wire>
LANEWISE_INLINE void compare_exchange(Wire& low, Wire& high) {
  const Wire a = low;
  low = min(a, high);
  high = max(a, high);
}
#endif

template <sorting::Network (*make)(int), int size, class Wire, int... i>
LANEWISE_INLINE void run_comparators([[maybe_unused]] Wire* wires, std::integer_sequence<int, i...> /*all*/) {
  using sorting::network_of;
  (compare_exchange<i>(wires[std::integral_constant<int, network_of<make, size>.comparators[i].low>::value],
                       wires[std::integral_constant<int, network_of<make, size>.comparators[i].high>::value]),
   ...);
}

template <sorting::Network (*make)(int), int size, class Wire>
LANEWISE_INLINE void run_network(Wire* wires) {
  run_comparators<make, size>(wires,
                              std::make_integer_sequence<int, sorting::network_of<make, size>.count>{});
}

}  // namespace lanewise::LANEWISE_TARGET
