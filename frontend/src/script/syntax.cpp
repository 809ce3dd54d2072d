#include "script/syntax.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "loopwright/script/convert.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::script {
namespace {

using frontend::Token;
using frontend::Tokens;
using Kind = Syntax::Kind;

constexpr int max_height = 500;

constexpr auto statement_keywords =
    std::to_array<std::string_view>({"if", "elif", "else", "for", "while", "def", "class", "with", "try", "except",
                                     "finally", "return", "raise", "assert", "del", "global", "nonlocal", "async"});
constexpr auto other_operators =
    std::to_array<std::string_view>({"if", "for", "and", "or", "not", "in", "is", "lambda", "yield", "await", "<",
                                     "<=", ">", ">=", "==", "!=", ":=", "@"});

/// How tightly a binary operator other than `**` binds; 0 for any other token.
int strength_of(const Token& token) {
  static const std::vector<std::vector<std::string_view>> levels = {{"|"},        {"^"},      {"&"},
                                                                    {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}};
  for (std::size_t level = 0; level < levels.size(); ++level) {
    if (contains(levels[level], token.text)) return static_cast<int>(level) + 1;
  }
  return 0;
}

bool is_augmented_assignment(const Token& token) {
  return token.is(Token::Kind::punctuation) && token.text.size() > 1 && token.text.ends_with('=');
}

Error too_deep(const Span& where) {
  return error(where, "this expression nests more than {} deep", max_height)
      .help("give a part of it a name of its own");
}

Syntax literal(Value value, const Span& span) {
  return {.kind = Kind::literal, .span = span, .value = std::move(value)};
}

template <class... Operands>
std::vector<Syntax> operands_of(Operands... operands) {
  std::vector<Syntax> result;
  (result.push_back(std::move(operands)), ...);
  return result;
}

void require_assignable(const Syntax& target) {
  if (target.kind == Kind::name) return;
  if (target.kind != Kind::tuple && target.kind != Kind::list) {
    throw needs_python(target.span, "an assignment to anything but names");
  }
  for (const Syntax& part : target.operands) require_assignable(part);
}

class Parser {
 public:
  explicit Parser(Tokens& tokens) : tokens_(tokens) {}

  void statement(Statements& statements) {
    const Token& first = tokens_.peek();
    if (contains(statement_keywords, first.text))
      throw needs_python(first.span, fmt::format("this '{}' statement", first.text));
    if (tokens_.accept("pass")) return;
    if (tokens_.accept("import")) return imports({}, statements);
    if (tokens_.accept("from")) return imports_from(statements);

    Statement result{.value = bare_tuple()};
    if (is_augmented_assignment(tokens_.peek())) {
      const std::string_view op = tokens_.next().text;
      result.targets.push_back(result.value);
      Syntax right = bare_tuple();
      result.value =
          node(Kind::binary, first.span, op.substr(0, op.size() - 1), operands_of(result.value, std::move(right)));
    }
    while (tokens_.accept("=")) result.targets.push_back(std::exchange(result.value, bare_tuple()));
    for (const Syntax& target : result.targets) require_assignable(target);
    statements.push_back(std::move(result));
  }

  Syntax operand() { return operand_until({}); }
  Syntax operand_until(std::string_view keyword) {
    Syntax result = binary(1);
    if (!tokens_.peek().is(keyword)) refuse_other_operator();
    return result;
  }

  Syntax keyword() {
    const Token& name = tokens_.expect(Token::Kind::name, "a name");
    tokens_.expect("=");
    return node(Kind::keyword, name.span, name.text, operands_of(operand()));
  }

 private:
  /// A node that reaches from `start` to the last token that was taken.
  Syntax node(Kind kind, const Span& start, std::string_view text, std::vector<Syntax> operands) const {
    Syntax result{kind, start.through(tokens_.previous().span), std::string(text), std::move(operands)};
    for (const Syntax& part : result.operands) result.height = std::max(result.height, part.height + 1);
    if (result.height > max_height) throw too_deep(result.span);
    return result;
  }

  void refuse_other_operator() const {
    const Token& token = tokens_.peek();
    if (token.is("for")) throw needs_python(token.span, "a comprehension");
    if (contains(other_operators, token.text)) throw needs_python(token.span, fmt::format("'{}'", token.text));
  }

