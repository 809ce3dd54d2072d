#pragma once

// Statements as objects. They mix freely with text, and take the options of the blocks that the text has left open.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "loopwright/frontend/expression.hpp"

namespace loopwright {

namespace frontend {
struct Line;
}

/// Any number of lines of kernel text, or one statement or rule that a function below has built.
class Instruction {
 public:
  Instruction(Text text) : text_(std::move(text)) {}
  Instruction(const char* text, const CallSite& call = CallSite()) : text_(text, call) {}
  Instruction(const std::string& text, const CallSite& call = CallSite()) : text_(text, call) {}

  /// The compiler's own view.
  explicit Instruction(frontend::Line line);
  const Text& text() const { return text_; }
  const frontend::Line* line() const { return line_.get(); }

 private:
  Text text_;
  std::shared_ptr<const frontend::Line> line_;
};

/// What braces say in text.
struct InstructionOptions {
  Text id;
  Names depends_on;                  ///< ids, with `*` and `?`
  bool depends_on_is_final = false;  ///< the single-writer rule adds none
  Names groups, conflicts_with_groups;
  Names no_sync_with;  ///< "id", "id@local" or "id@global"
  Names within_inames;
  bool within_inames_is_final = false;  ///< it joins no loop of a scalar that it reads
  int priority = 0;
  Expressions predicates;
  Names tags;
  Text atomicity;  ///< "update" or "init"
  /// For each assignee in turn: a type declares it a temporary, as `<float32>` does, and `DType()` as `<>` does.
  std::vector<std::optional<DType>> temp_var_types;
  Text id_prefix;  ///< without an id, it is named this, or this with a number
};

Instruction Assignment(const Expression& assignee, const Expression& expression, const InstructionOptions& options = {},
                       const CallSite& call = CallSite());

/// A call or a reduction with any number of results.
Instruction CallInstruction(const Expressions& assignees, const Expression& expression,
                            const InstructionOptions& options = {}, const CallSite& call = CallSite());

/// The user's own C. It knows each of `iname_exprs`, written "i" or "name = expression", by its name, and arrays and
/// scalars by theirs. It may read only `read_variables` and write only `assignees`: elements, or whole arrays.
Instruction CInstruction(const Names& iname_exprs, const std::string& code, const Names& read_variables = {},
                         const Names& assignees = {}, const InstructionOptions& options = {},
                         const CallSite& call = CallSite());

/// `synchronization_kind` is "global" or "local".
Instruction BarrierInstruction(const Text& synchronization_kind = "global", const InstructionOptions& options = {},
                               const CallSite& call = CallSite());

Instruction NoOpInstruction(const InstructionOptions& options = {}, const CallSite& call = CallSite());

/// `name(arguments) := expression`
Instruction SubstitutionRule(const Text& name, const Names& arguments, const Expression& expression);

}  // namespace loopwright
