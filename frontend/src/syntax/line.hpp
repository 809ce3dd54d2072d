#pragma once

// Kernel text, one logical line at a time. Statements that are built as objects take the same form.

#include <cstdint>
#include <optional>
#include <vector>

#include "loopwright/frontend/lexer.hpp"
#include "loopwright/ir/functions.hpp"
#include "loopwright/ir/statement.hpp"

namespace loopwright::frontend {

/// Picks statements, by a pattern for their ids or by a query in the match language.
struct Selector {
  Text text;
  bool is_query = false;
};

/// What the braces after a statement say.
struct LineOptions {
  struct NoSync {
    Selector statements;
    ir::MemoryScope scope = ir::MemoryScope::any;
  };
  struct Duplicate {
    Text iname, copy;  ///< the copy's name may be missing
  };

  Text id, id_prefix;
  std::vector<Selector> dependencies;
  bool dependencies_are_final = false;
  std::vector<NoSync> no_sync;
  Symbols groups, conflicts, tags;
  std::optional<int> priority;
  std::vector<Text> inames;
  bool inames_are_final = false;  ///< they stand in for those of the blocks around, and none are inferred
  std::vector<Duplicate> duplicates;
  ir::Exprs predicates;
  ir::Atomicity atomicity = ir::Atomicity::none;
  Text atomic_variable;
};

/// The `<>` or `<float32>` before a target.
struct TemporaryMark {
  std::size_t target = 0;
  Text type_name;
  DType dtype;
};

struct Line {
  enum class Kind : std::uint8_t {
    statement,
    rule,
    for_block,
    while_block,
    if_block,
    elif,
    otherwise,
    with_block,
    end
  };
  Kind kind = Kind::statement;
  Span span;
  ir::Statement statement;  ///< its kind and its expressions, as syntax
  std::vector<TemporaryMark> temporaries;
  ir::Rule rule;
  ir::Expr condition;
  std::vector<Text> inames;  ///< of a `for` block
  LineOptions options;
};

std::vector<Line> parse_lines(const Text& text);

/// Reads `{id=a, dep=b:c}`.
LineOptions read_options(Tokens& tokens);

/// "id" or "id@scope"
LineOptions::NoSync parse_no_sync(const Text& text, bool is_query);

/// "update" or "init"
ir::Atomicity parse_atomicity(const Text& text);

/// Refuses what is not a name; `what` is "an iname", "an argument", ...
Symbol require_identifier(const Text& text, std::string_view what);

}  // namespace loopwright::frontend
