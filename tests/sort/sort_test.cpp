#include "lanewise/sort.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using Sort = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Sort);

/// Keys of any type: the low `bytes` of each word.
struct Keys {
  char kind;
  int bytes;
  std::vector<std::uint64_t> words{};

  [[nodiscard]] long double value(std::uint64_t word) const {
    const auto low = static_cast<std::uint32_t>(word);
    if (kind == 'f') return bytes == 4 ? std::bit_cast<float>(low) : std::bit_cast<double>(word);
    if (kind == 'u') return word;
    return bytes == 4 ? static_cast<std::int32_t>(low) : static_cast<std::int64_t>(word);
  }

  [[nodiscard]] std::vector<char> packed() const {
    std::vector<char> memory(words.size() * bytes);
    for (std::size_t i = 0; i < words.size(); ++i) std::memcpy(&memory[i * bytes], &words[i], bytes);
    return memory;
  }

  [[nodiscard]] std::vector<std::uint64_t> unpacked(const std::vector<char>& memory) const {
    std::vector<std::uint64_t> result(words.size());
    for (std::size_t i = 0; i < words.size(); ++i) std::memcpy(&result[i], &memory[i * bytes], bytes);
    return result;
  }
};

/// Half are any bits. The others tie with, or lie beside, a zero, an infinity, a NaN or an extreme integer.
Keys awkward_keys(int type, Index count) {
  Keys keys{.kind = std::string_view("fiu").at(type / 2 % 3), .bytes = type % 2 == 0 ? 4 : 8};
  const std::uint64_t sign = 1ULL << ((8 * keys.bytes) - 1);
  const std::uint64_t infinity = keys.bytes == 4 ? 0x7F80'0000 : 0x7FF0ULL << 48;
  const std::array<std::uint64_t, 4> special{0, sign, infinity, sign | infinity};
  std::mt19937_64 random(count + type);
  for (Index i = 0; i < count; ++i) {
    const std::uint64_t word = random() % 2 == 0 ? random() : special.at(random() % 4) + (random() % 4) - 1;
    keys.words.push_back(word & ((2 * sign) - 1));
  }
  return keys;
}

/// Where each row's keys lie.
std::vector<std::vector<Index>> rows_of(const Shape& shape, const SortOptions& options) {
  const int axis = options.axis < 0 ? options.axis + static_cast<int>(shape.size()) : options.axis;
  const Index step = row_major_strides(shape)[axis];
  std::vector<std::vector<Index>> rows(element_count(median_shape(shape, options)));
  for (Index i = 0, row = 0; i < element_count(shape); ++i) {
    if (!options.offsets) row = (i / step / shape[axis] * step) + (i % step);
    while (options.offsets && options.offsets->data[row + 1] <= i) ++row;
    rows[row].push_back(i);
  }
  return rows;
}

/// Holds a sort, an argsort and a sort of pairs to std::sort, with ties broken by place.
void expect_all_right(int type, const Shape& shape, const SortOptions& options, const Execution& execution) {
  const Keys keys = awkward_keys(type, element_count(shape));
  SCOPED_TRACE(to_string(shape) + " of " + keys.kind + std::to_string(keys.bytes));
  const std::vector<char> given = keys.packed();
  const SortRequest blank{.key_kind = keys.kind, .key_bytes = keys.bytes, .keys = {given.data(), shape}};

  std::vector<char> in_place = given;
  SortRequest request = blank;
  request.keys.data = in_place.data();
  request.sorted_keys = View<void>(in_place.data(), shape);
  sort(request, options, execution);
  const std::vector<std::uint64_t> sorted = keys.unpacked(in_place);

  std::vector<Index> order(keys.words.size());
  request = blank;
  request.order = View<Index>(order.data(), shape);
  sort(request, options, execution);

  std::vector<int> places(keys.words.size());
  std::ranges::iota(places, 0);
  request = blank;
  request.sorted_keys = View<void>(in_place.data(), shape);
  request.value_bytes = sizeof(int);
  request.values = View<const void>(places.data(), shape);
  request.sorted_values = View<void>(places.data(), shape);
  sort(request, options, execution);
  const std::vector<std::uint64_t> paired = keys.unpacked(in_place);

  const auto is_before = [&](std::uint64_t a, std::uint64_t b) {
    const long double x = keys.value(a);
    const long double y = keys.value(b);
    return std::isnan(y) ? !std::isnan(x) : x != y && !std::isnan(x) && (x < y) != options.descending;
  };
  for (const std::vector<Index>& row : rows_of(shape, options)) {
    std::vector<Index> expected(row.size());
    std::ranges::iota(expected, 0);
    std::ranges::sort(expected, [&](Index a, Index b) {
      return is_before(keys.words[row[a]], keys.words[row[b]]) ||
             (a < b && !is_before(keys.words[row[b]], keys.words[row[a]]));
    });
    std::uint64_t checksum = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Index from = row[expected[i]];
      const std::uint64_t word = keys.words[from];
      const std::uint64_t found = sorted[row[i]];
      if (order[row[i]] != (options.offsets ? from : expected[i])) FAIL() << "the order at " << row[i];
      if (places[row[i]] != from || paired[row[i]] != word) FAIL() << "the pair at " << row[i];
      if (is_before(found, word) || is_before(word, found)) FAIL() << "the key at " << row[i];
      checksum += ((word ^ (word >> 31)) * word) - ((found ^ (found >> 31)) * found);
    }
    ASSERT_EQ(checksum, 0) << "the keys' bits have changed";
  }
}

