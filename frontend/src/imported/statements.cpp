#include "imported/statements.hpp"

#include "imported/expressions.hpp"
#include "imported/ranges.hpp"
#include "imported/variables.hpp"
#include "loopwright/frontend/syntax.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::imported {
namespace {

using ir::Expr;
using ir::Kind;
using ir::Op;

std::string assignment_text(const Expr& target, const Expr& value) {
  for (const auto& [op, sign] :
       {std::pair(Op::add, '+'), {Op::subtract, '-'}, {Op::multiply, '*'}, {Op::divide, '/'}}) {
    if (value.is(op) && value[0].str() == target.str()) return fmt::format("{} {}= {}", target, sign, value[1]);
  }
  return fmt::format("{} = {}", target, value);
}

/// `if (x > top) top = x;` as one assignment, since a statement may not write what its condition reads.
std::optional<Statement> as_choice(const Branch& branch) {
  const Expr& test = bare_condition(branch.condition);
  const bool is_single = branch.then.size() == 1 && branch.otherwise.empty() && is_comparison(test);
  const auto* assignment = is_single ? std::get_if<Assignment>(&branch.then[0].action) : nullptr;
  if (assignment == nullptr || !contains(test->operands, assignment->target)) return std::nullopt;
  const Expr& target = assignment->target;
  Statement choice = branch.then[0];
  choice.action = Assignment{target, computed(Op::select, {test, assignment->value, target}, target->dtype)};
  return choice;
}

class BodyWriter {
 public:
  BodyWriter(Scope& scope, const Callees& callees, const WritingOptions& options)
      : scope_(scope), callees_(callees), options_(options) {}

  Body run(const Statements& statements) && {
    write(statements, scope_.entry());
    return std::move(body_);
  }

 private:
  void add_line(const std::string& text, const Span& origin) {
    body_.statements.push_back({std::string(4 * depth_, ' ') + text, origin});
  }

  void add_block(const std::string& head, const Span& origin, FunctionRef<void()> write_inside) {
    add_line(head, origin);
    ++depth_;
    write_inside();
    --depth_;
  }

  void write(const Statements& statements, const Place& place) {
    for (const Statement& statement : statements) {
      try {
        write(statement, place);
      } catch (const Error& failure) {
        throw failure.or_at(statement.span);
      }
    }
  }

  void write(const Statement& statement, const Place& place) {
    const auto write_action = [&] {
      std::visit([&](const auto& action) { write(action, statement, place); }, statement.action);
    };
    if (statement.tags.empty() || blocks_of(statement).empty()) return write_action();
    add_block(fmt::format("with {{tags={}}}", join(statement.tags, ":")), statement.span, write_action);
    add_line("end", statement.span);
  }

  void add_statement(const std::string& text, const Statement& statement) {
    std::vector<std::string> options;
    if (statement.id) options.push_back(fmt::format("id={}", statement.id));
    if (!statement.tags.empty()) options.push_back("tags=" + join(statement.tags, ":"));
    add_line(options.empty() ? text : fmt::format("{}  {{{}}}", text, join(options)), statement.span);
  }

  void write(const Assignment& assignment, const Statement& statement, const Place& place) {
    const Expr value = write_value(assignment.value, assignment.target->dtype, place, scope_);
    add_statement(assignment_text(write_target(assignment.target, place, scope_), value), statement);
  }

  /// Assigns `value` to a new temporary.
  Expr saved(const Expr& value, const std::string& name, DType dtype, const Span& span, const Place& place) {
    Expr temporary = scope_.add_temporary(name, dtype, span);
    write(Assignment{temporary, value}, {.span = span}, place);
    return temporary;
  }

  void write(Jump /*out_of_loop*/, const Statement& statement, const Place& /*place*/) {
    add_line("break", statement.span);
  }

  std::string spelling(const Loop& loop) const { return spelling_of(scope_.variable(loop.counter)); }

  void write(const Loop& loop, const Statement& statement, const Place& place) {
    const std::optional<Range> range = range_of(loop, statement.span, place, scope_, callees_, options_);
    if (!range) return write_uncounted(loop, statement.span, place);
    for (const Assignment& bound : range->bounds) write(bound, {.span = statement.span}, place);
    const bool is_needed_after = !scope_.is_pure_counter(loop.counter);
    const Expr counter = name_of(scope_.variable(loop.counter));
    if (is_needed_after) write(Assignment{counter, range->first}, {.span = statement.span}, range->entry);
    if (range->inside.where.is_empty()) return;

    const poly::Affine value = range->inside.integers.at(loop.counter);
    const Symbols others = without(range->inside.where.symbols(), {range->iname});
    const std::optional<poly::Affine> last =
        is_needed_after ? poly::maximum(range->inside.where, range->iname, others) : std::nullopt;
    const auto assign_next = [&](const poly::Affine& present) {
      add_line(fmt::format("{} = {}", loop.counter, ir::to_expr(present + range->step)), statement.span);
    };
    body_.domains.push_back({"domain " + range->domain_text(), statement.span});
    const bool is_renumbered = !value.as_symbol() && !options_.counts_from_zero;
    const std::string remark = is_renumbered ? fmt::format("  # {} = {}", spelling(loop), ir::to_expr(value)) : "";
    add_block(fmt::format("for {}{}", range->iname, remark), statement.span, [&] {
      write(loop.body, range->inside);
      if (is_needed_after && !last) assign_next(value);
    });
    add_line("end", statement.span);
    if (!last) return;
    const poly::Set has_run = range->domain.project_out({range->iname}).gist(range->entry.where);
    const auto assign_end = [&] { assign_next(value.substitute({{range->iname, *last}})); };
    if (has_run.is_plainly_everything()) return assign_end();
    add_block(fmt::format("if {}", ir::to_condition(has_run)), statement.span, assign_end);
    add_line("end", statement.span);
  }

