// `[r]: out[r, c] = f([r]: a[r, c])` becomes a copy into `a_pack`, a call from `a_pack` to `out_pack`, and a copy back.

#include "calls/callers.hpp"
#include "calls/catalog.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/callees.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/inames.hpp"
#include "shared/known_types.hpp"

namespace loopwright {
namespace transforms {
namespace {

using analysis::Passed;
using ir::Expr;
using ir::Kind;
using ir::Statement;
using poly::Affine;
using poly::Set;
using Affines = std::vector<Affine>;

Symbol array_of(const Passed& passed) { return ir::element_of(passed.given())->symbol; }

Symbol coordinate(std::size_t axis) { return Symbol(fmt::format("#{}", axis)); }

/// The elements that an access reaches, over `coordinate`s and the names outside `inames`. An axis whose subscript is
/// not affine is unconstrained.
Set reached(const Set& points, const ir::Exprs& subscripts, const Symbols& inames) {
  Set elements = points;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    if (const std::optional<Affine> subscript = ir::to_affine(subscripts[axis])) {
      elements = elements & poly::equal(coordinate(axis), *subscript);
    }
  }
  return elements.project_out(inames);
}

/// Whether the callee certainly writes every element of a box of `lengths`.
bool overwrites(const ir::KernelData& callee, Symbol parameter, const Affines& lengths,
                const poly::Substitution& sizes) {
  Set left;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) left = left & poly::below(coordinate(axis), lengths[axis]);
  if (any_of(callee.statements, [](const Statement& statement) { return static_cast<bool>(statement.exits); }))
    return false;
  for (const Statement& statement : callee.statements) {
    for (const analysis::Access& access : analysis::accesses_to(parameter, callee, statement)) {
      if (!access.is_write || access.is_conditional || access.field || !access.is_affine()) continue;
      // A name that the call gives no affine value is the callee's own, whatever the caller means by it.
      const Set elements = reached(access.where, access.element->operands, access.loops.inames);
      const auto is_unknown = [&](Symbol name) { return callee.variables.contains(name) && !sizes.contains(name); };
      if (!any_of(elements.symbols(), is_unknown)) left = left - elements.substitute(sizes);
    }
  }
  return left.is_empty();
}

/// The subscripts, in an array of `shape`, of the element at `position` in C order.
ir::Exprs unravel(Affine position, const Affines& shape) {
  ir::Exprs subscripts(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    subscripts[axis] = ir::to_expr(modulo(position, shape[axis].constant()));
    position = floor_divide(position, shape[axis].constant());
  }
  subscripts[0] = ir::to_expr(position);
  return subscripts;
}

class Packer {
 public:
  Packer(ir::KernelData& kernel, const Statement& call, const ir::KernelData& callee, const Span& where)
      : kernel_(kernel),
        callee_(callee),
        original_(call),
        call_(call),
        passed_(analysis::passed_by(call, callee)),
        step_{fmt::format("packing the arguments of '{}'", callee.name), where},
        written_loops_(written_loops_of(kernel)) {
    for (const Passed& passed : passed_) {
      const std::optional<Affine> value =
          passed.parameter->role == ir::Role::value_argument ? ir::to_affine(passed.given()) : std::nullopt;
      if (value) sizes_.emplace(passed.parameter->name, *value);
    }
  }

  /// Returns the arrays that it packed.
  Symbols run(const PackOptions& options) {
    Symbols packed;
    ir::Exprs operands, targets;
    for (const Passed& passed : passed_) {
      Expr replacement;
      if (passed.given().is(Kind::sub_array) && !passed.parameter->axes.empty() &&
          is_listed(options.args_to_pack, passed)) {
        if (passed.assignee && !is_listed(options.args_to_unpack, passed)) {
          throw error(step_.span, "'{}' is a result of '{}', so it cannot be packed and not unpacked", array_of(passed),
                      callee_.name);
        }
        replacement = pack(passed);
        packed.push_back(array_of(passed));
      }
      if (passed.operand) operands.push_back(replacement ? replacement : passed.operand);
      if (passed.assignee) targets.push_back(replacement ? replacement : passed.assignee);
    }
    call_.value = ir::with_operands(call_.value, std::move(operands));
    call_.targets = std::move(targets);
    call_.dependencies_are_final = true;
    kernel_.statements.put(call_);
    for (const Statement& statement : ir::Table(kernel_.statements)) {
      if (!contains(statement.dependencies, call_.name) || contains(unpacks_, statement.name)) continue;
      kernel_.statements.edit(statement.name, [&](Statement& follower) { append(follower.dependencies, unpacks_); });
    }
    return packed;
  }

