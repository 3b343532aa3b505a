// Bits and bytes of integer lanes.
#pragma once

#include <cstdint>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

template <std::integral T>
LANEWISE_INLINE Lane<T> operator&(Lane<T> a, Lane<T> b) {
  return hn::And(a.raw, b.raw);
}

template <std::integral T>
LANEWISE_INLINE Lane<T> operator|(Lane<T> a, Lane<T> b) {
  return hn::Or(a.raw, b.raw);
}

template <std::integral T>
LANEWISE_INLINE Lane<T> operator^(Lane<T> a, Lane<T> b) {
  return hn::Xor(a.raw, b.raw);
}

template <std::integral T>
LANEWISE_INLINE Lane<T> operator~(Lane<T> a) {
  return a ^ Lane<T>(static_cast<T>(-1));
}

/// Any function of three bits is one instruction of AVX-512, which g++ seldom finds by itself.
template <class Function>
LANEWISE_INLINE Lane<std::uint32_t> logic(Lane<std::uint32_t> a, Lane<std::uint32_t> b, Lane<std::uint32_t> c,
                                          Function /*function*/) {
#if HWY_STATIC_TARGET == HWY_AVX3 || HWY_STATIC_TARGET == HWY_AVX3_DL
  constexpr int truth_table = Function{}(0xF0, 0xCC, 0xAA) & 0xFF;
  a.raw.raw = _mm512_ternarylogic_epi32(a.raw.raw, b.raw.raw, c.raw.raw, truth_table);
  return a;
#else
  return Function{}(a, b, c);
#endif
}

template <std::integral T>
LANEWISE_INLINE Lane<T> operator<<(Lane<T> a, int bits) {
  return hn::ShiftLeftSame(a.raw, bits);
}

template <std::integral T>
LANEWISE_INLINE Lane<T> operator>>(Lane<T> a, int bits) {
  return hn::ShiftRightSame(a.raw, bits);
}

LANEWISE_INLINE Lane<std::uint32_t> spread_top_bit(Lane<std::uint32_t> word) {
  return hn::BitCast(Tag<std::uint32_t>{}, hn::BroadcastSignBit(hn::BitCast(Tag<std::int32_t>{}, word.raw)));
}

/// Bit i is set if lane i is true.
LANEWISE_INLINE std::uint32_t mask_bits(Mask<std::uint32_t> mask) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(Tag<std::uint32_t>{}, mask.raw, bytes.data());
  std::uint16_t bits = 0;
  std::memcpy(&bits, bytes.data(), sizeof(bits));
  return bits;
}

/// Bit c of each of up to 32 words makes one word, which is stored at to[c·stride].
LANEWISE_INLINE void store_bit_planes(const std::uint32_t* words, int count, int planes, std::uint32_t* to,
                                      Index stride) {
  constexpr int width = lane_count<std::uint32_t>;
  constexpr Tag<std::uint32_t> tag;
  std::array<Lane<std::uint32_t>, 32 / width> vectors;
  LANEWISE_UNROLL
  for (int v = 0; v < 32 / width; ++v)
    vectors[v] = load(words + std::min(v * width, count), count - (v * width));
  for (int c = 0; c < planes; ++c) {
    std::uint32_t plane = 0;
    LANEWISE_UNROLL
    for (int v = 0; v < 32 / width; ++v)
      plane |= mask_bits(hn::TestBit(vectors[v].raw, hn::Set(tag, 1U << c))) << (v * width);
    to[c * stride] = plane;
  }
}

/// Each lane takes the next one's value, and the last takes the first of `next`.
template <class T>
LANEWISE_INLINE Lane<T> shift_lanes(Lane<T> lanes, Lane<T> next) {
  // Highway holds every integer vector as 64-bit words, which `shuffle` cannot part.
  using Element = hwy::MakeSigned<T>;
  using Vector [[gnu::vector_size(sizeof(lanes))]] = Element;
  const auto low = reinterpret_cast<Vector>(lanes.raw.raw);
  const auto high = reinterpret_cast<Vector>(next.raw.raw);
  [&]<int... i>(std::integer_sequence<int, i...>) {
    lanes.raw.raw = reinterpret_cast<decltype(lanes.raw.raw)>(__builtin_shufflevector(low, high, (i + 1)...));
  }(std::make_integer_sequence<int, lane_count<T>>{});
  return lanes;
}

/// table[index], from a table of 32.
template <std::signed_integral T>
LANEWISE_INLINE Lane<T> look_up_bytes(const std::int8_t* table, Lane<T> index) {
  constexpr int to_top = 8 * (sizeof(T) - 1);
  constexpr Tag<std::int8_t> bytes;
  const auto at = hn::BitCast(bytes, hn::ShiftLeft<to_top>(index.raw));
  const auto within = hn::And(at, hn::Set(bytes, 15));
  const auto found =
      hn::IfThenElse(hn::Eq(at, within), hn::TableLookupBytes(hn::LoadDup128(bytes, table), within),
                     hn::TableLookupBytes(hn::LoadDup128(bytes, table + 16), within));
  if constexpr (to_top == 0) {
    return found;
  } else {
    return hn::ShiftRight<to_top>(hn::BitCast(Tag<T>{}, found));
  }
}

/// Byte `index` mod sizeof(T) of each lane, with its sign.
template <std::signed_integral T>
LANEWISE_INLINE Lane<T> own_byte(Lane<T> word, Lane<T> index) {
  constexpr int to_top = 8 * (sizeof(T) - 1);
  constexpr Tag<std::int8_t> bytes;
  alignas(16) static constexpr std::array<T, 16 / sizeof(T)> first_bytes = [] {
    std::array<T, 16 / sizeof(T)> firsts{};
    for (std::size_t i = 0; i < firsts.size(); ++i) firsts.at(i) = static_cast<T>(i * sizeof(T));
    return firsts;
  }();
  const Lane<T> at = (index & Lane<T>(sizeof(T) - 1)) | Lane<T>(hn::LoadDup128(Tag<T>{}, first_bytes.data()));
  const auto moved =
      hn::TableLookupBytes(hn::BitCast(bytes, word.raw), hn::BitCast(bytes, hn::ShiftLeft<to_top>(at.raw)));
  return hn::ShiftRight<to_top>(hn::BitCast(Tag<T>{}, moved));
}

}  // namespace lanewise::LANEWISE_TARGET
