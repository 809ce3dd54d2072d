// What an edit gives, and every statement that it concerns, is read as `make_kernel` reads it, into a kernel that
// holds all the rest.

#include <unordered_set>

#include "creation/draft.hpp"
#include "creation/functions.hpp"
#include "edit/history.hpp"
#include "loopwright/frontend/domains_of.hpp"
#include "loopwright/frontend/edit.hpp"
#include "loopwright/frontend/shapes.hpp"
#include "loopwright/frontend/syntax.hpp"
#include "loopwright/ir/reindex.hpp"
#include "loopwright/lower/rewrites.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::frontend {
namespace {

using NameSet = std::unordered_set<Symbol>;

Line line_of(const ir::Statement& statement) {
  if (statement.exits) throw error({}, "this edit concerns a 'while' or a 'break', which only make_kernel can read");
  const auto text = [&](Symbol name) { return Text(name.str(), statement.span); };
  Line line{.span = statement.span, .statement = statement};
  ir::map_expressions(line.statement, as_syntax);
  line.statement.dependencies.clear();
  line.statement.no_sync.clear();
  line.statement.duty = ir::Duty::written;
  line.options = {.id = text(statement.name),
                  .dependencies = map_to_vector(statement.dependencies, [&](Symbol id) { return Selector{text(id)}; }),
                  .dependencies_are_final = statement.dependencies_are_final,
                  .no_sync = map_to_vector(statement.no_sync,
                                           [&](const ir::NoSync& other) {
                                             return LineOptions::NoSync{{text(other.statement)}, other.scope};
                                           }),
                  .groups = statement.groups,
                  .conflicts = statement.conflicts,
                  .tags = statement.tags,
                  .priority = statement.priority,
                  .inames = map_to_vector(statement.loops.inames, text),
                  .predicates = line.statement.predicates,
                  .atomicity = statement.atomicity};
  return line;
}

/// The entries that `first` names, then those of `before` that are left, then the new ones.
template <class T>
ir::Table<T> in_order(const ir::Table<T>& table, const Names& first, const ir::Table<T>& before) {
  Symbols names = first.symbols();
  append(names, before.names());
  append(names, table.names());
  NameSet seen;
  std::erase_if(names, [&](Symbol name) { return !table.contains(name) || !seen.insert(name).second; });
  if (names == table.names()) return table;
  ir::Table<T> ordered;
  for (const Symbol name : names) ordered.put(table.at(name));
  return ordered;
}

class Editor {
 public:
  Editor(const ir::KernelData& before, const Edits& edits, const Span& call)
      : before_(before), edits_(edits), call_(call), lines_(lines_of(edits.instructions)) {
    options_.kernel_data = edits.variables;
    options_.kernel_data.emplace_back("...");
    for (const Text& text : edits.domains) domains_.push_back(parse_domain(text));
    note_changed_names();
    keep_other_domains();
  }

  ir::KernelData run() {
    ir::KernelData kept = without_edited_parts();
    Draft draft{.options = options_,
                .domains = Domains(domains_),
                .names = names_in(domains_, lines_, options_, kept),
                .kernel = std::move(kept)};
    for (const ir::Variable& variable : draft.kernel.variables) {
      if (variable.dtype.kind() == DType::Kind::record) add_unique(draft.structs, variable.dtype);
    }
    for (const ir::Statement& statement : before_.statements) {
      if (statement.exits && draft.domains.has(statement.exits)) draft.domains.allow_endless(statement.exits);
    }
    for (Line& line : lines_) line.options.inames_are_final |= !line.options.inames.empty();
    read_lines(draft, std::move(lines_));
    add_requested_order(draft);
    ir::KernelData& kernel = draft.kernel;
    carry_rules(kernel);
    const Symbols read_anew = map_to_vector(draft.statements, [](const DraftStatement& each) { return each.id; });
    carry_history(before_, kernel, read_anew, redeclared_);
    carry_inames(draft);
    carry_variables(kernel);
    require_removed(kernel);
    infer_shapes(kernel, draft.open_shapes);
    kernel.statements = in_order(kernel.statements, edits_.instruction_order, before_.statements);
    kernel.variables = in_order(kernel.variables, edits_.variable_order, before_.variables);
    for (const Symbol tuple : without(kernel.callees.names(), before_.callees.names()))
      lower::inline_calls(kernel, tuple);
    return std::move(kernel);
  }

