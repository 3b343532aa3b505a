#include "wavefront/words.hpp"

#include "wavefront/rules.hpp"

namespace lanewise::wavefront {

Words choose_words(std::span<const Member> xs, std::span<const Member> ys, Pairing pairing, double cells) {
  if (std::max(longest_of(xs), longest_of(ys)) > longest_word) return Words::no;
  constexpr double most_mean_cells = 48 * 48;
  constexpr std::size_t few = 16;
  const std::size_t pairs = pairing == Pairing::all ? xs.size() * ys.size() : xs.size();
  if (pairing == Pairing::matched || std::max(xs.size(), ys.size()) < few)
    return cells <= most_mean_cells * static_cast<double>(pairs + 4) ? Words::pairs : Words::no;
  const auto fills_lanes = [](std::span<const Member> side, std::size_t others) {
    const auto too_long = [](const Member& member) { return member.length > EditBits::steps_per_row; };
    return side.size() >= std::min<std::size_t>(64, others) &&
           64 * std::ranges::count_if(side, too_long) <= std::ssize(side);
  };
  if (fills_lanes(ys, xs.size())) return Words::ys_in_lanes;
  return fills_lanes(xs, ys.size()) ? Words::xs_in_lanes : Words::no;
}

}  // namespace lanewise::wavefront
