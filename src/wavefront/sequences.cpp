#include "lanewise/sequences.hpp"

#include <cmath>
#include <locale>

#include "core/require.hpp"
#include "wavefront/staged.hpp"

namespace lanewise {
namespace {

const auto& utf8_codec() {
  return std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
}

}  // namespace

SequenceList<char32_t> decode_utf8(const std::vector<std::string>& texts) {
  SequenceList<char32_t> decoded;
  std::u32string letters;
  for (const std::string& text : texts) {
    letters.resize(text.size());
    const auto* const first = reinterpret_cast<const char8_t*>(text.data());
    const char8_t* read = first;
    char32_t* written = letters.data();
    std::mbstate_t state{};
    utf8_codec().in(state, first, first + text.size(), read, written, written + letters.size(), written);
    require(read == first + text.size(), "text {} is not UTF-8 at byte {}", decoded.size(), read - first);
    decoded.add(std::u32string_view(letters.data(), written));
  }
  return decoded;
}

std::string encode_utf8(std::u32string_view text) {
  std::string bytes(4 * text.size(), '\0');
  auto* const first = reinterpret_cast<char8_t*>(bytes.data());
  const char32_t* read = text.data();
  char8_t* written = first;
  std::mbstate_t state{};
  utf8_codec().out(state, read, read + text.size(), read, first, first + bytes.size(), written);
  require(read == text.data() + text.size(), "symbol {} of the text is no code point", read - text.data());
  bytes.resize(written - first);
  return bytes;
}

Shape result_shape(Index xs, Index ys, Pairing pairing) {
  if (pairing == Pairing::all) return {xs, ys};
  require(xs == ys, "xs has {} sequences and ys has {}; matched pairs need as many of each", xs, ys);
  return {xs};
}

namespace wavefront {

Layout lay_out(const Shape& shape, const std::vector<Index>& lengths, std::string_view name) {
  constexpr Index most_channels = 1 << 16;
  const Index rank = std::ssize(shape);
  if (lengths.empty() && rank > 0 && shape[0] == 0) return {};
  const Index step_axis = lengths.empty() ? 1 : 0;
  require(rank == step_axis + 1 || rank == step_axis + 2, "{} has shape {}; expected {}", name, shape,
          lengths.empty() ? "(sequence, step) or (sequence, step, channel)" : "(step) or (step, channel)");
  const Index channels = rank == step_axis + 2 ? shape.back() : 1;
  require(channels >= 1 && channels <= most_channels, "{} has {} channels; expected 1 to {}", name, channels,
          most_channels);
  const Index count = lengths.empty() ? shape[0] : std::ssize(lengths);
  require(count <= longest_sequence, "{} has {} sequences; expected at most {}", name, count,
          longest_sequence);

  Layout layout{.members = std::vector<Member>(count), .channels = static_cast<int>(channels)};
  for (int i = 0; i < count; ++i) {
    const Index length = lengths.empty() ? shape[1] : lengths[i];
    if (length < 0 || length > longest_sequence) {
      fail("{}[{}] has length {}; expected 0 to {}", name, i, length, longest_sequence);
    }
    layout.members[i] = {.first_step = layout.steps, .length = static_cast<int>(length), .index = i};
    layout.steps += length;
  }
  require(lengths.empty() || layout.steps == shape[0], "the lengths of {} add up to {}, but it has {} steps",
          name, layout.steps, shape[0]);
  return layout;
}

void require_equal_channels(const Layout& xs, const Layout& ys) {
  require(xs.channels == ys.channels || xs.members.empty() || ys.members.empty(),
          "xs has {} channels and ys has {}; expected as many in each", xs.channels, ys.channels);
}

double count_cells(std::span<const Member> xs, std::span<const Member> ys, Pairing pairing,
                   double band_width) {
  const auto cells = [&](double m, double n) { return m * std::min(n, band_width + std::abs(m - n)); };
  if (xs.empty() || ys.empty()) return 0;
  if (pairing == Pairing::all) {
    const auto rows = static_cast<double>(xs.size());
    const auto columns = static_cast<double>(ys.size());
    return rows * columns * cells(total_length(xs) / rows, total_length(ys) / columns);
  }
  double total = 0;
  for (std::size_t i = 0; i < xs.size(); ++i) total += cells(xs[i].length, ys[i].length);
  return total;
}

}  // namespace wavefront
}  // namespace lanewise