 private:
  void note_changed_names() {
    for (const Domain& domain : domains_) redeclared_.insert(domain.inames.begin(), domain.inames.end());
    for (const Text& name : edits_.removed_inames) redeclared_.insert(before_.require_iname(name.view(), call_).name);
    changed_ = redeclared_;
    for (const Text& name : edits_.removed_variables)
      changed_.insert(before_.require_variable(name.view(), call_).name);
    for (const Text& name : edits_.removed_rules) changed_.insert(before_.require_rule(name.view(), call_).name);
    for (const Declaration& declaration : edits_.variables) {
      for (const Symbol name : declaration.names.symbols()) changed_.insert(name);
    }
    for (const Text& id : edits_.removed_instructions)
      replaced_.insert(before_.require_statement(id.view(), call_).name);
    for (const Line& line : lines_) {
      if (line.kind == Line::Kind::rule) changed_.insert(line.rule.name);
      if (line.kind == Line::Kind::statement) replaced_.insert(line.options.id.symbol());
    }
    std::erase_if(changed_, [&](Symbol name) { return !before_.is_taken(name); });
    for (std::size_t count = 0; count != changed_.size();) {
      count = changed_.size();
      for (const ir::Rule& rule : before_.rules) {
        if (is_concerned(rule.body)) changed_.insert(rule.name);
      }
    }
  }

  void keep_other_domains() {
    std::vector<Domain> all;
    for (Domain& domain : domains_of(before_)) {
      const Symbols gone = filtered(domain.inames, [&](Symbol iname) { return redeclared_.contains(iname); });
      domain.inames = without(domain.inames, gone);
      domain.set = domain.set.project_out(gone);
      domain.parameters = common(domain.parameters, domain.set.symbols());
      if (gone.empty() || !domain.inames.empty()) all.push_back(std::move(domain));
    }
    append(all, domains_);
    domains_ = std::move(all);
  }

  bool is_changed(Symbol name) const { return changed_.contains(name); }

  bool is_concerned(const ir::Loops& loops) const {
    const auto has_changed = [&](Symbol name) { return is_changed(name); };
    return any_of(loops.inames, has_changed) || any_of(loops.domain.symbols(), has_changed);
  }

  bool is_concerned(const ir::Expr& expr) const {
    bool found = false;
    ir::visit(expr, [&](const ir::Expr& node) {
      found = found || is_changed(node->symbol) || (node->loops && is_concerned(*node->loops));
    });
    return found;
  }

  bool is_concerned(const ir::Statement& statement) const {
    if (changed_.empty()) return false;
    bool found = is_concerned(statement.loops);
    ir::for_each_expression(statement, [&](const ir::Expr& expr) { found = found || is_concerned(expr); });
    return found;
  }

  /// Moves to `lines_` the statements that must be read anew, and all the rules.
  ir::KernelData without_edited_parts() {
    ir::KernelData kernel = before_;
    kernel.variables.erase_if([&](const ir::Variable& variable) { return is_changed(variable.name); });
    kernel.statements.erase_if([&](const ir::Statement& statement) {
      if (replaced_.contains(statement.name)) return true;
      if (!is_concerned(statement)) return false;
      lines_.push_back(line_of(statement));
      return true;
    });
    NameSet given;
    for (const Line& line : lines_) given.insert(line.rule.name);
    for (const Symbol name : edits_.removed_rules.symbols()) given.insert(name);
    for (ir::Rule rule : std::exchange(kernel.rules, {})) {
      rule.body = as_syntax(rule.body);
      if (!given.contains(rule.name)) lines_.push_back({.kind = Line::Kind::rule, .span = rule.span, .rule = rule});
    }
    return kernel;
  }

  void carry_rules(ir::KernelData& kernel) const {
    for (const ir::Rule& rule : before_.rules) {
      if (!is_changed(rule.name)) kernel.rules.put(rule);
    }
    kernel.rules = in_order(kernel.rules, {}, before_.rules);
  }

  void carry_inames(Draft& draft) const {
    ir::KernelData& kernel = draft.kernel;
    for (const ir::Iname& iname : before_.inames) {
      if (kernel.inames.contains(iname.name)) kernel.inames.put(iname);
    }
    kernel.inames = in_order(kernel.inames, {}, before_.inames);
    for (ir::Priority& priority : kernel.priorities) {
      std::erase_if(priority.inames, [&](Symbol iname) { return !kernel.inames.contains(iname); });
    }
    std::vector<Symbols> nests;
    for (const ir::Statement& statement : kernel.statements) {
      ir::for_each_nest(kernel, statement, [&](const ir::Loops& nest) { nests.push_back(nest.inames); });
    }
    kernel.idle_loops = draft.domains.idle(nests);
  }

