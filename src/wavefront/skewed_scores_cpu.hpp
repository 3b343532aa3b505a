// Substitution scores for a tile, in which each lane has its own letter of x and its own column. A row's
// scores for the next columns lie together in a profile of y, so loading rows and transposing them takes the
// place of a gather.
#pragma once

#include "wavefront/lane_bits_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

/// For `rows` rows in each of `lanes` lanes of T.
template <class T, int lanes, int rows>
class SkewedScores {
 public:
  static constexpr int steps = lane_count<std::int8_t>;
  static_assert(lanes <= steps);

  /// `xs` is [row][lane], and `table` is [x][y].
  SkewedScores(const std::int8_t* table, int letters, const T* xs)
      : table_(table), letters_(letters), xs_(xs) {
    profile_.back().fill(0);
  }

  /// For the next `steps` steps. In the first of them, lane i has letter ys[i]. It reads 2·`steps` letters.
  [[gnu::noinline]] void prepare(const std::int8_t* ys) {
    for (Index letter = 0; letter < letters_; ++letter) {
      for (const int half : {0, steps}) {
        store(&profile_[letter][half], look_up_bytes(table_ + (letter * side), load(ys + half)));
      }
    }
    for (int set = 0; set < sets; ++set) {
      std::array<Lane<std::int8_t>, block> lines;
      LANEWISE_UNROLL
      for (int i = 0; i < block; ++i) {
        const int cell = (set * block) + i;
        lines[i] = load(&profile_[xs_[cell]][cell % lanes]);
      }
      transpose_blocks(lines);
      LANEWISE_UNROLL
      for (int i = 0; i < block; ++i) store(scores_[i][set].data(), lines[i]);
    }
  }

  /// In the order of `xs`.
  LANEWISE_INLINE auto at(unsigned step) const {
    std::array<Lane<T>, lanes * rows / lane_count<T>> vectors;
    LANEWISE_UNROLL
    for (int i = 0; i < lanes * rows / lane_count<T>; ++i) vectors[i] = vector_at(step, i * lane_count<T>);
    return vectors;
  }

 private:
  static constexpr int side = 32;
  /// Bytes are cheap to move only within blocks of a vector.
  static constexpr int block = 16;
  static constexpr int sets = lanes * rows / block;

  LANEWISE_INLINE Lane<T> vector_at(unsigned step, int cell) const {
    constexpr hn::Rebind<std::int8_t, Tag<T>> narrow;
    const std::int8_t* const first =
        &scores_[step % block][cell / block][(step / block * block) + (cell % block)];
    if constexpr (lane_count<T> <= block) {
      return hn::PromoteTo(Tag<T>{}, hn::LoadU(narrow, first));
    } else {
      constexpr hn::Half<decltype(narrow)> half;
      return hn::PromoteTo(Tag<T>{},
                           hn::Combine(narrow, hn::LoadU(half, first + steps), hn::LoadU(half, first)));
    }
  }

  LANEWISE_INLINE static void transpose_blocks(std::array<Lane<std::int8_t>, block>& lines) {
    constexpr Tag<std::int8_t> bytes;
    LANEWISE_UNROLL
    for (int round = 1; round < block; round *= 2) {
      const auto before = lines;
      LANEWISE_UNROLL
      for (std::size_t i = 0; i < block / 2; ++i) {
        lines[2 * i] = hn::InterleaveLower(bytes, before[i].raw, before[i + (block / 2)].raw);
        lines[(2 * i) + 1] = hn::InterleaveUpper(bytes, before[i].raw, before[i + (block / 2)].raw);
      }
    }
  }

  /// [letter][column]. The last letter pads.
  alignas(64) std::array<std::array<std::int8_t, std::size_t{2} * steps>, side> profile_;
  /// [step % block][set][step / block][cell in the set]
  std::array<std::array<std::array<std::int8_t, steps>, sets>, block> scores_;
  const std::int8_t* table_;
  int letters_;
  const T* xs_;
};

}  // namespace lanewise::LANEWISE_TARGET