  void dotted_name(Path& path) {
    do {
      path.parts.emplace_back(tokens_.expect(Token::Kind::name, "a name").text);
    } while (tokens_.accept("."));
  }

  void imports(const Path& module, Statements& statements) {
    do {
      if (tokens_.peek().is(")")) return;
      const Token* name = &tokens_.peek();
      Path path = module;
      dotted_name(path);
      if (tokens_.accept("as")) {
        name = &tokens_.expect(Token::Kind::name, "a name");
      } else {
        path.parts.resize(module.parts.size() + 1);
      }
      statements.push_back({{{Kind::name, name->span, std::string(name->text)}}, literal(Value::of(path), name->span)});
    } while (tokens_.accept(","));
  }

  void imports_from(Statements& statements) {
    Path module;
    while (tokens_.accept(".") || tokens_.accept("...")) module.parts = {"."};
    if (!tokens_.peek().is("import")) dotted_name(module);
    tokens_.expect("import");
    if (tokens_.accept("*")) return;
    const bool has_brackets = tokens_.accept("(");
    imports(module, statements);
    if (has_brackets) tokens_.expect(")");
  }

  /// `a` or `a, b`, where `item` reads each.
  Syntax tuple_of(Syntax (Parser::*item)()) {
    const Token& first = tokens_.peek();
    std::vector<Syntax> items = operands_of((this->*item)());
    if (!tokens_.peek().is(",")) return std::move(items[0]);
    while (tokens_.accept(",") && !ends_tuple(tokens_.peek())) items.push_back((this->*item)());
    return node(Kind::tuple, first.span, {}, std::move(items));
  }
  static bool ends_tuple(const Token& token) {
    return token.is(")") || token.is("]") || token.is("=") || token.is(";") || token.is(Token::Kind::newline);
  }
  Syntax bare_tuple() { return tuple_of(&Parser::operand); }

  Syntax binary(int weakest) {
    const Token& first = tokens_.peek();
    Syntax left = unary();
    while (strength_of(tokens_.peek()) >= weakest) {
      const Token& op = tokens_.next();
      Syntax right = binary(strength_of(op) + 1);
      left = node(Kind::binary, first.span, op.text, operands_of(std::move(left), std::move(right)));
    }
    return left;
  }

  Syntax unary() {
    const Token& first = tokens_.peek();
    if (++depth_ > max_height) throw too_deep(first.span);
    const bool has_sign = tokens_.accept("-") || tokens_.accept("+") || tokens_.accept("~");
    Syntax result = has_sign ? node(Kind::unary, first.span, first.text, operands_of(unary())) : power();
    --depth_;
    return result;
  }

  Syntax power() {
    const Token& first = tokens_.peek();
    Syntax base = postfix();
    if (!tokens_.accept("**")) return base;
    return node(Kind::binary, first.span, "**", operands_of(std::move(base), unary()));
  }

  Syntax postfix() {
    const Token& first = tokens_.peek();
    Syntax result = atom();
    while (true) {
      if (tokens_.accept(".")) {
        const Token& name = tokens_.expect(Token::Kind::name, "a name");
        result = node(Kind::attribute, first.span, name.text, operands_of(std::move(result)));
      } else if (tokens_.accept("(")) {
        result = node(Kind::call, first.span, {}, list(operands_of(std::move(result)), &Parser::argument, ")"));
      } else if (tokens_.accept("[")) {
        Syntax index = tuple_of(&Parser::index);
        tokens_.expect("]");
        result = node(Kind::subscript, first.span, {}, operands_of(std::move(result), std::move(index)));
      } else {
        return result;
      }
    }
  }

  /// Appends to `items` up to and including the closing bracket.
  std::vector<Syntax> list(std::vector<Syntax> items, Syntax (Parser::*item)(), std::string_view closer) {
    while (!tokens_.accept(closer)) {
      items.push_back((this->*item)());
      expect_separator(closer);
    }
    return items;
  }
  void expect_separator(std::string_view closer) {
    if (!tokens_.accept(",") && !tokens_.peek().is(closer))
      throw tokens_.unexpected(fmt::format("',' or '{}'", closer));
  }

  Syntax argument() {
    const Token& first = tokens_.peek();
    if (tokens_.accept("*") || tokens_.accept("**"))
      return node(Kind::unpack, first.span, first.text, operands_of(operand()));
    return first.is(Token::Kind::name) && tokens_.peek(1).is("=") ? keyword() : operand();
  }

