#include <array>

#include "loopwright/frontend/parse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "syntax/expression_parser.hpp"
#include "syntax/line.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Kind;
using ir::StatementKind;

constexpr std::array<std::string_view, 12> updates = {
    "+=", "-=", "*=", "/=", "//=", "%=", "**=", "&=", "|=", "^=", "<<=", ">>="};
constexpr std::array<std::string_view, 4> openers = {"for", "while", "if", "with"};

bool ends_line(const Token& token) { return token.is(Token::Kind::newline) || token.is(Token::Kind::end); }

bool is_assignment(const Token& token) { return token.is("=") || token.is(":=") || contains(updates, token.text); }

/// Whether the token can follow the first name of an assignment or a rule, and so shows that name to be no keyword.
bool continues_target(const Token& token) {
  return is_assignment(token) || token.is("[") || token.is("(") || token.is(",") || token.is(".") || token.is("$");
}

class LineParser {
 public:
  explicit LineParser(Tokens& tokens) : tokens_(tokens), first_(tokens.peek()) {}

  Line run() {
    if (is_definition(tokens_)) {
      read_definition();
    } else if (tokens_.accept("...")) {
      read_marker();
    } else {
      read_keyword_line();
    }
    line_.span = line_.statement.span = line_.rule.span = tokens_.text_from(first_).span();
    const bool takes_options = line_.kind == Line::Kind::statement || line_.kind == Line::Kind::while_block ||
                               line_.kind == Line::Kind::with_block;
    if (takes_options && tokens_.peek().is("{")) line_.options = read_options(tokens_);
    if (!ends_line(tokens_.peek())) throw trailing_token();
    tokens_.next();
    return std::move(line_);
  }

 private:
  Error trailing_token() const {
    const Error failure = tokens_.unexpected("the end of the line");
    if (tokens_.peek().is(":")) return failure.help("a block starts without a colon, and finishes with 'end'");
    if (tokens_.peek().is("=")) return failure.help("compare with '=='; a line assigns once");
    if (tokens_.peek().is("?")) return failure.help("a conditional is written 'a if c else b'");
    if (tokens_.peek().is(";")) return failure.help("each statement has a line of its own, and no semicolon");
    return failure;
  }

  void read_keyword_line() {
    if (tokens_.accept("for")) return read_for();
    if (tokens_.accept("while")) return read_condition(Line::Kind::while_block);
    if (tokens_.accept("if")) return read_condition(Line::Kind::if_block);
    if (tokens_.accept("elif")) return read_condition(Line::Kind::elif);
    if (tokens_.accept("else")) {
      if (tokens_.peek().is("if")) throw error(tokens_.peek().span, "write 'elif' for 'else if'");
      line_.kind = Line::Kind::otherwise;
    } else if (tokens_.accept("with")) {
      if (!tokens_.peek().is("{")) throw tokens_.unexpected("options in braces");
      line_.kind = Line::Kind::with_block;
    } else if (tokens_.accept("end")) {
      line_.kind = Line::Kind::end;
    } else if (tokens_.accept("break")) {
      line_.statement.kind = StatementKind::exit_loop;
    } else if (tokens_.peek().is(Token::Kind::name) && tokens_.peek(1).is("(")) {
      read_call();
    } else {
      const Text text = tokens_.rest_of_line();
      throw error(text.span(), "'{}' is not a statement", text)
          .help("write 'target = value', or '<float32> name = value' to declare a temporary");
    }
  }

  void read_call() {
    line_.statement.value = read_expression(tokens_);
    if (line_.statement.value.is(ir::Kind::call)) return;
    throw error(line_.statement.value->span, "'{}' is not a statement", line_.statement.value)
        .help("write 'target = value'; only a call can stand alone");
  }

  void read_for() {
    line_.kind = Line::Kind::for_block;
    do {
      line_.inames.emplace_back(tokens_.expect(Token::Kind::name, "an iname").span);
    } while (tokens_.accept(","));
    if (tokens_.peek().is("in") || tokens_.peek().is("=")) {
      throw error(tokens_.peek().span, "a 'for' block names its inames and no range")
          .help(fmt::format("bound '{0}' in a domain, such as {{[{0}]: 0 <= {0} < n}}", line_.inames.back()));
    }
  }

  void read_condition(Line::Kind kind) {
    line_.kind = kind;
    line_.condition = read_expression(tokens_);
  }

