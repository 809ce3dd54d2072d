// Operators are read with explicit stacks, so only brackets recurse, and the lexer limits their depth.

#include "syntax/expression_parser.hpp"

#include <array>
#include <limits>

#include "loopwright/frontend/parse.hpp"
#include "loopwright/ir/loops.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stack.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::Kind;
using ir::Op;

/// Python's levels, the loosest first.
enum class Level : std::uint8_t {
  logical_or,
  logical_and,
  logical_not,
  comparison,
  bit_or,
  bit_xor,
  bit_and,
  shift,
  sum,
  product,
  sign,
  power,
};

struct Operator {
  std::string_view spelling;
  Op op;
  Level level;
};

constexpr std::array<Operator, 20> infix_operators = {{
    {"+", Op::add, Level::sum},
    {"-", Op::subtract, Level::sum},
    {"*", Op::multiply, Level::product},
    {"/", Op::divide, Level::product},
    {"//", Op::floor_divide, Level::product},
    {"%", Op::modulo, Level::product},
    {"**", Op::power, Level::power},
    {"<", Op::less, Level::comparison},
    {"<=", Op::less_equal, Level::comparison},
    {">", Op::greater, Level::comparison},
    {">=", Op::greater_equal, Level::comparison},
    {"==", Op::equal, Level::comparison},
    {"!=", Op::not_equal, Level::comparison},
    {"and", Op::logical_and, Level::logical_and},
    {"or", Op::logical_or, Level::logical_or},
    {"<<", Op::shift_left, Level::shift},
    {">>", Op::shift_right, Level::shift},
    {"&", Op::bit_and, Level::bit_and},
    {"^", Op::bit_xor, Level::bit_xor},
    {"|", Op::bit_or, Level::bit_or},
}};

constexpr std::array<Operator, 3> prefix_operators = {{
    {"-", Op::negate, Level::sign},
    {"~", Op::bit_not, Level::sign},
    {"not", Op::logical_not, Level::logical_not},
}};

constexpr std::array<std::string_view, 5> keywords = {"and", "or", "not", "if", "else"};

const Operator* find(std::span<const Operator> operators, std::string_view spelling) {
  for (const Operator& candidate : operators) {
    if (candidate.spelling == spelling) return &candidate;
  }
  return nullptr;
}

struct Operand {
  Expr expr;
  Span span;                       ///< with its brackets
  const Operator* last = nullptr;  ///< the infix operator that made it, unless brackets close it
  bool has_product = false;        ///< it is a chain of `* / // %` with a `*` in it
  Expr right;                      ///< the last operand of that operator

  bool is_at(Level level) const { return last != nullptr && last->level == level; }
  bool is_bitwise() const { return is_at(Level::bit_or) || is_at(Level::bit_xor) || is_at(Level::bit_and); }
};

/// `-1` is a literal, so that it can be a step or an exponent.
Expr negated(const Expr& operand) {
  // The digits of the least int64 fit only a uint64, which would not change its sign.
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  if (operand.is(Kind::literal) && !operand->is_plain && operand->value == Number(least)) return ir::integer(least);
  if (operand.is(Kind::literal) && operand->dtype.is_unsigned() && std::get<std::int64_t>(operand->value) < 0)
    throw error(operand->span, "the integer -{} does not fit in 64 bits", operand).help("write it as a decimal");
  if (!operand.is(Kind::literal) || !operand->is_plain) return ir::operation(Op::negate, {operand});
  if (const auto* real = std::get_if<double>(&operand->value)) return ir::decimal(-*real);
  const std::optional<std::int64_t> whole = operand.as_integer();
  return whole && *whole >= 0 ? ir::integer(-*whole) : ir::operation(Op::negate, {operand});
}

/// Whether `a*b // c` and `a * (b//c)`, or the same with `%`, are equal whatever the names hold.
bool product_regroups_freely(const Operand& product, const Expr& divisor) {
  if (product.last->op != Op::multiply) return false;
  const std::optional<std::int64_t> factor = product.right.as_integer(), by = divisor.as_integer();
  return product.expr[0].as_integer() == 1 || (factor && by && *by > 0 && *factor % *by == 0);
}

/// How loopy groups `left op right`, where that differs from Python.
std::string_view loopy_reading(const Operand& left, const Operator& op, const Operand& right) {
  const bool rounds = op.op == Op::floor_divide || op.op == Op::modulo;
  if (rounds && left.has_product && !product_regroups_freely(left, right.expr)) {
    return "Python multiplies first and loopy divides first";
  }
  if (op.level == Level::comparison && left.is_at(Level::comparison)) {
    return "Python joins the comparisons with 'and' and loopy compares the result of the first";
  }
  if (op.level == Level::comparison && (left.is_bitwise() || right.is_bitwise())) {
    return "Python compares last and loopy compares first";
  }
  if (op.op == Op::bit_or && right.is_at(Level::bit_xor)) return "Python applies '^' first and loopy '|'";
  return {};
}

