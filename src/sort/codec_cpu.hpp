#pragma once

#include "lanes/lane.hpp"
#include "sort/codec.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class Bits>
LANEWISE_INLINE Lane<Bits> encode(const sorting::Codec<Bits>& codec, Lane<Bits> keys) {
  using Words [[gnu::vector_size(sizeof(keys))]] = std::make_unsigned_t<Bits>;
  keys.raw.raw = decltype(keys.raw.raw)(codec.encode_words(Words(keys.raw.raw)));
  return keys;
}

template <class Bits>
LANEWISE_INLINE Lane<Bits> decode(const sorting::Codec<Bits>& codec, Lane<Bits> codes) {
  using Words [[gnu::vector_size(sizeof(codes))]] = std::make_unsigned_t<Bits>;
  codes.raw.raw = decltype(codes.raw.raw)(codec.decode_words(Words(codes.raw.raw)));
  return codes;
}

}  // namespace lanewise::LANEWISE_TARGET
