// A stable sort is a plain one of 64-bit words, with a key's code in the high bits and its place in the low.
#pragma once

#include <bit>
#include <mutex>

#include "sort/row_sorter_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class Bits>
class Ranks {
  using Word = std::int64_t;
  using Unsigned = std::uint64_t;

 public:
  /// Sorts `rows` of `keys`, in `words`.
  Ranks(const Worker& worker, RowSorter<Word>& sorter, const Bits* keys, const sorting::Rows& rows,
        sorting::Codec<Bits> codec, Word* words)
      : keys_(keys), words_(words), codec_(codec) {
    const Index size = rows.keys();
    if constexpr (sizeof(Bits) == sizeof(Word)) fit_codes(worker, size);
    worker.for_each_run(size, [this](Index first, Index end) { pack(first, end); });
    // Times and counters often come in order, and other keys fail this test at once.
    if (!std::is_sorted(words, words + size)) sorter.sort(words, words, rows, {});
    if (dropped_bits_ == 0 || !has_ties(0, size)) return;
    for (Index row = 0; row < rows.count; ++row)
      break_ties(rows[row].first, rows[row].first + rows[row].length);
  }

  /// The place of the key that belongs at `place`.
  [[nodiscard]] Index operator[](Index place) const { return words_[place] & place_mask(); }

  /// Replaces words [first, end) by their places, plus `shift`.
  void become_places(Index first, Index end, Index shift) const {
    Word* const words = words_;
    const Word mask = place_mask();
    for (Index i = first; i < end; ++i) words[i] = (words[i] & mask) + shift;
  }

  /// Replaces the words by their places within rows of `length`.
  void become_columns(Index size, Index length) const {
    constexpr Index lanes = lane_count<Word>;
    std::array<Index, lanes> first_starts{};
    for (Index i = 0; i < lanes; ++i) first_starts[i] = i / length * length;
    Lane<Index> row_start = load(first_starts.data());
    Lane<Index> place = hn::Iota(Tag<Index>{}, 0);
    const Lane<Index> whole_rows = lanes / length * length;
    const Lane<Word> mask = place_mask();
    step_lanes<Word>(0, size, [&, words = words_](Index i, int active) {
      store(words + i, Lane<Word>(hn::And(load(words + i, active).raw, mask.raw)) - row_start, active);
      place += lanes;
      row_start += whole_rows;
      row_start = select(place - row_start < length, row_start, row_start + length);
    });
  }

 private:
  [[nodiscard]] Word place_mask() const { return (Word{1} << place_bits_) - 1; }

  /// Codes of 64 bits leave no room. They count from the least, and lose as few low bits as will do.
  void fit_codes(const Worker& worker, Index size) {
    Bits least = sorting::Codec<Bits>::last_code;
    Bits most = std::numeric_limits<Bits>::min();
    std::mutex mutex;
    worker.for_each_run(size, [&](Index first, Index end) {
      Bits low = sorting::Codec<Bits>::last_code;
      Bits high = std::numeric_limits<Bits>::min();
      for (Index i = first; i < end; ++i) {
        const Bits code = code_at(i);
        low = std::min(low, code);
        high = std::max(high, code);
      }
      const std::scoped_lock lock(mutex);
      least = std::min(least, low);
      most = std::max(most, high);
    });
    least_ = least;
    place_bits_ = std::bit_width<Unsigned>(size - 1);
    dropped_bits_ = std::max(0, std::bit_width(most - least_) + place_bits_ - 64);
  }

  [[nodiscard]] Bits code_at(Index place) const { return codec_.encode_with_ties(keys_[place]); }

  [[nodiscard]] Word word(Unsigned high, Index place) const {
    return static_cast<Word>(((high << place_bits_) | place) ^ (Unsigned{1} << 63));
  }

  void pack(Index first, Index end) const {
    const Ranks ranks = *this;  // which the stores cannot change
    for (Index i = first; i < end; ++i)
      ranks.words_[i] = ranks.word((ranks.code_at(i) - ranks.least_) >> ranks.dropped_bits_, i);
  }

  [[nodiscard]] bool ties(Index a, Index b) const { return (words_[a] ^ words_[b]) >> place_bits_ == 0; }

  [[nodiscard]] bool has_ties(Index first, Index end) const {
    Index count = 0;
    for (Index i = first + 1; i < end; ++i) count += ties(i - 1, i) ? 1 : 0;
    return count > 0;
  }

  /// Sorts each run of words that tie again, by the bits that they lost.
  void break_ties(Index first, Index end) const {
    for (Index run_end = first + 1; first < end; first = run_end++) {
      while (run_end < end && ties(first, run_end)) ++run_end;
      if (run_end == first + 1) continue;
      for (Index i = first; i < run_end; ++i) {
        const Index place = (*this)[i];
        words_[i] = word((code_at(place) - least_) & ((Unsigned{1} << dropped_bits_) - 1), place);
      }
      if (!std::is_sorted(words_ + first, words_ + run_end)) vqsort(words_ + first, run_end - first);
    }
  }

  const Bits* keys_;
  Word* words_;
  sorting::Codec<Bits> codec_;
  Unsigned least_ = std::numeric_limits<Bits>::min();
  int place_bits_ = 32;
  int dropped_bits_ = 0;
};

}  // namespace lanewise::LANEWISE_TARGET