  Syntax index() {
    const Token& first = tokens_.peek();
    const auto part = [&] {
      const Token& next = tokens_.peek();
      return next.is(":") || next.is(",") || next.is("]") ? literal({}, next.span) : operand();
    };
    std::vector<Syntax> parts = operands_of(first.is(":") ? part() : operand());
    if (!tokens_.accept(":")) return std::move(parts[0]);
    parts.push_back(part());
    parts.push_back(tokens_.accept(":") ? part() : literal({}, first.span));
    return node(Kind::slice, first.span, {}, std::move(parts));
  }

  Syntax atom() {
    refuse_other_operator();
    const Token& first = tokens_.peek();
    if (first.is(Token::Kind::string)) return strings();
    if (tokens_.accept(Token::Kind::number)) return number(first);
    if (tokens_.accept("None")) return literal({}, first.span);
    if (tokens_.accept("True") || tokens_.accept("False")) return literal(first.is("True"), first.span);
    if (tokens_.accept("...")) return literal(Value::of(Ellipsis()), first.span);
    if (tokens_.accept(Token::Kind::name)) return node(Kind::name, first.span, first.text, {});
    if (tokens_.accept("[")) return node(Kind::list, first.span, {}, list({}, &Parser::operand, "]"));
    if (tokens_.accept("{")) return set_or_dict(first);
    if (!tokens_.accept("(")) throw tokens_.unexpected("an expression");
    if (tokens_.accept(")")) return node(Kind::tuple, first.span, {}, {});
    Syntax inner = bare_tuple();
    if (!tokens_.accept(")")) throw tokens_.unexpected("',' or ')'");
    return inner;
  }

  static Syntax number(const Token& token) {
    const auto [value, dtype] = frontend::number_value(token);
    if (dtype.is_integer()) return literal(Value::of(NumberArray{dtype, {}, {value}}), token.span);
    return literal(Convert<Number>::to(value), token.span);
  }

  /// Strings that follow each other are one.
  Syntax strings() {
    const Token& first = tokens_.peek();
    String result{.precedence = tokens_.precedence()};
    while (tokens_.peek().is(Token::Kind::string)) {
      const Token& token = tokens_.next();
      if (token.text.find_first_of("fF") < token.text.find_first_of("\"'"))
        throw needs_python(token.span, "an f-string");
      const Text part = frontend::string_value(token, tokens_.precedence());
      result.text += part.view();
      result.span = &token == &first ? part.span() : Span();
    }
    return literal(Value::of(std::move(result)), first.span.through(tokens_.previous().span));
  }

  Syntax set_or_dict(const Token& opener) {
    std::vector<Syntax> items;
    bool is_dict = true;
    while (!tokens_.accept("}")) {
      items.push_back(operand());
      if (items.size() == 1) is_dict = tokens_.peek().is(":");
      if (is_dict) {
        tokens_.expect(":");
        items.push_back(operand());
      }
      expect_separator("}");
    }
    return node(is_dict ? Kind::dict : Kind::set, opener.span, {}, std::move(items));
  }

  Tokens& tokens_;
  int depth_ = 0;
};

}  // namespace

Syntax parse_operand(Tokens& tokens, std::string_view until) { return Parser(tokens).operand_until(until); }

std::vector<Syntax> parse_keywords(Tokens& tokens) {
  std::vector<Syntax> keywords;
  do {
    keywords.push_back(Parser(tokens).keyword());
  } while (tokens.accept(",") && tokens.peek().is(Token::Kind::name));
  return keywords;
}

void parse_line(Tokens& tokens, Statements& statements) {
  do {
    Parser(tokens).statement(statements);
  } while (tokens.accept(";") && !tokens.peek().is(Token::Kind::newline));
  tokens.expect(Token::Kind::newline, "the end of the line");
}

Statements parse_script(const Text& text) {
  Tokens tokens(text);
  Statements statements;
  while (!tokens.peek().is(Token::Kind::end)) parse_line(tokens, statements);
  return statements;
}

Error needs_python(const Span& where, std::string_view what) {
  return error(where, "{} needs Python, and Loopwright reads only straight-line scripts", what)
      .help(fmt::format("write it as assignments and calls, or {}", python_advice));
}

}  // namespace loopwright::script