TEST_P(Sort, EveryShortLength) {
  for (int length = 0; length <= 70; ++length) {
    for (const int type : {length, length + 3})
      expect_all_right(type, {length < 9 ? 277 : 37, length}, {.descending = length % 4 > 1}, execution());
  }
}

TEST_P(Sort, LengthsAroundEveryChangeOfMethod) {
  int type = 0;
  for (const Index length :
       {80, 96, 128, 129, 161, 257, 513, 700, 1024, 1025, 2500, 4096, 4097, 8192, 8193, 16384, 16385}) {
    for (int width = 0; width < 2; ++width, ++type)
      expect_all_right(type, {length > 2500 ? 2 : 19, length}, {.descending = type % 4 > 1}, execution());
  }
}

TEST_P(Sort, OneLongRowOnSeveralThreads) {
  Execution several = execution();
  several.threads = 3;
  for (const int type : {0, 1}) expect_all_right(type, {70'001}, {.descending = type == 1}, several);
}

TEST_P(Sort, AnyAxis) {
  int type = 0;
  for (const Shape& shape : {Shape{9, 3, 37}, {2, 200, 21}, {600, 5, 2}, {4, 0, 3}}) {
    for (const int axis : {0, 1, -1, -2, -3}) expect_all_right(type++, shape, {.axis = axis}, execution());
  }
}

TEST_P(Sort, RaggedSegments) {
  std::mt19937 random(1);
  std::vector<Index> offsets{0, 0, 17'000, 17'001, 34'100};
  for (int i = 0; i < 400; ++i)
    offsets.push_back(offsets.back() + static_cast<Index>(random() % (2U << (i % 10))));
  for (const int type : {0, 1, 2}) {
    const SortOptions options{.descending = type == 1,
                              .offsets = View<const Index>(offsets.data(), {std::ssize(offsets)})};
    expect_all_right(type, {offsets.back()}, options, execution());
  }
}

TEST_P(Sort, ShortSegmentsAlone) {
  std::vector<Index> offsets{0};
  for (int i = 0; i < 300; ++i) offsets.push_back(offsets.back() + (i * 7 % 33));
  for (const SortMethod method : {SortMethod::automatic, SortMethod::transposition}) {
    const SortOptions options{.method = method,
                              .offsets = View<const Index>(offsets.data(), {std::ssize(offsets)})};
    for (const int type : {0, 3}) expect_all_right(type, {offsets.back()}, options, execution());
  }
}

TEST_P(Sort, TranspositionCarriesTheUnpairedEndThrough) {
  int type = 0;
  for (const Shape& shape :
       {Shape{70, 1}, {70, 2}, {70, 3}, {70, 7}, {20, 33}, {18, 201}, {3, 1025}, {1, 1030}}) {
    for (int width = 0; width < 2; ++width)
      expect_all_right(type++, shape, {.method = SortMethod::transposition}, execution());
  }
}

TEST_P(Sort, EveryRowOfZerosAndOnes) {
  for (Index length = 1; length <= 16; ++length) {
    Array<int> rows({Index{1} << length, length});
    for (Index i = 0; i < rows.size(); ++i) rows.data()[i] = static_cast<int>(i / length >> (i % length) & 1);
    sort(rows, rows.view(), {}, execution());
    Index wrong = 0;
    for (Index i = 0; i < rows.size(); ++i)
      wrong += rows.data()[i] != (length - (i % length) <= std::popcount<std::uint64_t>(i / length) ? 1 : 0)
                   ? 1
                   : 0;
    EXPECT_EQ(wrong, 0) << length;
  }
}

TEST_P(Sort, Medians) {
  std::mt19937 random(2);
  for (const Shape& shape : {Shape{40, 1}, {41, 6}, {19, 301}, {3, 20'000}, {1, 20'001}}) {
    Array<float> keys(shape);
    std::generate_n(keys.data(), keys.size(), [&] { return static_cast<float>(random() % 5000) - 2500; });
    if (shape[0] > 1) keys.data()[0] = -NAN;
    for (const int axis : {0, 1}) {
      Array<float> medians(median_shape(shape, {.axis = axis}));
      median(keys.view(), medians, {.axis = axis}, execution());
      const float* found = medians.data();
      for (const std::vector<Index>& row : rows_of(shape, {.axis = axis})) {
        std::vector<float> values(row.size());
        std::ranges::transform(row, values.begin(), [&](Index i) { return keys.data()[i]; });
        if (std::isnan(values[0])) {
          ASSERT_TRUE(std::isnan(*found++));
          continue;
        }
        std::ranges::sort(values);
        ASSERT_EQ(*found++, (values[(row.size() - 1) / 2] + values[row.size() / 2]) / 2) << to_string(shape);
      }
    }
  }
}

TEST_P(Sort, MediansOfSegmentsOfWholeNumbers) {
  const std::array<unsigned, 5> keys{4'000'000'001, 4'000'000'000, 7, 9, 1};
  const std::array<Index, 4> offsets{0, 2, 2, 5};
  std::array<double, 3> medians{};
  median(View(keys.data(), {5}), View(medians.data(), {3}), {.offsets = View(offsets.data(), {4})},
         execution());
  EXPECT_THAT(medians, testing::ElementsAre(4'000'000'000.5, testing::IsNan(), 7));
}

TEST_P(Sort, StridedArraysOnTheDevice) {
  std::array<double, 6> keys{3, 1, 2, 9, -1, 4};
  std::array<std::int64_t, 6> values{0, 1, 2, 3, 4, 5};
  Array<double> there = to_array(View(keys.data(), {2, 3}), device());
  const View<std::int64_t> columns = View(values.data(), {2, 3}).transposed();
  sort_pairs(there.view().transposed(), columns, there.view().transposed(), columns, {}, execution());
  copy_into(there, View(keys.data(), {2, 3}));
  EXPECT_THAT(keys, testing::ElementsAre(3, -1, 2, 9, 1, 4));
  EXPECT_THAT(values, testing::ElementsAre(0, 4, 2, 3, 1, 5));
}

TEST_P(Sort, NamesWhatIsWrong) {
  Array<float> keys({4});
  std::fill_n(keys.data(), 4, 0.0F);
  const auto in_segments = [&](const std::vector<Index>& offsets) {
    return [&keys, offsets] {
      sort(keys, keys.view(), {.offsets = View(offsets.data(), {std::ssize(offsets)})}, execution());
    };
  };
  EXPECT_THAT(in_segments({1, 4}), refuses_with("offsets[0] is 1"));
  EXPECT_THAT(in_segments({0, 9, 4}), refuses_with("offsets[2] is 4"));
  EXPECT_THAT(in_segments({0, 5}), refuses_with("offsets ends at 5"));
  EXPECT_THAT(in_segments({0}), refuses_with("offsets ends at 0"));
  EXPECT_THAT([&] { sort(keys, keys.view(), {.axis = 1}, execution()); }, refuses_with("axis is 1"));
  EXPECT_THAT([&] { sort(keys, View(keys.data(), {3}), {}, execution()); },
              refuses_with("shape 3; expected 4"));
}

TEST_P(Sort, CanBeCancelled) {
  Array<int> keys({8, 20'000});
  std::fill_n(keys.data(), keys.size(), 1);
  Execution cancelling = execution();
  cancelling.threads = 1;
  cancelling.progress = [](const Progress&) { throw Error("cancelled"); };
  EXPECT_THAT([&] { sort(keys, keys.view(), {}, cancelling); }, refuses_with<Error>("cancelled"));
}

}  // namespace
}  // namespace lanewise::test