  /// Saves the largest parts of `expr` that the loop would change, if they do not depend on its counter.
  Expr fixed(const Expr& expr, const Loop& loop, const NameSet& written, const Span& span, const Place& place) {
    const NameSet names = names_in(expr);
    if (!intersect(names, written) || expr.is(Kind::literal)) return expr;
    if (!names.contains(loop.counter)) return saved(expr, spelling(loop) + "_bound", expr->dtype, span, place);
    return ir::map_operands(expr, [&](const Expr& part) { return fixed(part, loop, written, span, place); });
  }

  void write_uncounted(Loop loop, const Span& span, const Place& place) {
    if (loop.reads_bounds_once) {
      const NameSet written = written_in(loop.body, callees_);
      for (Expr* part : {&loop.condition, &loop.step}) *part = fixed(*part, loop, written, span, place);
    }
    const Expr counter = name_of(scope_.variable(loop.counter));
    const Expr next = loop.step.is(Op::negate) ? computed(Op::subtract, {counter, loop.step[0]}, counter->dtype)
                                               : computed(Op::add, {counter, loop.step}, counter->dtype);
    loop.body.push_back({Assignment{counter, next}, span});
    Statements statements{{Assignment{counter, loop.first}, span}, {While{loop.condition, std::move(loop.body)}, span}};
    if (loop.first == counter) statements.erase(statements.begin());
    if (scope_.is_pure_counter(loop.counter)) {
      rename(statements, {{loop.counter, scope_.add_temporary(spelling(loop), counter->dtype, span)->symbol}});
    }
    write(statements, place);
  }

  void write(const While& loop, const Statement& statement, const Place& place) {
    if (!breaks_out(loop.body) && !intersect(names_in(loop.condition), written_in(loop.body, callees_))) {
      throw error(statement.span, "this loop changes nothing that its condition reads, so it could never end");
    }
    Place inside = place;
    inside.depends_on_data = true;
    add_block(fmt::format("while {}", write_condition(loop.condition, inside, scope_)), statement.span,
              [&] { write(loop.body, inside); });
    add_line("end", statement.span);
  }

  /// Each statement of the language tests its conditions anew.
  bool changes_its_condition(const Branch& branch) const {
    const NameSet tested = names_in(branch.condition);
    return intersect(tested, written_in(branch.then, callees_)) ||
           intersect(tested, written_in(branch.otherwise, callees_));
  }

  void write(const Branch& branch, const Statement& statement, const Place& place) {
    if (const std::optional<Statement> choice = as_choice(branch)) return write(*choice, place);
    if (branch.then.empty()) {
      const Branch inverse{computed(Op::logical_not, {branch.condition}, DType::boolean()), branch.otherwise};
      return branch.otherwise.empty() ? void() : write(inverse, statement, place);
    }
    const Expr test = changes_its_condition(branch)
                          ? saved(bare_condition(branch.condition), "holds", DType::boolean(), statement.span, place)
                          : branch.condition;
    write_arms("if", test, branch, statement.span, place);
    add_line("end", statement.span);
  }

  void write_arms(std::string_view word, const Expr& test, const Branch& branch, const Span& span, const Place& place) {
    add_block(fmt::format("{} {}", word, write_condition(test, place, scope_)), span,
              [&] { write(branch.then, place.assuming(branch.condition, true)); });
    if (branch.otherwise.empty()) return;
    const Place rest = place.assuming(branch.condition, false);
    const Statement& first = branch.otherwise[0];
    const auto* next =
        branch.otherwise.size() == 1 && first.tags.empty() ? std::get_if<Branch>(&first.action) : nullptr;
    if (next != nullptr && !next->then.empty() && !changes_its_condition(*next)) {
      return write_arms("elif", next->condition, *next, first.span, rest);
    }
    add_block("else", span, [&] { write(branch.otherwise, rest); });
  }

