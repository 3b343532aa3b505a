//   sum     = product {("+" | "-") product}
//   product = signed {("*" | "/") signed}
//   signed  = ("+" | "-") signed | atom [("^" | "**") signed]
//   atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
#include <algorithm>
#include <array>
#include <charconv>
#include <numbers>

#include "core/require.hpp"
#include "core/text.hpp"
#include "lanewise/expression.hpp"
#include "roots/tree.hpp"

namespace lanewise {
namespace roots {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_in_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         is_digit(letter);
}

bool is_space(char letter) {
  return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

bool is_printable(char letter) {
  return letter > ' ' && letter <= '~';
}

/// The line about `at`, and a caret under that place.
std::string point_at(std::string_view text, std::size_t at) {
  constexpr std::size_t reach = 60;
  const std::size_t first = at > reach ? at - reach : 0;
  std::string line = first > 0 ? "  ..." : "  ";
  const std::size_t indent = line.size() + at - first;
  for (const char letter : text.substr(first, at - first + reach)) {
    const char substitute = is_space(letter) ? ' ' : '?';
    line += is_printable(letter) ? letter : substitute;
  }
  if (at + reach < text.size()) line += "...";
  return line + '\n' + std::string(indent, ' ') + '^';
}

/// The function of which each is the reciprocal.
std::optional<std::string_view> reciprocal_of(std::string_view name) {
  using Pair = std::pair<std::string_view, std::string_view>;
  constexpr std::array pairs{Pair{"sec", "cos"},   Pair{"csc", "sin"},   Pair{"cot", "tan"},
                             Pair{"sech", "cosh"}, Pair{"csch", "sinh"}, Pair{"coth", "tanh"}};
  const auto* const found = std::ranges::find(pairs, name, &Pair::first);
  return found == pairs.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Operation> binary_function(std::string_view name) {
  if (name == "min") return Operation::minimum;
  if (name == "max") return Operation::maximum;
  if (name == "pow") return Operation::power;
  if (name == "atan2") return Operation::atan2;
  return std::nullopt;
}

bool is_reserved(std::string_view name) {
  return name == "pi" || name == "min" || name == "max" || find_function(name);
}

class Parser {
 public:
  Parser(std::string_view text, std::string_view variable) : text_(text) { tree_.variable = variable; }

  Tree parse() {
    const int root = sum();
    if (peek() == '=') refuse("an operator; for a = b, write a - (b)");
    if (at_ < text_.size()) refuse(peek() == ')' ? "no more, since no bracket is open" : "an operator");
    tree_.nodes = builder_.finish(root);
    return std::move(tree_);
  }

 private:
  [[noreturn]] void refuse_at(std::size_t at, std::string_view reason) const {
    fail("column {} of the expression: {}\n{}", at + 1, reason, point_at(text_, at));
  }

  [[noreturn]] void refuse(std::string_view expected) {
    const char next = peek();
    std::string found = fmt::format("'{}'", printable(is_in_name(next) ? word() : text_.substr(at_, 1)));
    if (!is_printable(next)) found = at_ == text_.size() ? "the end" : "a character that is not plain ASCII";
    refuse_at(at_, fmt::format("found {}; expected {}", found, expected));
  }

  /// Moves to the next character that is no space. It gives 0 at the end.
  char peek() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(std::string_view symbol) {
    peek();
    const bool found = text_.substr(at_).starts_with(symbol);
    if (found) at_ += symbol.size();
    return found;
  }

  [[nodiscard]] std::string_view word() const {
    const std::string_view rest = text_.substr(at_);
    return {rest.begin(), std::ranges::find_if_not(rest, is_in_name)};
  }

  int sum() {
    int node = product();
    while (peek() == '+' || peek() == '-') {
      const Operation operation = text_[at_++] == '+' ? Operation::add : Operation::subtract;
      node = builder_.combine(operation, node, product());
    }
    return node;
  }

  int product() {
    int node = signed_power();
    while (peek() == '*' || peek() == '/') {
      const Operation operation = text_[at_++] == '*' ? Operation::multiply : Operation::divide;
      node = builder_.combine(operation, node, signed_power());
    }
    return node;
  }

  int signed_power() {
    peek();
    if (depth_++ > Expression::max_nesting) {
      refuse_at(at_,
                fmt::format("brackets, signs and powers nest more than {} deep", Expression::max_nesting));
    }
    int node = 0;
    if (accept("+")) {
      node = signed_power();
    } else if (accept("-")) {
      node = signed_power();
      node = builder_.combine(Operation::multiply, builder_.constant(-1), node);
    } else {
      node = atom();
      if (accept("^") || accept("**")) node = builder_.combine(Operation::power, node, signed_power());
    }
    --depth_;
    return node;
  }

  int atom() {
    const char next = peek();
    if (is_digit(next) || next == '.') return number();
    if (is_in_name(next)) return name();
    const std::size_t opening = at_;
    if (!accept("(")) refuse("a number, a name or '('");
    const int node = sum();
    close(opening);
    return node;
  }

  void close(std::size_t opening) {
    if (!accept(")")) refuse(fmt::format("an operator, or ')' to close the '(' in column {}", opening + 1));
  }

  int number() {
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error == std::errc::result_out_of_range) refuse_at(at_, "the number is beyond the range of a double");
    if (error != std::errc{}) refuse("a number, a name or '('");
    at_ = end - text_.data();
    return builder_.constant(value);
  }

  int name() {
    const std::size_t start = at_;
    const std::string_view name = word();
    at_ += name.size();
    if (peek() == '(') return call(name, start);
    if (name == "pi") return builder_.constant(std::numbers::pi);
    if (is_reserved(name)) refuse(fmt::format("'(' after the function {}", name));
    if (name == tree_.variable) return builder_.variable();
    std::vector<std::string>& known = tree_.parameters;
    const auto index = static_cast<int>(std::ranges::find(known, name) - known.begin());
    if (index == Expression::max_parameters) {
      refuse_at(start, fmt::format("there are more than {} parameters", Expression::max_parameters));
    }
    if (index == std::ssize(known)) known.emplace_back(name);
    return builder_.parameter(index);
  }

  int call(std::string_view written, std::size_t start) {
    std::string name(written == "ln" ? "log" : written);
    if (name.starts_with("arc")) name.erase(1, 2);
    // sec x = 1 / cos x, and asec x = acos(1 / x).
    const auto of_result = reciprocal_of(name);
    const auto of_argument = name.starts_with('a') ? reciprocal_of(name.substr(1)) : std::nullopt;
    if (of_result) name = *of_result;
    if (of_argument) name = std::string("a").append(*of_argument);
    const auto unary = find_function(name);
    const auto binary = binary_function(name);
    if (!unary && !binary) {
      refuse_at(start, fmt::format("'{}' is not a function; a product needs *", printable(written)));
    }

    const std::size_t opening = at_++;
    int node = sum();
    if (unary) {
      if (peek() == ',') refuse(fmt::format("')', since {} takes one argument", written));
      node = builder_.call(*unary, of_argument ? builder_.reciprocal(node) : node);
    } else if (binary) {
      if (!accept(",")) refuse(fmt::format("',' and a second argument of {}", written));
      const bool takes_more = binary == Operation::minimum || binary == Operation::maximum;
      do {
        node = builder_.combine(*binary, node, sum());
      } while (takes_more && accept(","));
    }
    close(opening);
    return of_result ? builder_.reciprocal(node) : node;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
  TreeBuilder builder_;
  Tree tree_;
};

}  // namespace
}  // namespace roots

Expression::Expression(std::string_view text, std::string_view variable) {
  require(text.size() <= max_length, "the expression has {} characters; expected at most {}", text.size(),
          max_length);
  require(variable.empty() || (std::ranges::all_of(variable, roots::is_in_name) &&
                               !roots::is_digit(variable.front()) && !roots::is_reserved(variable)),
          "the variable is '{}'; expected a name that is neither a function nor pi", printable(variable));
  tree_ = std::make_shared<roots::Tree>(roots::Parser(text, variable).parse());
}

const std::vector<std::string>& Expression::parameters() const {
  return tree_->parameters;
}

}  // namespace lanewise
