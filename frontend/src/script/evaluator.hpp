#pragma once

// The one evaluator of calls, behind scripts, schedules and the expressions of `.lpy` files.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "loopwright/script/load.hpp"
#include "script/syntax.hpp"

namespace loopwright::script {

class Evaluator {
 public:
  /// `definitions` are the command line's: they stand in for what is assigned to their names, or define them.
  explicit Evaluator(const Catalog& catalog, std::map<std::string, std::string> definitions = {});

  Value evaluate(const Syntax& syntax);
  CallArguments evaluate_arguments(const std::vector<Syntax>& arguments, std::size_t first = 0);
  /// Calls a function of the catalog.
  Value call(std::string_view function, const CallArguments& arguments, const Span& where);

  void run_script(const Statements& statements, Steps steps);
  /// Here a call may leave out the kernel, and the kernel that a line gives is the next line's.
  Kernel run_schedule(const Statements& statements, const Kernel& kernel, Steps steps);

  void assign(const std::string& name, const Value& value);
  const Value* find(std::string_view name) const;
  const std::map<std::string, Value, std::less<>>& variables() const { return variables_; }

  const Catalog& catalog() const { return catalog_; }

  void note_used(const std::string& definition) { used_definitions_.insert(definition); }
  /// Refuses a definition that nothing took.
  void require_definitions_used() const;
  /// The last one that a call was given.
  std::optional<Target> target() const { return target_; }
  const std::vector<Diagnostic>& warnings() const { return warnings_; }

 private:
  class OpenExpression;

  Value compute(const Syntax& syntax);
  Value look_up(const Syntax& name);
  Symbols variable_names() const;
  Value evaluate_attribute(const Syntax& syntax);
  Value evaluate_call(const Syntax& syntax);
  Values evaluate_operands(const Syntax& syntax);
  Value apply(const Function& function, CallArguments arguments, const Span& where);
  Value apply_for_reference(const Function& function, CallArguments arguments, const Span& where) const;
  void run_assignment(const Statement& statement);
  void store(const std::string& name, const Value& value);
  void bind(const Syntax& target, const Value& value);
  std::optional<Value> defined_value(const std::string& name, const Value& model);

  const Catalog& catalog_;
  std::map<std::string, std::string> definitions_;
  std::set<std::string> used_definitions_;
  std::map<std::string, Value, std::less<>> variables_;
  std::size_t stored_items_ = 0;   ///< in the variables
  std::size_t pending_items_ = 0;  ///< in the operands that wait for their operation
  bool is_in_expression_ = false;
  Steps steps_ = Steps::all;
  bool is_in_schedule_ = false;
  std::optional<Target> target_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace loopwright::script