  std::string part_text(const Expr& argument, const Parameter& parameter, const Place& place) {
    const auto index = [&](const Expr& each) { return each ? write_subscript(each, place, scope_).str() : ""; };
    const auto is_slice = [](const Expr& each) { return frontend::as_slice(each).has_value(); };
    if (argument->operands.empty()) return argument->symbol.str();
    std::vector<std::string> subscripts = map_to_vector(argument->operands, [&](const Expr& each) {
      const std::optional<frontend::Slice> slice = frontend::as_slice(each);
      if (!slice) return index(each);
      return fmt::format("{}:{}{}", index(slice->start), index(slice->stop),
                         slice->step ? ":" + index(slice->step) : "");
    });
    // An element that is passed for an array stands for the elements from there on.
    if (!parameter.variable.axes.empty() && !any_of(argument->operands, is_slice)) {
      (scope_.variable(argument->symbol).is_column_major ? subscripts.front() : subscripts.back()) += ":";
    }
    return fmt::format("{}[{}]", argument->symbol, join(subscripts));
  }

  /// Ends the last slice of an argument where the callee's subscripts do, if the callee declares no length.
  Expr with_needed_length(const Call& call, std::size_t position, const Place& place) const {
    const std::vector<Parameter>& parameters = callees_.at(call.routine);
    const Expr &part = call.arguments[position], &needed = parameters[position].needed_length;
    ir::Exprs subscripts = part->operands;
    const auto last = std::find_if(subscripts.rbegin(), subscripts.rend(), frontend::as_slice);
    if (last == subscripts.rend()) return part;
    frontend::Slice slice = *frontend::as_slice(*last);
    if (needed && slice.start && !slice.step) {
      ir::Substitution given;
      for (std::size_t at = 0; at < parameters.size(); ++at)
        given.emplace(parameters[at].variable.name, call.arguments[at]);
      const auto typed = [&](const Expr& node) { return node->dtype ? node : node.typed(slice.start->dtype); };
      const Expr stop = ir::rewrite(slice.start + ir::substitute(needed, given), typed);
      if (place.affine(stop)) slice.stop = stop;
    }
    if (!slice.stop &&
        !scope_.variable(part->symbol).axes[static_cast<std::size_t>(subscripts.rend() - last - 1)].length)
      throw error(part->span, "cannot tell how much of '{}' this call passes", part->symbol).help("declare its length");
    *last = frontend::slice(slice);
    return ir::with_operands(part, std::move(subscripts));
  }

  /// The two far corners of a part that is passed count as accesses, so that the assumptions keep them in the array.
  void note_corners(const Expr& part, Place place) {
    ir::Exprs first = part->operands, last = first;
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
      const std::optional<frontend::Slice> slice = frontend::as_slice(part[axis]);
      if (!slice) continue;
      if (!slice->start || !slice->stop || slice->step) return;
      first[axis] = slice->start;
      last[axis] = computed(Op::subtract, {slice->stop, ir::integer(1)}, slice->stop->dtype);
      place = place.assuming(computed(Op::less, {slice->start, slice->stop}, DType::boolean()), true);
    }
    for (const ir::Exprs& corner : {first, last}) scope_.accesses.push_back({ir::with_operands(part, corner), place});
  }

  void write(const Call& call, const Statement& statement, const Place& place) {
    std::vector<std::string> operands, results;
    for (std::size_t at = 0; at < call.arguments.size(); ++at) {
      const Parameter& parameter = callees_.at(call.routine)[at];
      const Variable& formal = parameter.variable;
      Expr argument = call.arguments[at];
      if (formal.axes.empty() && !parameter.is_output) {
        const bool is_size = formal.dtype.is_integer() && place.affine(argument);
        operands.push_back(is_size ? write_subscript(argument, place, scope_).str()
                                   : write_converted(argument, formal.dtype, place, scope_).str());
        continue;
      }
      if (!argument.is(Kind::name) && !argument.is(Kind::load)) {
        argument = saved(argument, formal.name.str(), formal.dtype, statement.span, place);
      }
      if (argument.is(Kind::load)) {
        argument = with_needed_length(call, at, place);
        note_corners(argument, place);
      }
      const std::string text = part_text(argument, parameter, place);
      if (parameter.is_input) {
        operands.push_back(text);
        scope_.read.insert(argument->symbol);
      }
      if (parameter.is_output) {
        results.push_back(text);
        scope_.written.insert(argument->symbol);
        scope_.written_by_calls.insert(argument->symbol);
      }
    }
    const std::string text = fmt::format("{}({})", call.routine, join(operands));
    add_statement(results.empty() ? text : fmt::format("{} = {}", join(results), text), statement);
  }

  Scope& scope_;
  const Callees& callees_;
  const WritingOptions& options_;
  Body body_;
  std::size_t depth_ = 0;
};

}  // namespace

Body write_body(const Statements& statements, Scope& scope, const Callees& callees, const WritingOptions& options) {
  return BodyWriter(scope, callees, options).run(statements);
}

}  // namespace loopwright::imported
