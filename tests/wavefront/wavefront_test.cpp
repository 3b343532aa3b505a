#include "lanewise/wavefront.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using Texts = std::vector<std::string>;

/// The textbook recurrences, a row at a time.
template <class T>
double plain_dtw(const T* x, Index m, const T* y, Index n, int channels, Index radius) {
  std::vector<double> row(n + 1, INFINITY);
  row[0] = 0;
  for (Index i = 0; i < m; ++i) {
    double corner = std::exchange(row[0], INFINITY);
    for (Index j = 0; j < n; ++j) {
      double cost = j - i < std::min<Index>(0, n - m) - radius || j - i > std::max<Index>(0, n - m) + radius
                        ? INFINITY
                        : 0;
      for (int c = 0; c < channels; ++c) {
        const double difference = double{x[(i * channels) + c]} - y[(j * channels) + c];
        cost += difference * difference;
      }
      corner = std::exchange(row[j + 1], cost + std::min({corner, row[j], row[j + 1]}));
    }
  }
  return std::sqrt(row[n]);
}

int plain_levenshtein(const std::string& x, const std::string& y) {
  std::vector<int> row(y.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : x) {
    int corner = row[0]++;
    for (std::size_t j = 0; j < y.size(); ++j) {
      corner = std::exchange(row[j + 1],
                             std::min({corner + (letter == y[j] ? 0 : 1), row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

int score_of(const SubstitutionMatrix& matrix, char x, char y) {
  return matrix.scores[(matrix.letters.find(x) * matrix.letters.size()) + matrix.letters.find(y)];
}

int plain_align(const std::string& x, const std::string& y, const AlignOptions& options) {
  constexpr int never = -(1 << 29);
  const bool local = options.mode == AlignMode::local;
  const auto edge = [&](std::size_t k) {
    return local || k == 0 ? 0 : -options.gap_open - (static_cast<int>(k - 1) * options.gap_extend);
  };
  std::vector<int> row(y.size() + 1);
  std::vector<int> down(y.size() + 1, never);
  for (std::size_t j = 0; j <= y.size(); ++j) row[j] = edge(j);
  std::array<int, 128> scores{};
  int best = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (const char letter : options.matrix.letters)
      scores.at(letter) = score_of(options.matrix, x[i], letter);
    int corner = std::exchange(row[0], edge(i + 1));
    int across = never;
    for (std::size_t j = 1; j <= y.size(); ++j) {
      across = std::max(across - options.gap_extend, row[j - 1] - options.gap_open);
      down[j] = std::max(down[j] - options.gap_extend, row[j] - options.gap_open);
      corner =
          std::exchange(row[j], std::max({corner + scores[y[j - 1]], across, down[j], local ? 0 : never}));
      best = std::max(best, row[j]);
    }
  }
  return local ? best : row.back();
}

struct Case {
  int xs;
  int ys;
  int shortest;
  int longest;
  Pairing pairing = Pairing::all;
};

/// Between them they reach the grid, groups of listed pairs, and tiles. With no ys, the xs are both.
constexpr std::array<Case, 8> cases{{{70, 150, 0, 24},
                                     {3, 200, 30, 140},
                                     {150, 2, 1, 70},
                                     {70, 0, 40, 70},
                                     {300, 300, 0, 100, Pairing::matched},
                                     {2, 3, 0, 5},
                                     {3, 0, 100, 700},
                                     {1, 1, 2100, 2600}}};

class Wavefront : public BackendTest {
 protected:
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  /// Relatives of one text, so that some pairs score far above chance.
  Texts texts(int count, int shortest, int longest, std::string_view letters) {
    const auto any_letter = [&] { return letters[between(0, static_cast<int>(letters.size()) - 1)]; };
    while (std::ssize(ancestor_) < Index{2} * longest) ancestor_ += any_letter();
    Texts all(count);
    for (std::string& text : all) {
      const int changes = between(0, 2) == 0 ? 100 : between(0, 20);
      for (int at = between(0, 3), length = between(shortest, longest); std::ssize(text) < length;) {
        const bool is_changed = between(0, 99) < changes;
        text += is_changed ? any_letter() : ancestor_[at % ancestor_.size()];
        at += is_changed ? between(0, 2) : 1;
      }
    }
    return all;
  }

  template <class T>
  SequenceList<T> series(int count, int shortest, int longest, int channels) {
    SequenceList<T> all{.channels = channels};
    for (int i = 0; i < count; ++i) {
      std::vector<T> values(Index{between(std::max(1, shortest), longest)} * channels);
      for (T& value : values) value = static_cast<T>(between(-999, 999)) / 64;
      all.add(values);
    }
    return all;
  }

  /// Calls `check(x, y, place in the result)` for a few hundred pairs, spread over all of them.
  static void for_pairs(const Case& shape, const std::function<void(Index, Index, Index)>& check) {
    const Index ys = shape.ys > 0 ? shape.ys : shape.xs;
    const Index count = shape.pairing == Pairing::all ? shape.xs * ys : shape.xs;
    for (Index at = 0; at < count && !HasFailure(); at += count > 1000 ? 11 : 1) {
      SCOPED_TRACE(std::to_string(at) + " of " + std::to_string(count));
      shape.pairing == Pairing::all ? check(at / ys, at % ys, at) : check(at, at, at);
    }
  }

  /// On a GPU, only a job that fills it runs a pair in each thread.
  static Case enlarged(Case shape) {
    if (!device().is_cuda() || shape.longest > 140 || shape.xs + shape.ys < 70) return shape;
    shape.xs *= shape.pairing == Pairing::all ? 5 : 100;
    shape.ys *= shape.pairing == Pairing::all ? 5 : 100;
    return shape;
  }

  template <class T>
  void check_dtw(const Case& shape, int channels, std::optional<Index> radius) {
    const SequenceList<T> xs = series<T>(shape.xs, shape.shortest, shape.longest, channels);
    const SequenceList<T> others = series<T>(shape.ys, shape.shortest, shape.longest, channels);
    const SequenceList<T>& ys = shape.ys > 0 ? others : xs;
    const Array<T> found = dtw<T>(xs, ys, {.radius = radius, .pairing = shape.pairing}, execution());
    const auto first = [&](const SequenceList<T>& all, Index i) {
      return &all.values[std::accumulate(all.lengths.begin(), all.lengths.begin() + i, Index{0}) * channels];
    };
    for_pairs(shape, [&](Index x, Index y, Index at) {
      const double expected = plain_dtw(first(xs, x), xs.lengths[x], first(ys, y), ys.lengths[y], channels,
                                        radius.value_or(1 << 20));
      EXPECT_NEAR(found.data()[at], expected, expected * (sizeof(T) == 4 ? 1e-5 : 1e-13));
    });
  }

  void check_align(const Case& shape, AlignOptions options, std::string_view letters) {
    options.pairing = shape.pairing;
    ancestor_.clear();
    const Texts xs = texts(shape.xs, shape.shortest, shape.longest, letters);
    const Texts others = texts(shape.ys, shape.shortest, shape.longest, letters);
    const Texts& ys = shape.ys > 0 ? others : xs;
    const auto found = align(xs, ys, options, execution());
    for_pairs(shape, [&](Index x, Index y, Index at) {
      EXPECT_EQ(found.data()[at], plain_align(xs[x], ys[y], options));
    });
  }

 private:
  std::mt19937 random_{1};
  std::string ancestor_;
};

constexpr std::string_view amino_acids = "ARNDCQEGHILKMFPSTWYV";

TEST_P(Wavefront, DtwMatchesTheRecurrence) {
  for (const Case& shape : cases) {
    check_dtw<float>(enlarged(shape), 1, std::nullopt);
    check_dtw<double>(enlarged(shape), shape.longest > 1000 ? 1 : 3, between(0, 12));
  }
  check_dtw<float>({1, 1, 2000, 2010}, 2, 3);
  check_dtw<float>(enlarged({40, 40, 90, 90}), 1, 0);
}

TEST_P(Wavefront, DtwNeitherOverflowsNorUnderflows) {
  for (const float scale : {1e-30F, 1e30F}) {
    const std::array<float, 4> values{0, 3 * scale, 4 * scale, 0};
    const Sequences<float> xs{View<const float>(values.data(), {2, 2})};
    EXPECT_FLOAT_EQ(dtw(xs, xs, {}, execution()).data()[1], 5 * scale);
  }
}

TEST_P(Wavefront, DtwNamesWhatItRefuses) {
  SequenceList<double> good = series<double>(3, 4, 4, 1);
  SequenceList<double> bad = good;
  bad.values[6] = NAN;
  EXPECT_THAT([&] { dtw<double>(good, bad, {}, execution()); }, refuses_with("ys[1] holds nan at step 2"));
  EXPECT_THAT([&] { dtw<double>(good, good, {.radius = -1}); }, refuses_with("radius is -1"));
  EXPECT_THAT([&] { dtw<double>(good, series<double>(1, 4, 4, 2)); },
              refuses_with("1 channels and ys has 2"));
  good.add(std::vector<double>{});
  EXPECT_THAT([&] { dtw<double>(good, good); }, refuses_with("xs[3] is empty"));
}

TEST_P(Wavefront, LevenshteinMatchesTheRecurrence) {
  for (const Case& small : cases) {
    const Case shape = enlarged(small);
    const std::string_view letters = shape.longest > 60 ? "ACGT" : amino_acids;
    const Texts xs = texts(shape.xs, shape.shortest, shape.longest, letters);
    const Texts ys = shape.ys > 0 ? texts(shape.ys, shape.shortest, shape.longest, letters) : xs;
    const auto rows = decode_utf8(xs);
    const auto columns = decode_utf8(ys);
    const auto found = levenshtein(rows, shape.ys > 0 ? columns : rows, shape.pairing, execution());
    for_pairs(shape, [&](Index x, Index y, Index at) {
      EXPECT_EQ(found.data()[at], plain_levenshtein(xs[x], ys[y]));
    });
  }
}

TEST_P(Wavefront, LevenshteinOfWordsWithAFewLongOnes) {
  for (const auto& [rows, columns] : {std::pair(1, 200), {200, 1}, {70, 131}, {3, 4}, {130, 130}}) {
    Texts xs = texts(rows, 0, 32, "ACGT");
    Texts ys = texts(columns, 0, 32, "ACGT");
    xs[rows / 2] = texts(1, 33, 90, "ACGT").front();
    ys[columns / 3] = texts(1, 33, 256, "ACGT").front();
    const auto all = levenshtein(decode_utf8(xs), decode_utf8(ys), Pairing::all, execution());
    for (int i = 0; i < rows * columns; ++i)
      ASSERT_EQ(all.data()[i], plain_levenshtein(xs[i / columns], ys[i % columns])) << rows << ", " << i;
    if (rows != columns) continue;
    const auto matched = levenshtein(decode_utf8(xs), decode_utf8(ys), Pairing::matched, execution());
    for (int i = 0; i < rows; ++i) {
      const int expected = plain_levenshtein(xs[i], ys[i]);
      EXPECT_EQ(matched.data()[i], expected);
      EXPECT_EQ(levenshtein(std::u32string(xs[i].begin(), xs[i].end()),
                            std::u32string(ys[i].begin(), ys[i].end()), execution()),
                expected);
    }
  }
}

TEST_P(Wavefront, LevenshteinFindsAlignmentsFarFromTheDiagonal) {
  const std::string middle = texts(1, 12000, 12000, amino_acids).front();
  for (const int shift : {20, 3000}) {
    const auto found =
        levenshtein(decode_utf8({std::string(shift, 'x') + middle}),
                    decode_utf8({middle + std::string(shift, 'y')}), Pairing::all, execution());
    EXPECT_EQ(found.data()[0], 2 * shift);
  }
}

TEST_P(Wavefront, AlignMatchesTheRecurrence) {
  AlignOptions lopsided{
      .matrix = {.letters = "ACGT", .scores = std::vector<int>(16)}, .gap_open = 3, .gap_extend = 0};
  for (int& score : lopsided.matrix.scores) score = between(-90, 60);
  for (const Case& shape : cases) {
    check_align(enlarged(shape), {}, amino_acids);
    check_align(enlarged(shape), {.mode = AlignMode::global}, amino_acids);
    if (shape.longest < 1000) check_align(enlarged(shape), lopsided, "ACGT");
  }
}

TEST_P(Wavefront, LanesWidenByThemselves) {
  // Scores of 10 a residue pass 8 bits, and those of 127 pass 16.
  for (const int match : {10, 127}) {
    Texts xs;
    for (int length = 0; length < 300; length += device().is_cuda() ? 1 : 3) xs.emplace_back(length, 'A');
    for (const AlignMode mode : {AlignMode::local, AlignMode::global}) {
      const auto found = align(
          xs, xs,
          {.mode = mode, .matrix = SubstitutionMatrix::uniform(match, -1), .gap_open = 2, .gap_extend = 2},
          execution());
      for (std::size_t at = 0; at < xs.size() * xs.size(); ++at) {
        const auto [m, n] = std::minmax({std::ssize(xs[at / xs.size()]), std::ssize(xs[at % xs.size()])});
        ASSERT_EQ(found.data()[at], (match * m) - (mode == AlignMode::global ? 2 * (n - m) : 0))
            << m << " " << n;
      }
    }
  }
}

TEST_P(Wavefront, ALongPairFindsTwoShortMatchesAcrossAnyGap) {
  const std::string first = "DEFGHIKLMNPQRST";
  const std::string second(first.rbegin(), first.rend());
  const AlignOptions options{.matrix = SubstitutionMatrix::uniform(10, -10), .gap_open = 3, .gap_extend = 1};
  // The gaps cross lanes and strips. The shortest overflow a byte.
  for (int round = 0; round < 40; ++round) {
    const int gap = between(30, 140);
    const bool is_down = round % 4 > 0;
    std::string x(4400, 'A');
    std::string y(2400, 'C');
    const int i = round % 2 == 0 ? 4096 - between(0, gap + 30) : between(0, 4000);
    const int j = between(0, 2200);
    x.replace(i, 15, first).replace(i + 15 + (is_down ? gap : 0), 15, second);
    y.replace(j, 15, first).replace(j + 15 + (is_down ? 0 : gap), 15, second);
    Execution how = execution();
    how.threads = 1 + (round % 3);
    ASSERT_EQ(*align({x}, {y}, options, how).data(), 298 - gap) << i << " " << j << " " << gap;
  }
}

TEST_P(Wavefront, LongUnrelatedProteinsScoreAsInTheTextbook) {
  std::string x(4500, ' ');
  std::string y(2100, ' ');
  for (std::string* text : {&x, &y})
    std::ranges::generate(*text, [&] { return amino_acids[between(0, 19)]; });
  for (const int gap_open : {9, 11, 20}) {
    const AlignOptions options{.gap_open = gap_open};
    const int expected = plain_align(x, y, options);
    EXPECT_EQ(*align({x}, {y}, options, execution()).data(), expected);
    EXPECT_EQ(*align({y}, {x}, options, execution()).data(), expected);
  }
}

TEST_P(Wavefront, AWarpingPathCostsItsDistance) {
  for (const int length : {1, 9, 300, 900}) {
    for (const Index radius : {0, 20, 1000}) {
      const SequenceList<double> both = series<double>(2, length * 2 / 3, length, 2);
      const auto [m, n] = std::pair(both.lengths[0], both.lengths[1]);
      const double* const x = both.values.data();
      const double* const y = x + (2 * m);
      const WarpingPath path = dtw_path({x, {m, 2}}, {y, {n, 2}}, radius, execution());
      double sum = 0;
      std::array<Index, 2> last{-1, -1};
      for (const auto [i, j] : path.steps) {
        ASSERT_THAT((std::array{i - last[0], j - last[1]}),
                    testing::AnyOf(std::array<Index, 2>{1, 1}, std::array<Index, 2>{0, 1},
                                   std::array<Index, 2>{1, 0}));
        sum += std::pow(x[2 * i] - y[2 * j], 2) + std::pow(x[(2 * i) + 1] - y[(2 * j) + 1], 2);
        last = {i, j};
      }
      EXPECT_EQ(last, (std::array{m - 1, n - 1}));
      EXPECT_DOUBLE_EQ(path.distance, plain_dtw(x, m, y, n, 2, radius));
      EXPECT_DOUBLE_EQ(path.distance, std::sqrt(sum));
    }
  }
}

/// Follows the operations, which must end where the alignment says.
int rescored(const Alignment& found, const std::string& x, const std::string& y,
             const AlignOptions& options) {
  Index i = found.x_begin;
  Index j = found.y_begin;
  int score = 0;
  for (char last = 0; const char operation : found.operations) {
    if (operation == 'I' || operation == 'D') {
      score -= operation == last ? options.gap_extend : options.gap_open;
      ++(operation == 'I' ? i : j);
    } else {
      EXPECT_EQ(operation == '=', x.at(i) == y.at(j));
      score += score_of(options.matrix, x.at(i++), y.at(j++));
    }
    last = operation;
  }
  EXPECT_EQ(std::pair(i, j), std::pair(found.x_end, found.y_end));
  return score;
}

TEST_P(Wavefront, AnAlignmentScoresWhatItSays) {
  for (int trial = 0; trial < 60; ++trial) {
    const Texts both = texts(2, 0, trial < 50 ? 30 : 900, amino_acids);
    const int extend = between(0, 3);
    const AlignOptions options{.mode = trial % 2 == 0 ? AlignMode::local : AlignMode::global,
                               .gap_open = extend + between(0, 8),
                               .gap_extend = extend};
    const Alignment found = alignment(both[0], both[1], options, execution());
    EXPECT_EQ(found.score, plain_align(both[0], both[1], options));
    EXPECT_EQ(found.score, rescored(found, both[0], both[1], options));

    const Alignment edits =
        levenshtein_alignment(std::u32string(both[0].begin(), both[0].end()),
                              std::u32string(both[1].begin(), both[1].end()), execution());
    EXPECT_EQ(edits.score, plain_levenshtein(both[0], both[1]));
    EXPECT_EQ(-edits.score,
              rescored(edits, both[0], both[1],
                       {.matrix = SubstitutionMatrix::uniform(0, -1), .gap_open = 1, .gap_extend = 1}));
  }
}

LANEWISE_ON_EVERY_BACKEND(Wavefront);

TEST(WavefrontTiles, ThreadsChangeNothing) {
  std::mt19937 random(2);
  SequenceList<double> both{.values = std::vector<double>(9000), .lengths = {4000, 5000}};
  for (double& value : both.values) value = std::normal_distribution()(random);
  for (const Index radius : {50, 5000}) {
    const auto with = [&](int threads) {
      return dtw<double>(both, both, {.radius = radius}, {.device = Device::cpu(), .threads = threads})
          .data()[1];
    };
    EXPECT_EQ(with(1), with(3));
  }
}

TEST(WavefrontTiles, NByNTilesTakeTwoNMinusOneWaves) {
  constexpr Index tiles = 5;
  // Texts that are alike, or short and in Latin letters, need no tiles.
  const std::u32string x(tiles * 256, U'α');
  const std::u32string y(tiles * 256, U'β');
  Index waves = 0;
  levenshtein_alignment(x, y, {.progress = [&](const Progress& progress) {
                          if (progress.stage == "sweeping") waves = progress.total;
                        }});
  EXPECT_EQ(waves, (2 * tiles) - 1);
}

TEST(WavefrontProgress, CancelsByThrowing) {
  const Texts xs(100, std::string(300, 'A'));
  const Execution execution{.threads = 1, .progress = [](const Progress&) { throw Error("stop"); }};
  EXPECT_THAT([&] { align(xs, xs, {}, execution); }, refuses_with<Error>("stop"));
}

}  // namespace
}  // namespace lanewise::test
