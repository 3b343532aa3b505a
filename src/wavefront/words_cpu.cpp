#include "wavefront/words.hpp"

#include "lanes/launch.hpp"
#include "wavefront/lane_bits_cpu.hpp"
#include "wavefront/rules.hpp"
#include "wavefront/workers.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using wavefront::EditBits;
using Bits = std::uint32_t;
using Word = std::span<const Bits>;
constexpr int width = lane_count<Bits>;
constexpr int cell_steps = EditBits::steps_per_row;

Word word_of(const wavefront::Side<Bits>& side, Index i) {
  return {side.data + side.members[i].first_step, static_cast<std::size_t>(side.members[i].length)};
}

/// Where a whole cell's letters may be read from any of a side's words.
const Bits* last_whole_read(const wavefront::Side<Bits>& side) {
  const Index steps = side.members.back().first_step + side.members.back().length;
  return steps < cell_steps ? nullptr : side.data + steps - cell_steps;
}

/// Sweeps up to a cell of x along y, and returns the last cell. `visit(j, cell)` sees each, and
/// `north(j)` gives the one above. What lies past the end of x reaches only the bits past its own.
template <int vectors, class North, class Visit>
LANEWISE_INLINE auto sweep_row(const Bits* x, Index readable, Word y, const North& north,
                               const Visit& visit) {
  std::array<Lane<Bits>, vectors> letters;
  LANEWISE_UNROLL
  for (int v = 0; v < vectors; ++v) letters[v] = load(x + (Index{v} * width), readable - (Index{v} * width));
  auto cell = EditBits::edge(0, 0);
  for (std::size_t j = 0; j < y.size(); ++j) {
    Bits equal = 0;
    LANEWISE_UNROLL
    for (int v = 0; v < vectors; ++v) equal |= mask_bits(letters[v] == Lane<Bits>(y[j])) << (v * width);
    cell = EditBits::cell(north(j), cell, cell, ~equal);
    visit(j, cell);
  }
  return cell;
}

LANEWISE_INLINE std::int32_t distance(Word x, Word y, const Bits* whole_until) {
  const auto m = static_cast<int>(x.size());
  const auto readable = [&](int first) {
    return whole_until != nullptr && x.data() + first <= whole_until ? cell_steps : m - first;
  };
  std::int32_t total = 0;
  if (m <= cell_steps / 2) {
    const auto top = [](std::size_t) { return EditBits::edge(0, 0); };
    EditBits::gather(total, sweep_row<cell_steps / 2 / width>(x.data(), readable(0), y, top, [](auto...) {}),
                     m);
    return EditBits::score(total, static_cast<int>(y.size()));
  }
  std::array<std::array<Bits, 2>, wavefront::longest_word> line;
  std::fill_n(line.begin(), y.size(), std::array<Bits, 2>{1, 0});
  const auto north = [&](std::size_t j) { return EditBits::Cell<Bits>{line[j][0], line[j][1]}; };
  const auto keep = [&](std::size_t j, const auto& cell) { line[j] = {cell[0], cell[1]}; };
  for (int first = 0; first < m; first += cell_steps)
    EditBits::gather(total, sweep_row<cell_steps / width>(&x[first], readable(first), y, north, keep),
                     m - first);
  return EditBits::score(total, static_cast<int>(y.size()));
}

void execute(const Context& context, const wavefront::WordPairs& job) {
  const Index ys = std::ssize(job.ys.members);
  const bool is_matched = job.pairing == Pairing::matched;
  const Index count = is_matched ? ys : ys * std::ssize(job.xs.members);
  const Bits* const whole_until = last_whole_read(job.xs);
  const auto score = [&](Index first, Index end, int /*thread*/) {
    for (Index i = first; i < end; ++i) {
      job.distances[i] = distance(word_of(job.xs, is_matched ? i : i / ys),
                                  word_of(job.ys, is_matched ? i : i % ys), whole_until);
    }
  };
  constexpr Index steps_a_pair = 32;
  if (count <= steps_a_pair) {
    score(0, count, 0);
  } else {
    wavefront::Workers(context).share_out(count, static_cast<double>(steps_a_pair * count), score);
  }
}

