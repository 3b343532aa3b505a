#include "wavefront/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "core/portable.hpp"

namespace lanewise::wavefront {
namespace {

/// By descending key. Comparisons would take longer than short pairs do, so it sorts by digits.
template <class Item, class Key>
void sort_descending(std::vector<Item>& items, const Key& key) {
  constexpr int digit_bits = 8;
  constexpr unsigned digit_mask = (1U << digit_bits) - 1;
  std::uint64_t varying = 0;
  for (const Item& item : items) varying |= key(item) ^ key(items.front());
  std::vector<Item> sorted(varying == 0 ? 0 : items.size());
  for (int shift = 0; shift < 64; shift += digit_bits) {
    if (((varying >> shift) & digit_mask) == 0) continue;
    const auto digit = [&](const Item& item) { return (~key(item) >> shift) & digit_mask; };
    std::array<std::size_t, digit_mask + 1> starts{};
    for (const Item& item : items) ++starts[digit(item)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const Item& item : items) sorted[starts[digit(item)]++] = item;
    items.swap(sorted);
  }
}

std::vector<Member> longest_first(std::span<const Member> members) {
  std::vector<Member> sorted(members.begin(), members.end());
  sort_descending(sorted, [](const Member& member) { return static_cast<std::uint64_t>(member.length); });
  return sorted;
}

/// Times in cells of a full group, for a job of so many pairs.
class Costs {
 public:
  Costs(const Limits& limits, double pairs) : limits_(limits), pairs_(pairs) {}

  [[nodiscard]] double together(int m, int n) const {
    const double cells = static_cast<double>(round_up(m, limits_.strip_steps)) * n * limits_.lanes;
    return cells / busy_share(std::ceil(pairs_ / limits_.lanes));
  }

  [[nodiscard]] double alone(int m, int n) const {
    constexpr int set_up_columns = 64;
    const double strips = std::max(1, ceil_div(m, limits_.tile_steps));
    const double cells = strips * limits_.tile_steps * (n + limits_.tile_lanes + set_up_columns);
    const double strips_at_once = std::min(strips, 1 + (n / (8.0 * limits_.tile_lanes)));
    return limits_.tile_slowness * cells / busy_share(pairs_ * strips_at_once);
  }

 private:
  [[nodiscard]] double busy_share(double tasks) const { return std::min(1.0, tasks / limits_.workers); }