  void read_marker() {
    if (tokens_.accept("nop")) {
      line_.statement.kind = StatementKind::nop;
    } else if (tokens_.accept("lbarrier")) {
      line_.statement.kind = StatementKind::local_barrier;
    } else if (tokens_.accept("gbarrier")) {
      line_.statement.kind = StatementKind::global_barrier;
    } else {
      throw tokens_.unexpected("'nop', 'lbarrier' or 'gbarrier'");
    }
  }

  void read_definition() {
    ir::Exprs& targets = line_.statement.targets;
    do {
      if (tokens_.accept("<")) read_temporary_mark();
      targets.push_back(read_argument(tokens_));
    } while (tokens_.accept(","));
    if (targets.size() == 1 && is_tuple(targets[0])) targets = ir::Exprs(targets[0]->operands);

    if (tokens_.accept(":=")) return read_rule();
    if (contains(updates, tokens_.peek().text)) return read_update();
    tokens_.expect("=");
    line_.statement.value = read_expression(tokens_);
    if (!tokens_.peek().is(",")) return;
    ir::Exprs values = {line_.statement.value};
    while (tokens_.accept(",")) values.push_back(read_expression(tokens_));
    line_.statement.value = tuple(values).at(values.front()->span.through(values.back()->span));
  }

  void read_temporary_mark() {
    const Token& first = tokens_.peek();
    while (tokens_.accept(Token::Kind::name) && tokens_.accept(".")) continue;
    line_.temporaries.push_back({line_.statement.targets.size(), tokens_.text_from(first)});
    tokens_.expect(">");
  }

  void read_update() {
    const Token& update = tokens_.next();
    ir::Statement& statement = line_.statement;
    if (statement.targets.size() != 1 || !line_.temporaries.empty()) {
      throw error(update.span, "'{}' updates one target that has a value already", update.text);
    }
    const ir::Op op = *binary_operator(update.text.substr(0, update.text.size() - 1));
    Expr operand = read_expression(tokens_);
    statement.value =
        ir::operation(op, {statement.targets[0], std::move(operand)}).at(tokens_.text_from(first_).span());
  }

  void read_rule() {
    const ir::Exprs heads = std::move(line_.statement.targets);
    const auto is_plain_name = [](const Expr& expr) { return expr.is(Kind::name) && !expr->tag; };
    const bool is_head = heads.size() == 1 && line_.temporaries.empty() && !heads[0]->tag &&
                         (heads[0].is(Kind::name) || heads[0].is(Kind::call)) &&
                         all_of(heads[0]->operands, is_plain_name);
    if (!is_head) throw error(first_.span, "a rule has the form 'name(parameters) := value'");
    line_.kind = Line::Kind::rule;
    line_.rule.name = heads[0]->symbol;
    line_.rule.parameters = map_to_vector(heads[0]->operands, [](const Expr& name) { return name->symbol; });
    line_.rule.body = read_expression(tokens_);
  }

  Tokens& tokens_;
  const Token& first_;
  Line line_;
};

}  // namespace

bool is_definition(const Tokens& tokens) {
  if (tokens.peek().is(Token::Kind::name) && !continues_target(tokens.peek(1))) return false;
  int depth = 0;
  for (std::size_t ahead = 0; !ends_line(tokens.peek(ahead)); ++ahead) {
    const Token& token = tokens.peek(ahead);
    if (token.is("(") || token.is("[") || token.is("{")) ++depth;
    if (token.is(")") || token.is("]") || token.is("}")) --depth;
    if (depth == 0 && is_assignment(token)) return true;
  }
  return false;
}

BlockEffect block_effect(const Tokens& tokens) {
  if (is_definition(tokens)) return BlockEffect::none;
  if (tokens.peek().is("end")) return BlockEffect::closes;
  return contains(openers, tokens.peek().text) ? BlockEffect::opens : BlockEffect::none;
}

std::vector<Line> parse_lines(const Text& text) {
  Tokens tokens(text);
  std::vector<Line> lines;
  while (!tokens.peek().is(Token::Kind::end)) lines.push_back(LineParser(tokens).run());
  return lines;
}

Symbol require_identifier(const Text& text, std::string_view what) {
  if (is_identifier(text.view())) return text.symbol();
  throw error(text.span(), "'{}' cannot be the name of {}", text, what)
      .help("a name is made of letters, digits and '_', and starts with no digit");
}

}  // namespace loopwright::frontend
