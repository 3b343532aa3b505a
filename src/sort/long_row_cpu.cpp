#include "sort/long_row_cpu.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "sort/codec_cpu.hpp"
#include "sort/exchange.hpp"

namespace lanewise::LANEWISE_TARGET {
namespace {

using sorting::Codec;

template <class Bits>
void encode_all(const Bits* keys, Bits* codes, Index count, Codec<Bits> codec) {
  if (keys == codes && codec.changes_nothing()) return;
  step_lanes<Bits>(0, count, [&](Index i, int active) {
    store(codes + i, encode(codec, load(keys + i, active)), active);
  });
}

template <class Bits>
void decode_in_place(Bits* codes, Index count, Codec<Bits> codec) {
  if (codec.changes_nothing()) return;
  step_lanes<Bits>(0, count, [&](Index i, int active) {
    store(codes + i, decode(codec, load(codes + i, active)), active);
  });
}

/// The sorted codes of one key from each of `size` equal parts of a row. Their places are jittered, since
/// keys may have a period.
template <class Bits>
std::vector<Bits> sample(const Bits* keys, Index length, Index size, Codec<Bits> codec) {
  const auto part = static_cast<std::uint64_t>(length / size);
  std::vector<Bits> codes(size);
  for (Index i = 0; i < size; ++i) {
    const std::uint64_t jitter = ((i * 0x9E37'79B9'7F4A'7C15) >> 32) * part >> 32;
    codes[i] = codec.encode(keys[(i * part) + jitter]);
  }
  vqsort(codes.data(), size);
  return codes;
}

template <class Bits>
struct Tally {
  Index below = 0;
  Index within = 0;
  Bits largest = std::numeric_limits<Bits>::min();
};

/// Counts the codes against [low, high], and writes those within it to `kept` if that has any `room`.
template <class Bits>
Tally<Bits> sift(const Bits* keys, Index length, Codec<Bits> codec, Bits low, Bits high, Bits* kept,
                 Index room) {
  constexpr int lanes = lane_count<Bits>;
  Index below = 0;
  Index within = 0;
  Lane<Bits> largest = std::numeric_limits<Bits>::min();
  Index i = 0;
  for (; i + lanes <= length; i += lanes) {
    const Lane<Bits> codes = encode(codec, load(keys + i));
    const Mask<Bits> is_below = codes < low;
    const Mask<Bits> is_within = !(is_below || codes > high);
    const int count = count_true(is_within);
    if (within + lanes <= room) {
      store(kept + within, Lane<Bits>(hn::Compress(codes.raw, is_within.raw)));
    } else if (within < room && count > 0) {
      store(kept + within, Lane<Bits>(hn::Compress(codes.raw, is_within.raw)), count);
    }
    below += count_true(is_below);
    within += count;
    largest = max(largest, codes);
  }
  Tally<Bits> tally{.below = below, .within = within, .largest = max_lanes(largest)};
  for (; i < length; ++i) {
    const Bits code = codec.encode(keys[i]);
    tally.largest = std::max(tally.largest, code);
    if (code < low) ++tally.below;
    if (code < low || code > high) continue;
    if (tally.within < room) kept[tally.within] = code;
    ++tally.within;
  }
  return tally;
}

/// Each thread picks one range of values out of the whole row, and sorts it where it belongs.
template <class Bits>
void sort_in_pieces(const Context& context, const Bits* keys, Bits* sorted, Index length, Codec<Bits> codec) {
  // Every piece reads all the keys, so more of them would only wait for memory.
  constexpr int most_threads = 16;
  constexpr Index samples_per_piece = 2048;
  const Index pieces = round_up(ceil_div(length, longest_piece), std::min(context.threads(), most_threads));
  const std::vector<Bits> samples = sample(keys, length, pieces * samples_per_piece, codec);
  std::vector<Bits> lows{std::numeric_limits<Bits>::min()};
  for (Index piece = 1; piece < pieces; ++piece) {
    if (const Bits low = samples[piece * samples_per_piece]; low > lows.back()) lows.push_back(low);
  }
  run_tasks(context, std::ssize(lows), length, [&] {
    return [&](Index piece) {
      const Bits high = piece + 1 < std::ssize(lows) ? lows[piece + 1] - 1 : Codec<Bits>::last_code;
      const Tally<Bits> tally = sift<Bits>(keys, length, codec, lows[piece], high, nullptr, 0);
      Bits* const codes = sorted + tally.below;
      sift(keys, length, codec, lows[piece], high, codes, tally.within);
      vqsort(codes, tally.within);
      decode_in_place(codes, tally.within, codec);
    };
  });
}

/// With the even places in one array and the odd ones in another, a phase needs no shuffles.
template <class Bits>
void sort_by_transposition(const Worker& worker, Bits* codes, Index length) {
  const Buffer<Bits> halves(*worker.context, length);
  Bits* const even = halves.data();
  Bits* const odd = even + ((length + 1) / 2);
  const auto place = [&](Index i) -> Bits& { return (i % 2 == 0 ? even : odd)[i / 2]; };
  for (Index i = 0; i < length; ++i) place(i) = codes[i];
  for (Index phase = 0; phase < length; ++phase) {
    Bits* const lows = &place(phase % 2);
    Bits* const highs = &place((phase % 2) + 1);
    step_lanes<Bits>(0, (length - (phase % 2)) / 2, [&](Index i, int active) {
      Lane<Bits> low = load(lows + i, active);
      Lane<Bits> high = load(highs + i, active);
      compare_exchange(low, high);
      store(lows + i, low, active);
      store(highs + i, high, active);
    });
    if (worker.has_helpers) worker.context->report("sorting", phase + 1, length);
  }
  for (Index i = 0; i < length; ++i) codes[i] = place(i);
}

}  // namespace

template <class Bits>
void sort_long_row(const Worker& worker, const Bits* keys, Bits* sorted, Index length, Codec<Bits> codec) {
  if (worker.has_helpers && worker.method == SortMethod::automatic) {
    const Buffer<Bits> copy = keys == sorted ? Buffer<Bits>(*worker.context, length) : Buffer<Bits>();
    if (keys == sorted) {
      worker.for_each_run(
          length, [&](Index first, Index end) { std::copy(keys + first, keys + end, copy.data() + first); });
    }
    sort_in_pieces(*worker.context, keys == sorted ? copy.data() : keys, sorted, length, codec);
    return;
  }
  encode_all(keys, sorted, length, codec);
  if (worker.method == SortMethod::transposition) {
    sort_by_transposition(worker, sorted, length);
  } else {
    vqsort(sorted, length);
  }
  decode_in_place(sorted, length, codec);
}

// Floyd and Rivest's selection: a sample brackets the middle, and only the keys in the bracket are sorted.
template <class Bits>
std::array<Bits, 3> middle_and_last(const Bits* keys, Index length, Codec<Bits> codec, Bits* scratch) {
  const auto size = static_cast<Index>(std::pow(length, 2.0 / 3));
  const auto four_deviations = std::min(static_cast<Index>(2 * std::sqrt(size)), (size - 1) / 2);
  const std::vector<Bits> samples = sample(keys, length, size, codec);
  Tally<Bits> tally = sift(keys, length, codec, samples[(size / 2) - four_deviations],
                           samples[(size / 2) + four_deviations], scratch, length);
  if (tally.below > (length - 1) / 2 || tally.below + tally.within <= length / 2) {
    tally =
        sift(keys, length, codec, std::numeric_limits<Bits>::min(), Codec<Bits>::last_code, scratch, length);
  }
  vqsort(scratch, tally.within);
  return {codec.decode(scratch[((length - 1) / 2) - tally.below]),
          codec.decode(scratch[(length / 2) - tally.below]), codec.decode(tally.largest)};
}

template void sort_long_row(const Worker&, const std::int32_t*, std::int32_t*, Index, Codec<std::int32_t>);
template void sort_long_row(const Worker&, const std::int64_t*, std::int64_t*, Index, Codec<std::int64_t>);
template std::array<std::int32_t, 3> middle_and_last(const std::int32_t*, Index, Codec<std::int32_t>,
                                                     std::int32_t*);
template std::array<std::int64_t, 3> middle_and_last(const std::int64_t*, Index, Codec<std::int64_t>,
                                                     std::int64_t*);

}  // namespace lanewise::LANEWISE_TARGET