  Limits limits_;
  double pairs_;
};

/// Lengths within an eighth of each other are alike, which leaves room to sort by the columns too.
std::uint64_t length_class(int strips) {
  const int dropped = std::max(0, std::bit_width(static_cast<unsigned>(strips)) - 4);
  return (dropped * 8) + (strips >> dropped);
}

/// Takes items a group at a time. Where that is not worth it, the first is left, and the next begins a group.
template <class Item, class Worth, class Take, class Leave>
void form_groups(std::span<Item> items, int lanes, const Worth& worth_grouping, const Take& take,
                 const Leave& leave) {
  while (!items.empty()) {
    const auto group = items.first(std::min<std::size_t>(lanes, items.size()));
    if (worth_grouping(group)) {
      take(group);
      items = items.subspan(group.size());
    } else {
      leave(items.front());
      items = items.subspan(1);
    }
  }
}

}  // namespace

double total_length(std::span<const Member> members) {
  Index total = 0;
  for (const Member& member : members) total += member.length;
  return static_cast<double>(total);
}

int longest_of(std::span<const Member> members) {
  int longest = 0;
  for (const Member& member : members) longest = std::max(longest, member.length);
  return longest;
}

std::vector<Pair> plan_grid(Plan& plan, std::span<const Member> rows, std::span<const Member> columns,
                            bool mirrored, const Limits& limits) {
  if (rows.empty() || columns.empty()) return {};
  const std::vector<Member> lanes = longest_first(limits.lanes_hold_rows ? rows : columns);
  const std::vector<Member> others = longest_first(limits.lanes_hold_rows ? columns : rows);
  const auto pair_of = [&](const Member& lane, const Member& other) {
    return limits.lanes_hold_rows ? Pair{lane, other} : Pair{other, lane};
  };
  const Costs costs(limits, static_cast<double>(lanes.size()) * static_cast<double>(others.size()));
  const Member typical{.length = static_cast<int>(total_length(others) / static_cast<double>(others.size()))};

  std::vector<Member> left_out;
  plan.lanes.reserve(lanes.size() + limits.lanes);
  const auto worth_grouping = [&](std::span<const Member> group) {
    const Pair longest = pair_of(group.front(), typical);
    double spare = -costs.together(longest.row.length, longest.column.length);
    return group.front().length <= limits.longest && std::ranges::any_of(group, [&](const Member& member) {
             const Pair pair = pair_of(member, typical);
             spare += costs.alone(pair.row.length, pair.column.length);
             return spare >= 0;
           });
  };
  form_groups(
      std::span(lanes), limits.lanes, worth_grouping,
      [&](std::span<const Member> group) { plan.lanes.insert(plan.lanes.end(), group.begin(), group.end()); },
      [&](const Member& member) { left_out.push_back(member); });

  std::vector<Pair> rest;
  for (std::size_t i = 0; i < left_out.size(); ++i) {
    for (const Member& other : mirrored ? plan.lanes : others) rest.push_back(pair_of(left_out[i], other));
    for (std::size_t j = i; mirrored && j < left_out.size(); ++j) rest.push_back({left_out[i], left_out[j]});
  }
  for (const Member& other : mirrored ? plan.lanes : others) {
    if (other.length <= limits.longest) {
      plan.others.push_back(other);
    } else {
      for (const Member& lane : plan.lanes) rest.push_back(pair_of(lane, other));
    }
  }
  plan.lanes.resize(plan.others.empty() ? 0 : round_up<std::size_t>(plan.lanes.size(), limits.lanes));
  return rest;
}

void plan_list(Plan& plan, std::vector<Pair> pairs, const Limits& limits) {
  const auto too_long = [&](const Pair& pair) {
    return !limits.has_groups || std::max(pair.row.length, pair.column.length) > limits.longest;
  };
  const Costs costs(limits, static_cast<double>(pairs.size()));
  sort_descending(pairs, [&](const Pair& pair) {
    return (length_class(ceil_div(pair.row.length, limits.strip_steps)) << 32) + pair.column.length;
  });
  std::ranges::copy_if(pairs, std::back_inserter(plan.alone), too_long);
  std::erase_if(pairs, too_long);

  const auto worth_grouping = [&](std::span<const Pair> group) {
    int m = 0;
    int n = 0;
    for (const Pair& pair : group) {
      m = std::max(m, pair.row.length);
      n = std::max(n, pair.column.length);
    }
    double spare = -costs.together(m, n);
    return std::ranges::any_of(group, [&](const Pair& pair) {
      spare += costs.alone(pair.row.length, pair.column.length);
      return spare >= 0;
    });
  };
  const auto take = [&](std::span<Pair> group) {
    const auto longer = [](const Pair& a, const Pair& b) { return a.column.length > b.column.length; };
    if (!std::ranges::is_sorted(group, longer)) std::ranges::sort(group, longer);
    for (const Pair& pair : group) {
      plan.group_rows.push_back(pair.row);
      plan.group_columns.push_back(pair.column);
    }
  };
  plan.group_rows.reserve(pairs.size() + limits.lanes);
  plan.group_columns.reserve(pairs.size() + limits.lanes);
  form_groups(std::span(pairs), limits.lanes, worth_grouping, take,
              [&](const Pair& pair) { plan.alone.push_back(pair); });
  plan.group_rows.resize(round_up<std::size_t>(plan.group_rows.size(), limits.lanes));
  plan.group_columns.resize(plan.group_rows.size());
}

}  // namespace lanewise::wavefront
