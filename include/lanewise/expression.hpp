#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise {

namespace roots {
struct Tree;
}

/// A formula in one variable and any named parameters, such as "x - e*sin(x) - M".
class Expression {
 public:
  static constexpr int max_length = 20'000;
  static constexpr int max_nesting = 200;
  static constexpr int max_parameters = 100;

  /// Throws an InvalidArgument that shows the text with a caret at the fault. With an empty `variable`, every
  /// name is a parameter.
  explicit Expression(std::string_view text, std::string_view variable = "x");

  /// In order of first use.
  [[nodiscard]] const std::vector<std::string>& parameters() const;
  [[nodiscard]] const roots::Tree& tree() const { return *tree_; }

 private:
  std::shared_ptr<const roots::Tree> tree_;
};

}  // namespace lanewise