 private:
  static bool is_listed(const std::optional<Names>& arrays, const Passed& passed) {
    return !arrays || contains(arrays->symbols(), array_of(passed));
  }

  Expr pack(const Passed& passed) {
    require_no_overlap(passed);
    const analysis::View view = analysis::view_of(original_, passed.given());
    const Affines shape = packed_shape(passed, view);
    const Symbol temporary = kernel_.fresh_name(array_of(passed).str() + "_pack");
    const ir::Variable& array = kernel_.variables.at(array_of(passed));
    // An argument may yet be given another type than it would be inferred to have.
    const DType dtype = array.is_temporary() ? known_type_of(kernel_, array.name) : array.dtype;
    kernel_.variables.put(
        {.name = temporary,
         .dtype = dtype,
         .axes = ir::packed_axes(map_to_vector(shape, [&](const Affine& length) { return room_for(length); })),
         .span = passed.given()->span,
         .placed_by = step_});
    // What the callee leaves unwritten must come back as it was.
    if (passed.operand || !overwrites(callee_, passed.parameter->name, shape, sizes_)) {
      call_.dependencies.push_back(add_copy(view, temporary, shape, true));
    }
    if (passed.assignee) unpacks_.push_back(add_copy(view, temporary, shape, false));

    const Symbols stems(shape.size(), Symbol(temporary.str() + "_dim_0"));
    const ir::Loops loops = new_loops(stems, shape);
    return ir::sub_array(loops, ir::load(temporary, map_to_vector(loops.inames, ir::name)).at(passed.given()->span))
        .at(passed.given()->span);
  }

  /// Arguments are passed by reference, so a copy of one would miss the writes to another that overlaps it.
  void require_no_overlap(const Passed& packed) const {
    const auto elements = [&](const Expr& given) {
      if (!given->loops) return reached({}, ir::element_of(given)->operands, {});
      return reached(given->loops->domain, given[0]->operands, given->loops->inames);
    };
    for (const Passed& other : passed_) {
      const bool is_reference = other.assignee || other.given().is(Kind::sub_array);
      if (&other == &packed || !is_reference || array_of(other) != array_of(packed) ||
          !(other.assignee || packed.assignee))
        continue;
      if ((original_.loops.domain & elements(packed.given()) & elements(other.given())).is_empty()) continue;
      throw error(step_.span, "cannot pack '{}': '{}' gets overlapping parts of it as '{}' and '{}', and writes one",
                  array_of(packed), callee_.name, packed.parameter->name, other.parameter->name)
          .note(original_.span, "this is the call");
    }
  }

  /// The sub-array's own shape if it has as many axes as the parameter, and otherwise the parameter's.
  Affines packed_shape(const Passed& passed, const analysis::View& view) const {
    if (view.lengths.size() == passed.parameter->axes.size()) return view.lengths;
    const auto count = [](const Affines& shape) {
      Affine product = 1;
      for (const Affine& length : shape) product = product * (length.is_constant() ? length.constant() : 0);
      return product.constant();
    };
    const Affines shape = map_to_vector(passed.parameter->axes, [&](const ir::Axis& axis) {
      return ir::to_affine(axis.extent).value_or(0).substitute(sizes_);
    });
    if (count(shape) > 0 && count(shape) == count(view.lengths)) return shape;
    throw error(step_.span, "cannot pack '{}': its part of shape ({}) does not have the constant size of '{}' in '{}'",
                array_of(passed), join(view.lengths), passed.parameter->name, callee_.name)
        .note(passed.given()->span, "this is the part");
  }

  Expr room_for(const Affine& length) const {
    if (all_of(length.symbols(), [&](Symbol name) { return kernel_.is_size(name); })) return ir::to_expr(length);
    const poly::Bounds bounds = poly::bounds_in(original_.loops.domain, length, kernel_.sizes());
    if (!bounds.upper.empty()) return ir::to_expr(bounds.upper[0]);
    throw error(step_.span, "cannot pack an argument of '{}' whose length '{}' is read from data", callee_.name,
                length);
  }

