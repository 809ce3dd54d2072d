#include "syntax/sets/quantity_parser.hpp"

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/text.hpp"
#include "syntax/sets/words.hpp"

namespace loopwright::frontend::sets {
namespace {

bool touch(const Token& first, const Token& second) { return first.span.end == second.span.begin; }

/// `1,000` would be a list of 1 and 0.
void refuse_thousands(const Tokens& tokens) {
  const Token &head = tokens.previous(), &comma = tokens.peek(), &tail = tokens.peek(1);
  if (!head.is(Token::Kind::number) || !comma.is(",") || !tail.is(Token::Kind::number)) return;
  if (tail.text.size() != 3 || !touch(head, comma) || !touch(comma, tail)) return;
  const Span whole = head.span.through(tail.span);
  throw error(whole, "in '{}' a comma lists two values, and is no part of a number", whole.text())
      .help("write an integer in plain digits, such as 1000, or a list with a blank after its comma");
}

}  // namespace

Symbol Scope::look_up(Symbol name) {
  for (auto entry = bound.rbegin(); entry != bound.rend(); ++entry) {
    if (entry->first == name) return entry->second;
  }
  add_unique(mentioned, name);
  return name;
}

bool Scope::knows(Symbol name) const {
  return contains(listed, name) || contains(mentioned, name) ||
         any_of(bound, [&](const auto& entry) { return entry.first == name; });
}

std::vector<Quantity> QuantityParser::sum_list() {
  std::vector<Quantity> entries;
  do {
    entries.push_back(sum());
    refuse_thousands(tokens_);
  } while (tokens_.accept(","));
  return entries;
}

Quantity QuantityParser::sum() {
  Quantity total = product(false);
  while (tokens_.accept("+") || tokens_.accept("-")) {
    const std::int64_t sign = tokens_.previous().is("-") ? -1 : 1;
    total = total.plus(product(true).scaled(sign));
  }
  return total;
}

Quantity QuantityParser::product(bool follows_operator) {
  const Token& first = tokens_.peek();
  bool is_compound = first.is("-") && !follows_operator;
  Quantity value = factor();
  while (true) {
    const bool is_implicit =
        tokens_.previous().is(Token::Kind::number) && (is_variable(tokens_.peek()) || tokens_.peek().is("("));
    if (is_implicit) refuse_python_number();
    if (is_implicit || tokens_.accept("*")) {
      value = multiply(value, factor(), first);
      is_compound = true;
    } else if (tokens_.accept("/")) {
      value = value.scaled(1, divisor());
    } else if (accept_any(tokens_, roundings)) {
      value = round(value, first, is_compound);
    } else {
      return value;
    }
  }
}

/// To isl `0x10` is 0 times `x10`, and `1e6` is 1 times `e6`. It does itself write `2e0` for a name that it has
/// declared.
void QuantityParser::refuse_python_number() const {
  const Token &number = tokens_.previous(), &name = tokens_.peek();
  const Span both = number.span.through(name.span);
  if (!name.is(Token::Kind::name) || !touch(number, name)) return;
  const Token &sign = tokens_.peek(1), &digits = tokens_.peek(2);
  const bool has_sign = name.text.size() == 1 && (sign.is("+") || sign.is("-")) && digits.is(Token::Kind::number) &&
                        touch(name, sign) && touch(sign, digits);
  const bool is_exponent = lower_case(name.text[0]) == 'e' && (has_sign || parse_number<int>(name.text.substr(1)));
  if ((!is_exponent && !number.is("0")) || scope_.knows(Symbol(name.text))) return;
  throw error(both, "in a domain '{}' is no number, but {} times '{}'", both.text(), number.text, name.text)
      .help("write the integer in plain digits, or the product with '*'");
}

Quantity QuantityParser::multiply(const Quantity& left, const Quantity& right, const Token& first) const {
  if (const std::optional<std::int64_t> number = left.as_integer()) return right.scaled(*number);
  if (const std::optional<std::int64_t> number = right.as_integer()) return left.scaled(*number);
  throw error(since(first), "'{}' is not affine: one factor must be an integer", since(first).text())
      .help("give the product a name, as an argument or a temporary");
}

Quantity QuantityParser::round(const Quantity& value, const Token& first, bool is_compound) {
  const std::string_view spelling = tokens_.previous().text;
  const std::int64_t by = divisor();
  if (is_compound) {
    throw error(since(first), "'{}' has two readings: isl applies '{}' first and Python applies it last",
                since(first).text(), spelling)
        .help("add brackets to say which you mean");
  }
  if (spelling == "//") return value.scaled(1, by).floor();
  if (const std::optional<poly::Affine> whole = value.as_affine()) return modulo(*whole, by);
  throw error(since(first), "a remainder is taken of a sum of integers, without '/', 'min' or 'max'");
}

std::int64_t QuantityParser::divisor() {
  const Token& first = tokens_.peek();
  const std::optional<std::int64_t> number = factor().as_integer();
  if (number && *number > 0) return *number;
  throw error(since(first), "a domain can only divide by a positive integer, which '{}' is not", since(first).text());
}

Quantity QuantityParser::factor() {
  std::int64_t sign = 1;
  while (tokens_.accept("+") || tokens_.accept("-")) sign *= tokens_.previous().is("-") ? -1 : 1;
  return primary().scaled(sign);
}

Quantity QuantityParser::primary() {
  const Token& first = tokens_.peek();
  if (tokens_.accept(Token::Kind::number)) {
    const NumberValue number = number_value(first);
    if (number.dtype) throw error(first.span, "{} is too large for a domain", first.text);
    return poly::Affine(std::get<std::int64_t>(number.value));
  }
  if (tokens_.accept("(") || tokens_.accept("[")) {
    const Quantity inside = sum();
    tokens_.expect(first.is("(") ? ")" : "]");
    return first.is("(") ? inside : inside.floor();
  }
  if (!is_variable(first)) throw tokens_.unexpected("a name or an integer");
  const Symbol name(tokens_.next().text);
  if (tokens_.accept("(")) return function(first);
  if (tokens_.peek().is("[")) {
    throw error(first.span, "a domain cannot read the array '{}'", name)
        .help("assign the element to a temporary, and name that in the domain");
  }
  return poly::Affine(scope_.look_up(name));
}

Quantity QuantityParser::function(const Token& name) {
  if (name.is("min") || name.is("max")) {
    std::vector<Quantity> choices = sum_list();
    tokens_.expect(")");
    return Quantity::extreme(name.is("max"), std::move(choices));
  }
  const bool rounds_up = name.is("ceil") || name.is("ceild");
  if (!rounds_up && !name.is("floor") && !name.is("floord")) {
    throw error(name.span, "a domain cannot call '{}'", name.text).help("it knows min, max, floor and ceil");
  }
  Quantity value = sum();
  if (name.text.back() == 'd') {
    tokens_.expect(",");
    value = value.scaled(1, divisor());
  }
  tokens_.expect(")");
  return rounds_up ? value.scaled(-1).floor().scaled(-1) : value.floor();
}

}  // namespace loopwright::frontend::sets