  /// What steps have decided about a temporary, and no declaration can say.
  void carry_variables(ir::KernelData& kernel) const {
    for (const Symbol name : changed_) {
      const ir::Variable* old = before_.variables.find(name);
      if (old == nullptr || !kernel.variables.contains(name) || kernel.variables.at(name).role != old->role) continue;
      kernel.variables.edit(name, [&](ir::Variable& variable) {
        variable.stages = old->stages;
        variable.is_bulk = old->is_bulk;
        variable.is_streamed = old->is_streamed;
        variable.swizzle_bytes = old->swizzle_bytes;
        variable.pipelined_by = old->pipelined_by;
        variable.swizzled_by = old->swizzled_by;
        variable.placed_by = old->placed_by;
      });
    }
  }

  void require_removed(ir::KernelData& kernel) const {
    NameSet declared;
    for (const Declaration& declaration : edits_.variables) {
      for (const Symbol name : declaration.names.symbols()) declared.insert(name);
    }
    for (const Names* names : {&edits_.removed_variables, &edits_.removed_rules}) {
      for (const Symbol name : names->symbols()) {
        const ir::Variable* inferred = kernel.variables.find(name);
        if (inferred == nullptr || declared.contains(name)) continue;
        throw error(call_, "'{}' cannot be removed, because it is still in use", name)
            .note(inferred->span, "it is used here");
      }
    }
    if (edits_.removed_instructions.empty()) return;
    const auto is_gone = [&](Symbol id) { return !kernel.statements.contains(id); };
    for (const ir::Statement& statement : ir::Table(kernel.statements)) {
      if (const Symbols gone = filtered(statement.dependencies, is_gone); !gone.empty()) {
        throw error(call_, "'{}' cannot be removed, because '{}' waits for it", gone[0], statement.name)
            .help("remove_instructions passes its dependencies on");
      }
      if (statement.no_sync.empty()) continue;
      kernel.statements.edit(statement.name, [&](ir::Statement& kept) {
        std::erase_if(kept.no_sync, [&](const ir::NoSync& other) { return is_gone(other.statement); });
      });
    }
  }

  const ir::KernelData& before_;
  const Edits& edits_;
  const Span& call_;
  std::vector<Line> lines_;
  KernelOptions options_;
  std::vector<Domain> domains_;
  NameSet redeclared_;  ///< inames
  NameSet changed_;     ///< the kernel's inames, variables and rules that mean something else now
  NameSet replaced_;    ///< ids
};

bool changes_contents(const Edits& edits) {
  return !edits.domains.empty() || !edits.instructions.empty() || !edits.variables.empty() ||
         any_of(std::array{&edits.removed_inames, &edits.removed_instructions, &edits.removed_rules,
                           &edits.removed_variables, &edits.instruction_order, &edits.variable_order},
                [](const Names* names) { return !names->empty(); });
}

ir::KernelData edited(ir::KernelData kernel, const Edits& edits, const Span& call) {
  for (const CFunction& function : edits.functions) kernel.c_functions.put(c_function(function));
  for (const GenericFunction& function : edits.generic_functions) kernel.c_functions.put(c_function(function));
  if (changes_contents(edits)) kernel = Editor(kernel, edits, call).run();
  if (edits.name) {
    kernel.name = require_identifier(edits.name, "a kernel");
    if (kernel.callees.contains(kernel.name)) throw error(call, "a callee is named '{}' already", kernel.name);
  }
  if (edits.assumptions) kernel.assumptions = parse_assumptions(kernel, edits.assumptions);
  if (kernel.assumptions.is_empty()) throw error(call, "the assumptions '{}' can never hold", edits.assumptions);
  for (const Symbol name : kernel.assumptions.symbols()) {
    if (!kernel.is_size(name)) kernel.assumptions = kernel.assumptions.project_out({name});
  }
  if (edits.preambles) kernel.preambles = *edits.preambles;
  if (edits.removes_priorities) kernel.priorities.clear();
  return kernel;
}

}  // namespace
}  // namespace loopwright::frontend

loopwright::Kernel loopwright::edit_kernel(const Kernel& kernel, const Edits& edits, const CallSite& call) {
  try {
    return frontend::edited(*kernel, edits, call);
  } catch (const Error& failure) {
    throw failure.or_at(call);
  }
}
