// Runs a network on wires that are held in registers. Each lane sorts a row of its own.
#pragma once

#include <utility>

#include "lanes/lane.hpp"
#include "sort/network.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class Wire>
LANEWISE_INLINE void compare_exchange(Wire& low, Wire& high) {
  const Wire a = low;
  const Wire b = high;
  if constexpr (lane_count<int> == 1 && sizeof(Wire) > 4) {
    // A GPU has no minimum this wide, so one comparison serves both wires.
    const bool swap = b < a;
    low = select(swap, b, a);
    high = select(swap, a, b);
  } else {
    low = min(a, b);
    high = max(a, b);
  }
}

template <sorting::Network (*make)(int), int size, class Wire, int... i>
LANEWISE_INLINE void run_comparators([[maybe_unused]] Wire* wires, std::integer_sequence<int, i...> /*all*/) {
  using sorting::network_of;
  (compare_exchange(wires[std::integral_constant<int, network_of<make, size>.comparators[i].low>::value],
                    wires[std::integral_constant<int, network_of<make, size>.comparators[i].high>::value]),
   ...);
}

template <sorting::Network (*make)(int), int size, class Wire>
LANEWISE_INLINE void run_network(Wire* wires) {
  run_comparators<make, size>(wires,
                              std::make_integer_sequence<int, sorting::network_of<make, size>.count>{});
}

}  // namespace lanewise::LANEWISE_TARGET