  ir::Loops new_loops(const Symbols& stems, const Affines& lengths) {
    Symbols inames;
    Set domain;
    for (std::size_t axis = 0; axis < stems.size(); ++axis) {
      inames.push_back(ir::first_free_name(
          stems[axis].str(), [&](Symbol name) { return kernel_.is_taken(name) || written_loops_.contains(name); }));
      kernel_.inames.put({.name = inames.back(), .span = step_.span});
      domain = domain & poly::below(inames.back(), lengths[axis]);
    }
    int depth = ir::Origin::unblocked;
    for (const ir::Origin& outer : original_.loops.origin) depth = std::max(depth, outer.depth + 1);
    return ir::Loops::as_written(inames, domain, depth);
  }

  Symbol add_copy(const analysis::View& view, Symbol temporary, const Affines& shape, bool is_inward) {
    const std::string suffix = is_inward ? "_pack" : "_unpack";
    const ir::Loops loops =
        new_loops(map_to_vector(view.inames, [&](Symbol iname) { return Symbol(iname.str() + suffix); }), view.lengths);
    ir::Exprs subscripts = map_to_vector(loops.inames, ir::name);
    const Expr outer = view.at(subscripts);
    if (shape.size() != subscripts.size()) {
      Affine position;
      for (std::size_t axis = 0; axis < subscripts.size(); ++axis)
        position = position * view.lengths[axis].constant() + loops.inames[axis];
      subscripts = unravel(position, shape);
    }
    const Expr inner = ir::load(temporary, subscripts).at(outer->span);

    Statement copy = original_;
    copy.name = kernel_.fresh_id(original_.name.str() + suffix);
    copy.targets = {is_inward ? inner : outer};
    copy.value = is_inward ? outer : inner;
    copy.loops = original_.loops.around(loops);
    copy.dependencies_are_final = true;
    if (!is_inward) copy.dependencies = {original_.name};
    kernel_.statements.insert(kernel_.statements.position_of(original_.name) + (is_inward ? 0 : 1 + unpacks_.size()),
                              copy);
    return copy.name;
  }

  ir::KernelData& kernel_;
  const ir::KernelData& callee_;
  const Statement& original_;
  Statement call_;
  std::vector<Passed> passed_;
  ir::Step step_;
  std::unordered_set<Symbol> written_loops_;
  poly::Substitution sizes_;  ///< the callee's, in the caller's terms
  Symbols unpacks_;
};

}  // namespace

script::Functions describe_pack_and_unpack() {
  using namespace script;
  return {describe<&pack_and_unpack_args_for_call>(
      "pack_and_unpack_args_for_call",
      "Has a function work on contiguous temporaries, which are filled before each call and copied back after it.",
      Positional{"call_name", "the function"},
      Keyword{"args_to_pack", &PackOptions::args_to_pack, "the caller's arrays to copy; by default all"},
      Keyword{"args_to_unpack", &PackOptions::args_to_unpack, "of those, the results; by default all"},
      call_example(R"(pack_and_unpack_args_for_call("flip"))"))};
}

}  // namespace transforms

Kernel pack_and_unpack_args_for_call(const Kernel& kernel, const Text& call_name, const PackOptions& options,
                                     const CallSite& call) {
  using namespace transforms;
  Symbols packed;
  Kernel result = edit_callers(kernel, call_name, call, [&](ir::KernelData& caller) {
    const ir::KernelData before = caller;
    for (const Symbol id : before.statements.names()) {
      const Statement statement = caller.statements.at(id);
      const ir::KernelData* callee = analysis::callee_of(before, statement);
      if (callee != nullptr && callee->name == call_name.symbol())
        append(packed, Packer(caller, statement, *callee, call).run(options));
    }
    keep_idle_inames(before, caller);
  });
  for (const Names& listed : {options.args_to_pack.value_or(Names()), options.args_to_unpack.value_or(Names())}) {
    for (const Text& array : listed) {
      if (!contains(packed, array.symbol())) throw unknown_name(call, "packed argument", array.view(), packed);
    }
  }
  if (packed.empty()) throw error(call, "the calls of '{}' have no sub-array to pack", call_name);
  return result;
}

}  // namespace loopwright