/// Neighbouring xs, with the steps at which each has each letter.
class WordGroup {
 public:
  static constexpr int vectors = 4;
  static constexpr int lanes = vectors * width;

  WordGroup(const wavefront::WordGrid& job, Index first)
      : job_(&job), first_(first), count_(min<Index>(lanes, std::ssize(job.xs.members) - first)) {
    std::fill_n(equal_.begin(), job.letters, std::array<Bits, lanes>{});
    for (int lane = 0; lane < count_; ++lane) {
      const Word x = word_of(job.xs, first + lane);
      if (x.size() > cell_steps) {
        long_lanes_[long_count_++] = lane;
        continue;
      }
      used_[lane] = static_cast<Bits>((std::uint64_t{1} << x.size()) - 1);
      for (Bits bit = 1; const Bits letter : x) {
        equal_[letter][lane] |= bit;
        bit += bit;
      }
    }
  }

  void score(Index column) const {
    using V = Lane<Bits>;
    const Word y = word_of(job_->ys, column);
    const auto edge = wavefront::broadcast<V>(EditBits::edge(0, 0));
    std::array<EditBits::Cell<V>, vectors> cells;
    LANEWISE_UNROLL
    for (int v = 0; v < vectors; ++v) cells[v] = edge;
    for (const Bits letter : y) {
      LANEWISE_UNROLL
      for (int v = 0; v < vectors; ++v)
        cells[v] = EditBits::cell(edge, cells[v], edge, ~load(&equal_[letter][Index{v} * width]));
    }
    const auto board = job_->board;
    const bool is_run = board.row_stride == 1 && count_ == lanes;
    std::array<Bits, lanes> scattered;
    Bits* const to = is_run ? reinterpret_cast<Bits*>(board.data + first_ + (column * board.column_stride))
                            : scattered.data();
    LANEWISE_UNROLL
    for (Index v = 0; v < vectors; ++v) {
      const V used = load(&used_[v * width]);
      const auto count = [&](V bits) { return V(hn::PopulationCount((bits & used).raw)); };
      store(to + (v * width), V(static_cast<Bits>(y.size())) + count(cells[v][EditBits::rises_down]) -
                                  count(cells[v][EditBits::falls_down]));
    }
    const auto at = [&](Index lane) -> std::int32_t& {
      return board.at(static_cast<int>(first_ + lane), static_cast<int>(column));
    };
    for (Index lane = 0; !is_run && lane < count_; ++lane)
      at(lane) = static_cast<std::int32_t>(scattered[lane]);
    for (const int lane : std::span(long_lanes_.data(), long_count_))
      at(lane) = distance(word_of(job_->xs, first_ + lane), y, nullptr);
  }

 private:
  alignas(64) std::array<std::array<Bits, lanes>, wavefront::WordGrid::most_letters> equal_;
  std::array<Bits, lanes> used_{};
  std::array<int, lanes> long_lanes_;
  const wavefront::WordGrid* job_;
  Index first_;
  Index count_;
  int long_count_ = 0;
};

void execute(const Context& context, const wavefront::WordGrid& job) {
  // Groups take turns at a run of ys, whose rows of the result then stay in the cache.
  constexpr Index run = 512;
  const Index ys = std::ssize(job.ys.members);
  const auto groups = ceil_div<Index>(std::ssize(job.xs.members), WordGroup::lanes);
  const double steps =
      static_cast<double>(groups) * 8 * (wavefront::total_length(job.ys.members) + WordGroup::lanes);
  wavefront::Workers(context).share_out(
      groups * ceil_div(ys, run), steps, [&](Index first, Index end, int /*thread*/) {
        for (Index task = first; task < end; ++task) {
          const WordGroup group(job, task % groups * WordGroup::lanes);
          const Index start = task / groups * run;
          for (Index column = start; column < min(ys, start + run); ++column) group.score(column);
        }
      });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(wavefront::WordPairs)
LANEWISE_EXPORT_KERNEL(wavefront::WordGrid)

}  // namespace lanewise
