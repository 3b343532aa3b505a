// Proofs by the zero-one principle: a network that sorts all zeros and ones of a kind sorts all keys of it.
#include "sort/network.hpp"

#include <gtest/gtest.h>

#include <bit>

#include "sort/size_class.hpp"

namespace lanewise::sorting {
namespace {

/// Bit i is wire i.
bool sorts(const Network& network, int size, std::uint64_t wires) {
  const int zeros = size - std::popcount(wires);
  for (int i = 0; i < network.count; ++i) {
    const auto [low, high] = network.comparators.at(i);
    if ((wires >> low & 1) > (wires >> high & 1)) wires ^= (1ULL << low) | (1ULL << high);
  }
  return wires == (1ULL << size) - (1ULL << zeros);
}

/// Ones on wires [first, end).
std::uint64_t ones(int first, int end) {
  return (1ULL << end) - (1ULL << first);
}

TEST(SortingNetworks, SortEverySequence) {
  for (int size = 1; size <= 16; ++size) {
    for (const Network& network : {sorter(size), transposition(size)}) {
      for (std::uint64_t wires = 0; wires < 1ULL << size; ++wires)
        ASSERT_TRUE(sorts(network, size, wires)) << size << " wires: " << wires;
    }
  }
}

TEST(SortingNetworks, MergeEveryPairOfSortedHalves) {
  for (int size = 2; size <= 40; ++size) {
    for (int a = 0; a <= size / 2; ++a) {
      for (int b = size / 2; b <= size; ++b) {
        const std::uint64_t wires = ones(a, size / 2) | ones(b, size);
        ASSERT_TRUE(sorts(odd_even_merger(size), size, wires)) << size;
        ASSERT_TRUE(size % 2 == 1 || sorts(bitonic_merger(size), size, wires)) << size;
      }
    }
  }
}

TEST(SortingNetworks, SortEveryBitonicSequence) {
  for (const int size : {2, 4, 8, 10, 12, 16, 20, 24, 32, 40}) {
    const Network network = bitonic_sorter(size);
    for (int first = 0; first <= size; ++first) {
      for (int end = first; end <= size; ++end) {
        ASSERT_TRUE(sorts(network, size, ones(first, end))) << size;
        ASSERT_TRUE(sorts(network, size, ones(0, first) | ones(end, size))) << size;
      }
    }
  }
}

TEST(SortingNetworks, AreAsShortAsBatchers) {
  EXPECT_EQ(sorter(8).count, 19);
  EXPECT_EQ(sorter(16).count, 63);
  EXPECT_EQ(sorter(32).count, 191);
}

TEST(SortingNetworks, ALengthsSizeClassIsTheLeastThatHoldsIt) {
  for (int length = 1; length <= 16384; ++length) {
    const int size_class = size_class_of(length);
    ASSERT_GE(padded_length(size_class), length);
    ASSERT_TRUE(size_class == 0 || padded_length(size_class - 1) < length) << length;
  }
}

}  // namespace
}  // namespace lanewise::sorting
