// Compare-exchange networks, as lists that are made at compile time.
#pragma once

#include <array>
#include <cstdint>

namespace lanewise::sorting {

/// Leaves the smaller of two wires on `low`.
struct Comparator {
  std::uint8_t low = 0;
  std::uint8_t high = 0;
};

struct Network {
  std::array<Comparator, 320> comparators{};
  int count = 0;

  constexpr void add(int low, int high) {
    comparators.at(count++) = {.low = static_cast<std::uint8_t>(low),
                               .high = static_cast<std::uint8_t>(high)};
  }
  /// Appends `other`, moved up by `first` wires.
  constexpr void add(const Network& other, int first) {
    for (int i = 0; i < other.count; ++i)
      add(first + other.comparators.at(i).low, first + other.comparators.at(i).high);
  }
};

/// An even and an odd phase of odd-even transposition. A wire with no partner is carried through.
constexpr Network two_phases(int size) {
  Network network;
  for (int parity = 0; parity < 2; ++parity) {
    for (int i = parity; i + 1 < size; i += 2) network.add(i, i + 1);
  }
  return network;
}

/// Sorts by odd-even transposition, in `size` phases.
constexpr Network transposition(int size) {
  Network network;
  for (int phase = 0; phase < size; ++phase) {
    for (int i = phase % 2; i + 1 < size; i += 2) network.add(i, i + 1);
  }
  return network;
}

/// Merges sorted runs of wires that are `step` apart: their even wires, their odd wires, and then neighbours.
constexpr void add_odd_even_merge(Network& network, int a, int a_count, int b, int b_count, int step) {
  if (a_count == 0 || b_count == 0) return;
  if (a_count == 1 && b_count == 1) {
    network.add(a, b);
    return;
  }
  add_odd_even_merge(network, a, (a_count + 1) / 2, b, (b_count + 1) / 2, 2 * step);
  add_odd_even_merge(network, a + step, a_count / 2, b + step, b_count / 2, 2 * step);
  const auto wire = [&](int i) { return i < a_count ? a + (i * step) : b + ((i - a_count) * step); };
  for (int i = 1; i + 1 < a_count + b_count; i += 2) network.add(wire(i), wire(i + 1));
}

/// Batcher's merge of two sorted halves. The second has the odd wire out.
constexpr Network odd_even_merger(int size) {
  Network network;
  add_odd_even_merge(network, 0, size / 2, size / 2, size - (size / 2), 1);
  return network;
}

/// Sorts. Up to three wires nothing is shorter than transposition.
constexpr Network sorter(int size) {
  if (size <= 3) return transposition(size);
  Network network = sorter(size / 2);
  network.add(sorter(size - (size / 2)), size / 2);
  network.add(odd_even_merger(size), 0);
  return network;
}

/// Sorts a bitonic sequence: one that rises and then falls, or a rotation of such a one.
constexpr Network bitonic_sorter(int size) {
  if (size % 2 == 1) return sorter(size);
  Network network;
  for (int i = 0; i < size / 2; ++i) network.add(i, i + (size / 2));
  for (const int first : {0, size / 2}) network.add(bitonic_sorter(size / 2), first);
  return network;
}

/// Merges two sorted halves by comparing mirrored wires first. No comparator then points down, so padding at
/// the end never moves.
constexpr Network bitonic_merger(int size) {
  Network network;
  for (int i = 0; i < size / 2; ++i) network.add(i, size - 1 - i);
  for (const int first : {0, size / 2}) network.add(bitonic_sorter(size / 2), first);
  return network;
}

template <Network (*make)(int), int size>
inline constexpr Network network_of = make(size);

}  // namespace lanewise::sorting
