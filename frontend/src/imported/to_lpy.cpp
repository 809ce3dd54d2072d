// The steps from routines to a file, in their order.

#include <array>

#include "imported/axes.hpp"
#include "imported/control.hpp"
#include "imported/declarations.hpp"
#include "imported/expressions.hpp"
#include "imported/products.hpp"
#include "imported/statements.hpp"
#include "imported/variables.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::imported {
namespace {

/// Each size as a caller passes it, or else as large as the arrays allow.
std::string sizes_text(const Scope& scope, const poly::Set& assumptions) {
  std::vector<std::string> sizes;
  poly::Set left = assumptions;
  for (const Symbol name : scope.sizes()) {
    std::optional<std::int64_t> value = scope.variable(name).example;
    if (!value && left.mentions(name)) value = poly::constant_range(left, name).high;
    if (!value || !left.meets(poly::equal(name, *value))) continue;
    left = left & poly::equal(name, *value);
    sizes.push_back(fmt::format("{}={}", name, *value));
  }
  return sizes.empty() ? "" : "sizes " + join(sizes);
}

/// The language reads these as something else where a call would stand.
constexpr auto uncallable_names = std::to_array<std::string_view>(
    {"and", "or", "not", "if", "sum", "product", "any", "all", "min", "max", "argmin", "argmax", "minimum", "maximum"});

class FileWriter {
 public:
  FileWriter(const std::vector<Routine>& routines, const WritingOptions& options)
      : routines_(routines), options_(options) {
    for (const Routine& routine : routines) {
      visit(routine.body, [&](const Statement& statement) {
        if (const auto* call = std::get_if<Call>(&statement.action)) called_.insert(call->routine);
      });
      visit(routine.body, ir::Kind::call, [&](const ir::Expr& call) { builtins_.insert(call->symbol); });
    }
  }

  KernelText run() && {
    for (const Routine& routine : routines_) write(routine);
    if (!sizes_.empty()) add({{}, {sizes_, {}}}, "");
    return std::move(file_);
  }

 private:
  void add(const Lines& lines, std::string_view indent, const Span& otherwise = {}) {
    for (const Line& line : lines) {
      file_.text += fmt::format("{}{}\n", line.text.empty() ? "" : indent, line.text);
      file_.origins.push_back(line.origin || line.text.empty() ? line.origin : otherwise);
    }
  }

  void write_callee(const Call& call, const Span& span) {
    const auto callee = std::ranges::find(routines_, call.routine, &Routine::name);
    if (callee == routines_.end())
      throw error(span, "cannot import a call of '{}', which is not defined here", call.routine);
    if (open_.contains(call.routine)) throw error(span, "cannot import a recursive call of '{}'", call.routine);
    write(*callee);
    if (const std::size_t wanted = callees_.at(call.routine).size(); wanted != call.arguments.size()) {
      throw error(span, "'{}' takes {} arguments, but is given {}", call.routine, wanted, call.arguments.size());
    }
  }

  /// Among several routines, one would hide the built-in function of its name, such as the `round` that `nint` becomes.
  void require_free_name(const Routine& routine) const {
    const bool is_special = contains(uncallable_names, routine.name.str()) || DType::find(routine.name.str());
    const bool is_uncallable = called_.contains(routine.name) && is_special;
    if (!is_uncallable && (routines_.size() == 1 || !builtins_.contains(routine.name))) return;
    throw error(routine.span, "cannot import '{}', since the kernel needs that name for its own function", routine.name)
        .help("rename it");
  }

  /// Callees come first, since a call is spelled by what its callee reads and writes.
  void write(const Routine& routine) {
    if (callees_.contains(routine.name)) return;
    require_free_name(routine);
    open_.insert(routine.name);
    visit(routine.body, [&](const Statement& statement) {
      if (const auto* call = std::get_if<Call>(&statement.action)) write_callee(*call, statement.span);
    });
    open_.erase(routine.name);
    try {
      write_block(routine);
    } catch (const Error& failure) {
      throw failure.or_at(routine.span);
    }
  }

  void write_block(Routine routine) {
    const bool is_entry_point = !called_.contains(routine.name);
    structure_control(routine, callees_);
    normalize_variables(routine, callees_);
    const bool recovers_axes = options_.recovers_axes && is_entry_point;
    const ir::Exprs assumptions = recovers_axes ? split_products(routine, callees_) : ir::Exprs();
    Scope scope(routine, callees_, assumptions);
    Body body = write_body(routine.body, scope, callees_, options_);
    if (recovers_axes && recover_axes(routine, scope)) {
      scope = Scope(routine, callees_, assumptions);
      body = write_body(routine.body, scope, callees_, options_);
    }
    const Declarations declarations = write_declarations(scope, is_entry_point);
    if (is_entry_point) sizes_ = sizes_text(scope, declarations.assumptions);
    callees_.emplace(routine.name, parameters_of(scope, declarations));

    if (!file_.text.empty()) add({{}}, "");
    add({{fmt::format("{} {}{}", is_entry_point ? "kernel" : "function", routine.name, keywords(scope)), routine.span}},
        "");
    Lines lines = body.domains.empty() ? Lines{{"domain {:}", {}}} : body.domains;
    append(lines, declarations.lines);
    lines.emplace_back();
    for (const auto& [op, name] : scope.rules) lines.push_back({rule_text(op, name), {}});
    append(lines, body.statements.empty() ? Lines{{"... nop", {}}} : body.statements);
    add(lines, "    ", routine.span);
    add({{"end", routine.span}}, "");
  }

  std::string keywords(const Scope& scope) const {
    std::vector<std::string> words;
    if (options_.seq_dependencies) words.emplace_back("seq_dependencies=True");
    if (scope.index_type() != DType::int32()) words.push_back(fmt::format("index_dtype=np.{}", scope.index_type()));
    return words.empty() ? "" : fmt::format("({})", join(words));
  }

  static std::vector<Parameter> parameters_of(const Scope& scope, const Declarations& declarations) {
    std::vector<Parameter> parameters;
    for (const Variable& variable : scope.variables()) {
      const bool is_output = scope.written.contains(variable.name);
      if (variable.role == Variable::Role::local) continue;
      parameters.push_back({variable, scope.read.contains(variable.name) || !is_output, is_output});
      if (const auto found = declarations.needed_lengths.find(variable.name);
          found != declarations.needed_lengths.end())
        parameters.back().needed_length = found->second;
    }
    return parameters;
  }

  const std::vector<Routine>& routines_;
  const WritingOptions& options_;
  NameSet called_, open_, builtins_;
  Callees callees_;
  std::string sizes_;
  KernelText file_;
};

}  // namespace

KernelText to_lpy(const std::vector<Routine>& routines, const WritingOptions& options) {
  return FileWriter(routines, options).run();
}

}  // namespace loopwright::imported
