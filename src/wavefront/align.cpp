#include "core/require.hpp"
#include "wavefront/scoring.hpp"
#include "wavefront/staged.hpp"
#include "wavefront/survey.hpp"
#include "wavefront/traceback.hpp"

namespace lanewise {
namespace {

using namespace wavefront;

/// Scores start unknown. Narrow lanes settle those that they can hold, and leave the rest to wider ones.
class Widening {
 public:
  Widening(const Context& context, const Scoring& scoring, Pairing pairing, const Shape& shape)
      : context_(&context),
        scoring_(&scoring),
        pairing_(pairing),
        shape_(shape),
        residues_(context, scoring.residues()),
        table_(context, scoring.table()),
        scores_(context, element_count(shape)) {}

  Array<std::int32_t> on_cpu() {
    std::fill_n(scores_.data(), scores_.size(), unknown_score);
    const bool is_local = rule<AffineGrid<std::int16_t>>().takes_best;
    const bool tries_bytes = pairing_ == Pairing::all && is_local && scoring_->suits<std::int8_t>(0, 0);
    if (tries_bytes) run_on_cpu(*context_, grid<std::int8_t>());
    const std::span<const std::int32_t> scores(scores_.data(), scores_.size());
    if (tries_bytes && !std::ranges::contains(scores, unknown_score)) return to_host();
    if (tries_grid()) {
      auto sweep = grid<std::int16_t>();
      if (tries_bytes) sweep.only_where = unknown_score;
      run_on_cpu(*context_, sweep);
    }
    std::vector<Pair> pairs = unknown_pairs(scores_.data());
    // A gap that costs nothing to extend would be carried through every lane.
    if (is_local && rule<AffineBytes>().extend < 0) settle(long_pairs_in_bytes(pairs), pairs);
    settle(list<std::int16_t>(suited<std::int16_t>(pairs, 0)), pairs);
    run_on_cpu(*context_, list<std::int32_t>(std::move(pairs)));
    return to_host();
  }

  Array<std::int32_t> on_gpu() {
#if LANEWISE_WITH_CUDA
    run_on<Target::cuda>(*context_, FillScores{scores_.data(), scores_.size(), unknown_score});
    if (tries_grid()) run_on<Target::cuda>(*context_, grid<std::int16_t>());
    Array<std::int32_t> scores = to_host();
    std::vector<Pair> pairs = unknown_pairs(scores.data());
    if (pairs.empty()) return scores;
    run_on<Target::cuda>(*context_, list<std::int32_t>(std::move(pairs)));
#endif
    return to_host();
  }

 private:
  template <class Rule>
  [[nodiscard]] Rule rule() const {
    return scoring_->rule<Rule>(table_.data());
  }

  [[nodiscard]] bool tries_grid() const {
    return pairing_ == Pairing::all && scoring_->suits<std::int16_t>(0, 0);
  }

  [[nodiscard]] Board<std::int32_t> board(std::int32_t* scores) const {
    auto board = Board<std::int32_t>::of(scores, std::ssize(scoring_->ys()), pairing_);
    board.mirrored = pairing_ == Pairing::all && scoring_->is_symmetric() &&
                     scoring_->xs().data() == scoring_->ys().data();
    return board;
  }

  template <class T>
  [[nodiscard]] Sweep<AffineGrid<T>> grid() const {
    return plan_sweep(*context_, rule<AffineGrid<T>>(), {residues_.data(), scoring_->xs()},
                      {residues_.data(), scoring_->ys()}, pairing_, scores_.data());
  }

  template <class T>
  [[nodiscard]] Sweep<AffineList<T>> list(std::vector<Pair> pairs) const {
    Sweep<AffineList<T>> sweep{rule<AffineList<T>>(), residues_.data(), residues_.data(),
                               board(scores_.data())};
    plan_list(sweep.plan, std::move(pairs), limits_for(*context_, sweep.rule));
    return sweep;
  }

  template <class T>
  [[nodiscard]] std::vector<Pair> suited(const std::vector<Pair>& pairs, int least_length) const {
    std::vector<Pair> chosen;
    std::ranges::copy_if(pairs, std::back_inserter(chosen), [&](const Pair& pair) {
      return std::min(pair.row.length, pair.column.length) >= least_length &&
             scoring_->suits<T>(pair.row.length, pair.column.length);
    });
    return chosen;
  }

  [[nodiscard]] Sweep<AffineBytes> long_pairs_in_bytes(const std::vector<Pair>& pairs) const {
    constexpr int long_enough = 2048;
    Sweep<AffineBytes> sweep{rule<AffineBytes>(), residues_.data(), residues_.data(), board(scores_.data())};
    sweep.plan.alone = suited<std::int8_t>(pairs, long_enough);
    return sweep;
  }

