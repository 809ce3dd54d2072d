// Fusing kernels: first each gets names that no other has, except those that are meant to meet; then they are added up.

#include <map>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/dependencies.hpp"
#include "loopwright/analysis/signature.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/frontend/merge.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "program/catalog.hpp"
#include "program/same_argument.hpp"
#include "program/separate_names.hpp"
#include "shared/growth.hpp"
#include "shared/inames.hpp"
#include "shared/refusals.hpp"

namespace loopwright {

template <>
struct script::Convert<DataFlow> {
  static std::string type_name() { return "(str, int, int)"; }
  static DataFlow from(const Value& value) {
    const Values& items = items_of(value, 3);
    return {from_value<Text>(items[0]), from_value<int>(items[1]), from_value<int>(items[2])};
  }
};

namespace transforms {
namespace {

using Parts = std::vector<ir::KernelData>;

/// Each statement keeps these words, so they stay few.
std::string fusion_of(const Parts& parts) {
  constexpr std::size_t longest = 200;
  const std::string names = quote_each(map_to_vector(parts, [](const ir::KernelData& part) { return part.name; }));
  return "fusing " + (names.size() <= longest ? names : counted(parts.size(), "kernel"));
}

void add_inames(ir::KernelData& fused, const ir::KernelData& part, const ir::Step& step) {
  const Symbols shared = common(part.inames.names(), fused.inames.names());
  require_no_break(fused, shared, step);
  require_no_break(part, shared, step);
  for (const ir::Iname& iname : part.inames) {
    const ir::Tag earlier = fused.tag_of(iname.name);
    if (earlier != ir::Tag() && iname.tag != ir::Tag() && earlier != iname.tag) {
      throw impossible(step, "'{}' is tagged both {} and {}", iname.name, earlier, iname.tag)
          .help("rename_iname keeps the two loops apart");
    }
    if (!fused.inames.contains(iname.name) || (earlier == ir::Tag() && iname.tag != earlier)) fused.inames.put(iname);
  }
}

/// A kernel that was taken from a program has all the others beside it, called or not.
Symbols functions_called(const ir::KernelData& part) {
  Symbols called;
  const auto add_calls_of = [&](const ir::KernelData& caller) {
    const auto add = [&](const ir::Expr& call) {
      if (part.callees.contains(call->symbol)) add_unique(called, call->symbol);
    };
    for (const ir::Statement& statement : caller.statements) ir::visit(statement, ir::Kind::call, add);
    for (const ir::Rule& rule : caller.rules) ir::visit(rule.body, ir::Kind::call, add);
  };
  add_calls_of(part);
  for (std::size_t at = 0; at < called.size(); ++at) add_calls_of(*part.callees.at(called[at]).kernel);
  return called;
}

void add_functions(ir::KernelData& fused, const ir::KernelData& part, const ir::Step& step) {
  for (const Symbol name : functions_called(part)) {
    const ir::Callee& callee = part.callees.at(name);
    const ir::Callee* earlier = fused.callees.find(callee.name);
    if (earlier != nullptr && ir::to_string(*earlier->kernel) != ir::to_string(*callee.kernel)) {
      throw impossible(step, "two functions are named '{}'", callee.name).help("rename_callable tells them apart");
    }
    fused.callees.put(callee);
  }
  frontend::adopt_declarations(fused, part, step.span);
}

void add_options(ir::Options& fused, const ir::Options& part) {
  fused.out_of_bounds = std::max(fused.out_of_bounds, part.out_of_bounds);
  fused.unordered_statements = std::max(fused.unordered_statements, part.unordered_statements);
  fused.insert_global_barriers |= part.insert_global_barriers;
  if (fused.index_type != DType::int64() && part.index_type) fused.index_type = part.index_type;
  fused.write_code = fused.write_code || part.write_code;
  fused.edit_code = fused.edit_code || part.edit_code;
  fused.check_schedule = fused.check_schedule && part.check_schedule;
  fused.check_bounds = fused.check_bounds || part.check_bounds;
  fused.group_band = std::max(fused.group_band, part.group_band);
  fused.resident_groups = std::max(fused.resident_groups, part.resident_groups);
  if (fused.build_options != part.build_options) append(fused.build_options, part.build_options);
}

/// Converts the indices wherever their type can show: outside subscripts.
ir::Expr with_indices_as(DType dtype, const ir::Expr& expr, FunctionRef<bool(Symbol)> is_index) {
  if (expr.is(ir::Kind::index_of) || (expr.is(ir::Kind::name) && is_index(expr->symbol))) return ir::cast(dtype, expr);
  if (expr.is_element() || expr.is(ir::Kind::staged)) return expr;
  return ir::map_operands(expr, [&](const ir::Expr& operand) { return with_indices_as(dtype, operand, is_index); });
}

/// Lets a kernel go on computing with inames and untyped sizes of its own index type, once they have another.
void keep_index_type(ir::KernelData& part) {
  const ir::KernelData before = part;
  const DType own = analysis::index_type_of(before);
  const std::unordered_set<Symbol> sizes = analysis::sizes_in(before);
  const auto convert = [&](ir::Expr& expr, const Symbols& hidden) {
    expr = with_indices_as(own, expr, [&](Symbol name) {
      const bool is_size = sizes.contains(name) && before.is_size(name) && !before.variables.at(name).dtype;
      return (is_size || before.inames.contains(name)) && !contains(hidden, name);
    });
  };
  for (ir::Statement statement : before.statements) {
    if (statement.value) convert(statement.value, {});
    for (ir::Expr& predicate : statement.predicates) convert(predicate, {});
    part.statements.put(std::move(statement));
  }
  for (ir::Rule rule : before.rules) {
    convert(rule.body, rule.parameters);
    part.rules.put(std::move(rule));
  }
}

ir::KernelData add_up(const Parts& parts, const ir::Step& step) {
  ir::KernelData fused{.name = Symbol(join(parts, "_and_", [](const ir::KernelData& part) { return part.name.str(); })),
                       .is_entry_point = any_of(parts, [](const ir::KernelData& part) { return part.is_entry_point; }),
                       .span = step.span};
  for (const ir::KernelData& part : parts) fused.assumptions = fused.assumptions & part.assumptions;
  if (fused.assumptions.is_empty()) {
    throw impossible(step, "their assumptions contradict each other");
  }
  for (const ir::KernelData& part : parts) {
    add_inames(fused, part, step);
    add_functions(fused, part, step);
    add_options(fused.options, part.options);
    for (const ir::Variable& variable : part.variables) {
      const ir::Variable* earlier = fused.variables.find(variable.name);
      fused.variables.put(earlier != nullptr ? as_one_argument(*earlier, variable, fused.assumptions, step) : variable);
    }
    for (const ir::Rule& rule : part.rules) fused.rules.put(rule);
    for (ir::Statement statement : part.statements) {
      if (&part != &parts.front()) statement.moved_by = step;
      fused.statements.put(std::move(statement));
    }
    append(fused.idle_loops, part.idle_loops);
    append(fused.priorities, part.priorities);
    append(fused.written_priorities, part.written_priorities);
  }
  for (const ir::Iname& iname : fused.inames) {
    if (!fused.variables.contains(iname.name)) continue;
    throw impossible(step, "'{}' is both an iname and an argument", iname.name)
        .help("rename_iname or rename_argument tells them apart");
  }
  return fused;
}

void add_data_flow(ir::KernelData& fused, const Parts& parts, const DataFlow& flow, const Span& call) {
  const auto statements_in = [&](int index, bool are_writers) {
    if (index < 0 || index >= static_cast<int>(parts.size())) {
      throw error(call, "the data flow of '{}' names kernel {}, but the kernels are 0 to {}", flow.variable, index,
                  parts.size() - 1);
    }
    const ir::KernelData& part = parts[static_cast<std::size_t>(index)];
    Symbols ids;
    for (const ir::Statement& statement : part.statements) {
      Symbols used = analysis::variables_written(statement);
      if (!are_writers) append(used, analysis::variables_read(part, statement));
      if (contains(used, flow.variable.symbol())) ids.push_back(statement.name);
    }
    if (ids.empty()) {
      throw error(call, "kernel {} ('{}') does not {} '{}'", index, part.name, are_writers ? "write" : "read or write",
                  flow.variable)
          .help("data_flow holds (variable, the writer's index, the reader's index)");
    }
    return ids;
  };
  fused.require_variable(flow.variable.view(), call);
  const Symbols writers = statements_in(flow.writer, true);
  for (const Symbol id : statements_in(flow.reader, false)) {
    fused.statements.edit(id,
                          [&](ir::Statement& reader) { add_each_unique(reader.dependencies, without(writers, {id})); });
  }
}

/// The single-writer rule, between kernels, and not against the direction of the data flow.
void wait_for_single_writers(ir::KernelData& fused, const Parts& parts, const std::vector<DataFlow>& flows) {
  std::map<Symbol, int> part_of;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    for (const Symbol id : parts[at].statements.names()) part_of[id] = static_cast<int>(at);
  }
  ir::KernelData ruled = fused;
  analysis::add_single_writer_dependencies(ruled);
  for (const ir::Statement& statement : ruled.statements) {
    const int own = part_of.at(statement.name);
    const Symbols writers = filtered(statement.dependencies, [&](Symbol id) {
      const auto goes_there = [&](const DataFlow& flow) { return flow.writer == own && flow.reader == part_of.at(id); };
      return part_of.at(id) != own && !any_of(flows, goes_there);
    });
    fused.statements.edit(statement.name,
                          [&](ir::Statement& reader) { add_each_unique(reader.dependencies, writers); });
  }
}

}  // namespace

script::Functions describe_fuse_kernels() {
  using namespace script;
  return {describe<&fuse_kernels>(
      "fuse_kernels",
      "Makes one kernel that does the work of several. Arguments of one name become one argument, and inames of one "
      "name one loop.",
      Positional{"kernels", "a list"},
      Keyword{"suffixes", &FuseOptions::suffixes, "one for each kernel, for temporaries whose names clash"},
      Keyword{"data_flow", &FuseOptions::data_flow, "(variable, the writer's index, the reader's index) for each"},
      Example{"{[i]: 0<=i<n}", "b[i] = 2*a[i]", R"(fuse_kernels([knl, second], data_flow=[("b", 0, 1)]))",
              R"(second = make_kernel("{[i]: 0<=i<n}", "c[i] = b[i] + 1", name="second"))"})};
}

}  // namespace transforms

Kernel fuse_kernels(const std::vector<Kernel>& kernels, const FuseOptions& options, const CallSite& call) {
  using namespace transforms;
  if (kernels.empty()) throw error(call, "there are no kernels to fuse");
  if (!options.suffixes.empty() && options.suffixes.size() != kernels.size()) {
    throw error(call, "there are {} kernels to fuse, but {} suffixes", kernels.size(), options.suffixes.size());
  }
  Parts parts = map_to_vector(kernels, [](const Kernel& kernel) { return *kernel; });
  const ir::Step step{fusion_of(parts), call};
  separate_names(parts, options.suffixes, call);
  const auto is_wide = [](const ir::KernelData& part) { return part.options.index_type == DType::int64(); };
  if (any_of(parts, is_wide)) {
    for (ir::KernelData& part : parts) {
      if (!is_wide(part)) keep_index_type(part);
    }
  }
  ir::KernelData fused = add_up(parts, step);
  require_modest_growth(parts, fused, call);
  for (const DataFlow& flow : options.data_flow) add_data_flow(fused, parts, flow, call);
  wait_for_single_writers(fused, parts, options.data_flow);
  return fused;
}

}  // namespace loopwright