class Parser {
 public:
  explicit Parser(Tokens& tokens) : tokens_(tokens) {}

  Expr expression() {
    return with_ample_stack([&] { return conditional(); });
  }

  /// `a if c else b if d else e`
  Expr conditional() {
    std::vector<std::pair<Operand, Operand>> arms;
    Operand value = operators();
    while (tokens_.accept("if")) {
      Operand condition = operators();
      tokens_.expect("else");
      arms.emplace_back(std::move(value), std::move(condition));
      value = operators();
    }
    for (auto arm = arms.rbegin(); arm != arms.rend(); ++arm) {
      value.expr = ir::select(arm->second.expr, arm->first.expr, value.expr).at(arm->first.span.through(value.span));
    }
    return value.expr;
  }

  Expr argument() {
    const Token& first = tokens_.peek();
    Expr swept = expression();
    if (!first.is("[") || !is_tuple(swept) || !tokens_.accept(":")) return swept;
    Symbols inames;
    for (const Expr& iname : swept->operands) {
      if (!iname.is(Kind::name)) throw error(iname->span, "expected an iname to sweep, but found '{}'", iname);
      inames.push_back(iname->symbol);
    }
    Expr element = expression();
    return ir::sub_array({.inames = std::move(inames)}, std::move(element)).at(since(first));
  }

 private:
  struct Pending {
    const Operator* op;
    const Token* prefix;  ///< null for an infix operator
  };

  Span since(const Token& first) const { return first.span.through(tokens_.previous().span); }

  Operand operators() {
    std::vector<Operand> operands;
    std::vector<Pending> pending;
    while (true) {
      read_prefixes(pending);
      const Token& first = tokens_.peek();
      Expr operand = postfix();
      operands.push_back({std::move(operand), since(first)});
      const Operator* next = find(infix_operators, tokens_.peek().text);
      // `**` alone groups to the right.
      while (!pending.empty() && (!next || (pending.back().op->level >= next->level && next->level != Level::power))) {
        apply(pending.back(), operands);
        pending.pop_back();
      }
      if (next == nullptr) return std::move(operands.back());
      tokens_.next();
      pending.push_back({next, nullptr});
    }
  }

  void read_prefixes(std::vector<Pending>& pending) {
    while (true) {
      if (tokens_.accept("+")) continue;
      const Operator* op = find(prefix_operators, tokens_.peek().text);
      if (op == nullptr) return;
      if (op->op == Op::logical_not && !pending.empty() && pending.back().op->level > Level::logical_not) {
        throw error(tokens_.peek().span, "'not' cannot follow '{}'", pending.back().op->spelling)
            .help("put brackets around the 'not' and its operand");
      }
      pending.push_back({op, &tokens_.next()});
    }
  }

  void apply(const Pending& pending, std::vector<Operand>& operands) const {
    Operand right = std::move(operands.back());
    operands.pop_back();
    if (pending.prefix != nullptr) {
      operands.push_back(apply_prefix(*pending.op, pending.prefix->span.through(right.span), right));
    } else {
      operands.back() = apply_infix(operands.back(), *pending.op, right);
    }
  }

  Operand apply_prefix(const Operator& op, const Span& span, const Operand& operand) const {
    if (op.op == Op::logical_not && operand.last != nullptr && !operand.is_at(Level::power)) {
      refuse_if_ambiguous(span, "Python applies 'not' last and loopy applies it first");
    }
    return {(op.op == Op::negate ? negated(operand.expr) : ir::operation(op.op, {operand.expr})).at(span), span};
  }

  Operand apply_infix(const Operand& left, const Operator& op, const Operand& right) const {
    const Span span = left.span.through(right.span);
    refuse_if_ambiguous(span, loopy_reading(left, op, right));
    const auto node = [&](Op applied_op, Expr first, Expr second) {
      return Expr(
          {.kind = Kind::apply, .op = applied_op, .operands = {std::move(first), std::move(second)}, .span = span});
    };
    const bool is_chain = op.level == Level::comparison && left.is_at(Level::comparison);
    return {is_chain ? node(Op::logical_and, left.expr, node(op.op, left.right, right.expr))
                     : node(op.op, left.expr, right.expr),
            span, &op, op.level == Level::product && (op.op == Op::multiply || left.has_product), right.expr};
  }

  void refuse_if_ambiguous(const Span& span, std::string_view difference) const {
    if (difference.empty() || tokens_.precedence() == Precedence::python) return;
    throw error(span, "'{}' has two readings: {}", span.text(), difference).help("add brackets to say which you mean");
  }