  /// Takes the pairs whose scores the sweep finds out of `pairs`.
  template <class Rule>
  void settle(const Sweep<Rule>& sweep, std::vector<Pair>& pairs) const {
    run_on_cpu(*context_, sweep);
    std::erase_if(pairs, [&](const Pair& pair) {
      return sweep.board.at(pair.row.index, pair.column.index) != unknown_score;
    });
  }

  /// `scores` are on the host.
  [[nodiscard]] std::vector<Pair> unknown_pairs(std::int32_t* scores) const {
    const std::span<const Member> ys = scoring_->ys();
    const bool mirrored = board(scores).mirrored;
    std::vector<Pair> pairs;
    for (const Member& x : scoring_->xs()) {
      if (pairing_ == Pairing::matched) {
        pairs.push_back({x, ys[x.index]});
        continue;
      }
      const std::int32_t* const row = scores + (x.index * ys.size());
      if (std::count(row, row + ys.size(), unknown_score) == 0) continue;
      for (const Member& y : ys.subspan(mirrored ? x.index : 0)) {
        if (row[y.index] == unknown_score) pairs.push_back({x, y});
      }
    }
    return pairs;
  }

  [[nodiscard]] Array<std::int32_t> to_host() const {
    return to_array<std::int32_t>(*context_, scores_, shape_, Device::cpu());
  }

  const Context* context_;
  const Scoring* scoring_;
  Pairing pairing_;
  Shape shape_;
  Buffer<std::uint8_t> residues_;
  Buffer<std::int8_t> table_;
  Buffer<std::int32_t> scores_;
};

bool are_alike(char a, char b) {
  return std::toupper(static_cast<unsigned char>(a)) == std::toupper(static_cast<unsigned char>(b));
}

}  // namespace

Array<std::int32_t> align(const std::vector<std::string>& xs, const std::vector<std::string>& ys,
                          const AlignOptions& options, const Execution& execution) {
  const Shape shape = result_shape(std::ssize(xs), std::ssize(ys), options.pairing);
  const Scoring scoring(xs, ys, options);
  constexpr double cells_a_second = 3e10;
  const double cells = count_cells(scoring.xs(), scoring.ys(), options.pairing);
  const Index bytes = (4 * element_count(shape)) + (2 * std::ssize(scoring.residues()));
  const Context context(execution, choose_device(execution, {}, cells / cells_a_second, bytes));
  require_memory(context, bytes, "the table of scores");
  Widening widening(context, scoring, options.pairing, shape);
  return context.on_gpu() ? widening.on_gpu() : widening.on_cpu();
}

Alignment alignment(const std::string& x, const std::string& y, const AlignOptions& options,
                    const Execution& execution) {
  using Rule = AffineList<std::int32_t>;
  const Context context(execution, Device::cpu());
  const Scoring scoring({&x, 1}, {&y, 1}, options);
  const Rule rule = scoring.rule<Rule>(scoring.table().data());
  const std::uint8_t* const xs = scoring.residues().data();
  const std::uint8_t* const ys = xs + scoring.ys().front().first_step;
  const auto cost = [xs, ys, table = rule.table](int i, int j) -> std::int32_t {
    return table[(xs[i] * table_side) + ys[j]];
  };
  auto i = static_cast<int>(x.size()) - 1;
  auto j = static_cast<int>(y.size()) - 1;
  Traceback table(context, rule, xs, i + 1, ys, j + 1, cost);
  if (rule.takes_best) {
    if (table.score() == 0) return {};
    std::tie(i, j) = std::tuple_cat(table.find_best());
  }

  Alignment result{.score = table.score(), .x_end = i + 1, .y_end = j + 1, .operations = {}};
  // Which of a cell's values the path leaves it by.
  Rule::Part part = Rule::best;
  while (i >= 0 && j >= 0) {
    const auto cells = table.around(i, j);
    const std::int32_t here = Rule::unless_down(cells.west, cells.north_west, cost(i, j));
    const bool stays = part == Rule::best ? cells.here[part] == here : cells.here[part] == here + rule.open;
    if (stays && rule.takes_best && here == 0) break;
    if (stays) {
      part = here == cells.north_west[Rule::best] + cost(i, j) ? Rule::best : Rule::gap_across;
    } else if (part == Rule::best) {
      part = Rule::gap_down;
    }
    if (part == Rule::best) {
      result.operations += are_alike(x[i--], y[j--]) ? '=' : 'X';
    } else {
      result.operations += part == Rule::gap_down ? 'I' : 'D';
      --(part == Rule::gap_down ? i : j);
    }
  }
  if (rule.takes_best) {
    result.x_begin = i + 1;
    result.y_begin = j + 1;
  } else {
    result.operations.append(i + 1, 'I').append(j + 1, 'D');
  }
  std::ranges::reverse(result.operations);
  return result;
}

}  // namespace lanewise
