#pragma once

#include <cstdint>
#include <ranges>
#include <string>
#include <vector>

#include "lanewise/array.hpp"

namespace lanewise {

/// Borrowed sequences, on any device.
template <class T>
struct Sequences {
  /// Without `lengths`: (sequence, step) or (sequence, step, channel).
  /// With them the sequences lie end to end: (step) or (step, channel).
  View<const T> values;
  std::vector<Index> lengths{};

  [[nodiscard]] Index size() const {
    if (!lengths.empty()) return std::ssize(lengths);
    return values.rank() >= 2 ? values.shape[0] : 0;
  }
};

/// Owned sequences of any lengths, on the host.
template <class T>
struct SequenceList {
  std::vector<T> values{};
  std::vector<Index> lengths{};
  int channels = 1;

  /// Each step's channels lie together.
  template <std::ranges::sized_range Range>
  void add(const Range& sequence) {
    values.insert(values.end(), std::ranges::begin(sequence), std::ranges::end(sequence));
    lengths.push_back(std::ranges::ssize(sequence) / channels);
  }

  [[nodiscard]] Index size() const { return std::ssize(lengths); }
  operator Sequences<T>() const {
    return {View<const T>(values.data(), {std::ssize(values) / channels, channels}), lengths};
  }
};

/// The code points of each text. Throws if one is not UTF-8.
SequenceList<char32_t> decode_utf8(const std::vector<std::string>& texts);
std::string encode_utf8(std::u32string_view text);

enum class Pairing : std::uint8_t {
  all,      ///< every x with every y: the result is (x, y)
  matched,  ///< each x with the y of the same index: the result is (x)
};

/// Throws if matched sequences differ in number.
Shape result_shape(Index xs, Index ys, Pairing pairing);

}  // namespace lanewise
