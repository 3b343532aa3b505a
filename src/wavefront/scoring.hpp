// An alignment's options and residues, checked, and in the form that the kernels take.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lanewise/wavefront.hpp"
#include "wavefront/plan.hpp"
#include "wavefront/rules.hpp"

namespace lanewise::wavefront {

/// For each byte, the letter of the matrix that scores it, or -1.
std::array<int, 256> letters_for_bytes(const SubstitutionMatrix& matrix);

class Scoring {
 public:
  /// `ys` may be `xs` itself.
  Scoring(std::span<const std::string> xs, std::span<const std::string> ys, const AlignOptions& options);

  /// Every sequence, end to end. Only the letters that occur are numbered.
  [[nodiscard]] const std::vector<std::uint8_t>& residues() const { return residues_; }
  [[nodiscard]] std::span<const Member> xs() const { return xs_; }
  [[nodiscard]] std::span<const Member> ys() const { return are_same_ ? xs_ : ys_; }
  /// As `Affine::table`.
  [[nodiscard]] const std::vector<std::int8_t>& table() const { return table_; }
  [[nodiscard]] bool is_symmetric() const { return is_symmetric_; }

  /// Whether lanes of T are worth trying. A global score is then sure to fit, and a local one is watched.
  template <class T>
  [[nodiscard]] bool suits(Index m, Index n) const {
    const Index most = std::numeric_limits<T>::max();
    if (is_local_) return 2 * (headroom() + highest_) <= most;
    return highest_ * std::min(m, n) < most && (2 * headroom()) + open_ + (extend_ * (m + n)) < most;
  }

  /// `table` is a copy of ours on the device.
  template <class Rule>
  [[nodiscard]] Rule rule(const std::int8_t* table) const {
    using T = typename Rule::Value;
    constexpr Index most = std::numeric_limits<T>::max();
    Rule rule;
    rule.table = table;
    rule.letters = letters_;
    rule.channels = Rule::has_list ? ceil_div<int>(letters_, sizeof(T)) : 1;
    rule.open = static_cast<T>(-open_);
    rule.extend = static_cast<T>(-extend_);
    rule.symmetric = is_symmetric_;
    rule.takes_best = is_local_;
    if (is_local_) {
      // Narrow lanes use their negative numbers too.
      rule.floor = static_cast<T>(sizeof(T) < 4 ? headroom() - most : 0);
      rule.ceiling = static_cast<T>(most - highest_);
    } else if (!Rule::has_list) {
      rule.longest = static_cast<int>(std::min(
          (most - 1) / highest_, (most - 1 - (2 * headroom()) - open_) / std::max<Index>(2 * extend_, 1)));
    }
    return rule;
  }

 private:
  /// How far a sum can fall below the scores that it is made from.
  [[nodiscard]] Index headroom() const { return std::max(open_, -lowest_); }
  std::vector<Member> append(std::span<const std::string> sequences, std::string_view name,
                             const SubstitutionMatrix& matrix);
  void number_letters(const SubstitutionMatrix& matrix);

  bool is_local_;
  bool are_same_;
  bool is_symmetric_ = true;
  Index open_;
  Index extend_;
  Index lowest_ = 0;
  Index highest_ = 1;
  int letters_ = 0;
  std::vector<std::uint8_t> residues_;
  std::vector<Member> xs_;
  std::vector<Member> ys_;
  std::vector<std::int8_t> table_;
};

}  // namespace lanewise::wavefront