  Expr postfix() {
    const Token& first = tokens_.peek();
    Expr expr = primary();
    for (int members = 0;;) {
      if (tokens_.accept(".")) {
        if (++members > Tokens::max_depth) throw error(first.span, "members nest more than {} deep", Tokens::max_depth);
        const Symbol field(tokens_.expect(Token::Kind::name, "the name of a member").text);
        expr = ir::member(expr, field).at(since(first));
      } else if (tokens_.accept("(")) {
        Exprs arguments = list(")", &Parser::argument);
        expr = applied(expr, Kind::call, std::move(arguments), since(first));
      } else if (tokens_.accept("[")) {
        expr = subscripted(expr, first);
      } else {
        return expr;
      }
    }
  }

  Expr subscripted(const Expr& array, const Token& first) {
    const bool is_linear = tokens_.peek().is("[");
    Exprs subscripts = list("]", &Parser::subscript);
    if (subscripts.size() == 1 && is_tuple(subscripts[0])) subscripts = Exprs(subscripts[0]->operands);
    if (is_linear && subscripts.size() != 1)
      throw error(since(first), "a linear subscript is one number, as in a[[k]]");
    return applied(array, is_linear ? Kind::linear_load : Kind::load, std::move(subscripts), since(first));
  }

  Expr subscript() {
    const Token& first = tokens_.peek();
    const auto part = [&] {
      const Token& next = tokens_.peek();
      return next.is(":") || next.is(",") || next.is("]") ? tuple({}) : expression();
    };
    Expr start = first.is(":") ? tuple({}) : expression();
    if (!tokens_.accept(":")) return start;
    Expr stop = part();
    Expr step = tokens_.accept(":") ? part() : tuple({});
    return slice({start, stop, step}).at(since(first));
  }

  Exprs list(std::string_view closer, Expr (Parser::*read_item)()) {
    Exprs items;
    while (!tokens_.accept(closer)) {
      items.push_back((this->*read_item)());
      if (!tokens_.accept(",") && !tokens_.peek().is(closer))
        throw tokens_.unexpected(fmt::format("',' or '{}'", closer));
    }
    return items;
  }

  Expr primary() {
    const Token& first = tokens_.peek();
    if (tokens_.accept(Token::Kind::number)) return number(number_value(first)).at(first.span);
    if (tokens_.accept("(") || tokens_.accept("[")) {
      const bool is_round = first.is("(");
      Exprs items = list(is_round ? ")" : "]", &Parser::expression);
      const bool ends_in_comma = !items.empty() && (&tokens_.previous() - 1)->is(",");
      if (is_round && items.size() == 1 && !ends_in_comma) return items[0];
      return tuple(std::move(items)).at(since(first));
    }
    if (first.is("if") && tokens_.peek(1).is("(")) return conditional_call();
    if (first.is("&") || first.is("|") || first.is("!")) {
      throw tokens_.unexpected("an expression").help("the logical operators are 'and', 'or' and 'not'");
    }
    if (!first.is(Token::Kind::name) || contains(keywords, first.text)) throw tokens_.unexpected("an expression");
    tokens_.next();
    const Symbol tag = tokens_.accept("$") ? Symbol(tokens_.expect(Token::Kind::name, "a tag").text) : Symbol();
    return Expr({.kind = Kind::name, .symbol = Symbol(first.text), .tag = tag, .span = since(first)});
  }

  Expr conditional_call() {
    const Token& first = tokens_.next();
    tokens_.next();
    const Exprs parts = list(")", &Parser::expression);
    if (parts.size() != 3) throw error(since(first), "if(...) takes a condition and two values");
    return ir::select(parts[0], parts[1], parts[2]).at(since(first));
  }

  Tokens& tokens_;
};

}  // namespace

Expr read_expression(Tokens& tokens) { return Parser(tokens).expression(); }
Expr read_argument(Tokens& tokens) { return Parser(tokens).argument(); }

void expect_end(Tokens& tokens) {
  tokens.accept(Token::Kind::newline);
  tokens.expect(Token::Kind::end, "the end of the text");
}

std::optional<Op> binary_operator(std::string_view spelling) {
  const Operator* found = find(infix_operators, spelling);
  return found != nullptr ? std::optional(found->op) : std::nullopt;
}

Expr number(const NumberValue& number) {
  if (number.dtype) return ir::literal(number.value, number.dtype);
  if (const auto* whole = std::get_if<std::int64_t>(&number.value)) return ir::integer(*whole);
  if (const auto* real = std::get_if<double>(&number.value)) return ir::decimal(*real);
  return ir::literal(number.value, DType::complex_of(DType::float64()));
}

Expr parse_syntax(const Text& text) {
  Tokens tokens(text);
  Expr expr = read_argument(tokens);
  expect_end(tokens);
  return expr;
}

bool is_whole_axis(const Expr& subscript) {
  const std::optional<Slice> slice = as_slice(subscript);
  return slice && !slice->start && !slice->stop && !slice->step;
}

Exprs parse_shape(const Text& text) {
  Exprs extents = map_to_vector(text.split(), parse_syntax);
  return extents.size() == 1 && is_tuple(extents[0]) ? extents[0]->operands : extents;
}

}  // namespace loopwright::frontend
