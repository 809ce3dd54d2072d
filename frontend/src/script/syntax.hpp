#pragma once

// The straight-line Python that scripts and schedules are written in.

#include <cstdint>
#include <string>
#include <vector>

#include "loopwright/frontend/lexer.hpp"
#include "loopwright/script/value.hpp"

namespace loopwright::script {

struct Syntax {
  enum class Kind : std::uint8_t {
    literal,    ///< `value`
    name,       ///< `text`
    attribute,  ///< `text` of one operand
    call,       ///< the function, then its arguments
    subscript,  ///< the container, then the index
    slice,      ///< start, stop and step, which are None where they are left out
    unary,      ///< the operator `text`
    binary,
    list,
    tuple,
    set,
    dict,     ///< keys and values in turn
    keyword,  ///< in a call, `text=operand`
    unpack,   ///< in a call, `*operand` or `**operand`, as `text` says
  };
  Kind kind = Kind::literal;
  Span span;
  std::string text;
  std::vector<Syntax> operands;
  Value value;
  int height = 0;
};

/// `targets[0] = targets[1] = value`, or with no targets an expression. An import assigns a `Path`.
struct Statement {
  std::vector<Syntax> targets;
  Syntax value;
};
using Statements = std::vector<Statement>;

/// A dotted name in a module, which is looked up only when it is used: {"loopy", "kernel", "data"}.
struct Path {
  std::vector<std::string> parts;
};

/// One expression, which a comma or the keyword `until` ends.
Syntax parse_operand(frontend::Tokens& tokens, std::string_view until = {});
/// `name=value, ...`
std::vector<Syntax> parse_keywords(frontend::Tokens& tokens);
/// The statements of one line, and its end.
void parse_line(frontend::Tokens& tokens, Statements& statements);
Statements parse_script(const Text& text);

inline constexpr std::string_view python_advice = "run the script with the Python module: import loopwright as lp";

/// The refusal of Python that is not straight-line. `what` is the subject: "a comprehension".
Error needs_python(const Span& where, std::string_view what);

}  // namespace loopwright::script
