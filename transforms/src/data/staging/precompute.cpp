#include <algorithm>

#include "data/catalog.hpp"
#include "data/staging/local_axes.hpp"
#include "data/staging/stage.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/frontend/parse.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/each_kernel.hpp"
#include "shared/edits.hpp"
#include "shared/known_types.hpp"
#include "shared/refusals.hpp"

namespace loopwright {
namespace transforms {
namespace {

using ir::Expr;

/// A coordinate of a rule's value: one of its parameters, or a swept iname.
struct StorageAxis {
  Symbol name;
  std::optional<std::size_t> parameter;
};

class Precomputer {
 public:
  Precomputer(ir::KernelData& kernel, const ir::Exprs& uses, const Names& sweep_inames,
              const PrecomputeOptions& options, const Span& call)
      : kernel_(kernel),
        uses_(uses),
        options_(options),
        call_(call),
        rule_(kernel.require_rule(uses[0]->symbol.str(), call)),
        sweep_(optional_inames(kernel, sweep_inames, call)),
        axes_(storage_axes()) {}

  void run() {
    const StageRequest request = make_request();
    const Symbol temporary = choose_temporary(kernel_, options_.temporary_name, rule_.name.str(), call_);
    Stage stage(kernel_, request);
    const Transfer compute{choose_id(kernel_, options_.compute_insn_id, rule_.name.str(), call_),
                           inames_for(stage.footprint(), temporary)};
    require_room_for(request, temporary);
    stage.declare({.name = temporary, .dtype = options_.dtype}, compute);
    stage.fill(compute, request.value, rule_.name.str());
    keep_inner_rules(stage, compute);
    assign_local_axes(kernel_, request.step);
  }

 private:
  /// A temporary that is used again must not cut the values to its own type unasked.
  void require_room_for(const StageRequest& request, Symbol temporary) const {
    const ir::Variable* shared = kernel_.variables.find(temporary);
    if (shared == nullptr || !shared->dtype || options_.dtype) return;
    const DType dtype = analysis::types_of(with_known_types(kernel_), request.value).at(0);
    if (!dtype || analysis::promote(dtype, shared->dtype, call_) == shared->dtype) return;
    throw impossible(request.step, "its values are {}, and '{}' is {}", dtype, temporary, shared->dtype)
        .help("choose another temporary_name, or ask for the conversion with `dtype`");
  }

  /// The rule's body with other names for its parameters.
  Expr body_at(const ir::Exprs& arguments) const {
    ir::Substitution values;
    for (std::size_t at = 0; at < arguments.size(); ++at) values.emplace(rule_.parameters[at], arguments[at]);
    return ir::substitute(rule_.body, values);
  }

  Symbols swept_inames_in(const Expr& expr) const {
    return common(sweep_, ir::free_names(ir::expand_rules(expr, kernel_.rules)));
  }

  std::vector<StorageAxis> storage_axes() const {
    std::vector<StorageAxis> usual;
    for (const Symbol iname : swept_inames_in(body_at(coordinate_names(rule_.parameters.size())))) {
      usual.push_back({iname, std::nullopt});
    }
    for (std::size_t at = 0; at < rule_.parameters.size(); ++at) usual.push_back({rule_.parameters[at], at});
    std::vector<StorageAxis> axes;
    for (const Text& name : options_.storage_axes) {
      const auto found = std::ranges::find(usual, name.symbol(), &StorageAxis::name);
      if (found != usual.end()) {
        axes.push_back(*found);
        usual.erase(found);
      } else if (contains(sweep_, name.symbol())) {
        axes.push_back({name.symbol(), std::nullopt});
      } else {
        throw error(call_, "the storage axis '{}' is neither a parameter of '{}' nor a swept iname", name, rule_.name);
      }
    }
    append(axes, usual);
    return axes;
  }

  ir::Exprs coordinates_of(const ir::Exprs& arguments) const {
    return map_to_vector(axes_, [&](const StorageAxis& axis) {
      return axis.parameter ? arguments[*axis.parameter] : ir::name(axis.name);
    });
  }

  /// The coordinate that stands for each swept iname.
  ir::Substitution iname_coordinates() const {
    ir::Substitution inames;
    for (std::size_t at = 0; at < axes_.size(); ++at) {
      if (!axes_[at].parameter) inames.emplace(axes_[at].name, ir::name(coordinate_name(at)));
    }
    return inames;
  }

  /// The body with coordinates for its parameters. It still mentions the swept inames.
  Expr body() const {
    ir::Exprs arguments(rule_.parameters.size());
    for (std::size_t at = 0; at < axes_.size(); ++at) {
      if (axes_[at].parameter) arguments[*axes_[at].parameter] = ir::name(coordinate_name(at));
    }
    return body_at(arguments);
  }

  /// Later steps may name the rules that the body invokes, so the fill invokes them too. Where one mentions a swept
  /// iname, it or a copy of it comes to mention the fill's.
  void keep_inner_rules(const Stage& stage, const Transfer& compute) {
    ir::Substitution inames = iname_coordinates();
    const Expr value = stage.at_coordinates_of(compute, ir::substitute(body(), inames));
    kernel_.statements.edit(compute.id, [&](ir::Statement& fill) { fill.value = value; });
    remove_unused_rules(kernel_, {rule_.name});
    if (inames.empty()) return;
    for (auto& [iname, place] : inames) place = stage.at_coordinates_of(compute, place);
    const UseFinder in_inner_rule = [&](const Expr&, const Place& place) {
      return place.statement.name == compute.id && !place.invocations.empty() ? std::optional(ir::Exprs())
                                                                              : std::nullopt;
    };
    unhide_names(kernel_, {}, in_inner_rule);
    poly::Substitution in_bounds;
    for (const auto& [iname, place] : inames)
      in_bounds.emplace(iname, *ir::to_affine(place, [](const Expr&) { return true; }));
    rewrite_within(kernel_, {}, [&](const Expr& node, const Place& place) {
      if (!in_inner_rule(node, place)) return node;
      if (node->loops) {
        const auto is_inside = [&](const auto& entry) { return contains(node->loops->inames, entry.first); };
        poly::Substitution outer = in_bounds;
        std::erase_if(outer, is_inside);
        return ir::with_loops(node, node->loops->substitute(outer));
      }
      const bool is_swept = node.is(ir::Kind::name) && inames.contains(node->symbol);
      return is_swept && !contains(without(place.loops.inames, place.statement.loops.inames), node->symbol)
                 ? inames.at(node->symbol)
                 : node;
    });
  }

  std::vector<ir::Exprs> patterns() const {
    std::vector<ir::Exprs> patterns;
    for (const Expr& use : uses_) {
      if (!use.is(ir::Kind::call)) return {};
      if (use->operands.size() != rule_.parameters.size()) {
        throw error(call_, "'{}' takes {} arguments, and '{}' gives {}", rule_.name, rule_.parameters.size(), use,
                    use->operands.size());
      }
      patterns.push_back(coordinates_of(
          map_to_vector(use->operands, [&](const Expr& at) { return resolve_coordinate(kernel_, at); })));
    }
    return patterns;
  }

  StageRequest make_request() const {
    const Symbol tag = uses_[0]->tag;
    const std::string shown = tag ? fmt::format("{}${}", rule_.name, tag) : rule_.name.str();
    const auto finder = [this, tag](const Expr& node, const Place&) -> std::optional<ir::Exprs> {
      if (!node.is(ir::Kind::invoke) || node->symbol != rule_.name || (tag && node->tag != tag)) return std::nullopt;
      return coordinates_of(node->operands);
    };
    StageRequest request{.step = {fmt::format("precomputing '{}'", shown), call_},
                         .subject = rule_.name,
                         .within = StackMatch::parse(options_.within),
                         .finder = finder,
                         .value = ir::substitute(ir::expand_rules(body(), kernel_.rules), iname_coordinates()),
                         .limits = std::vector<ir::Axis>(axes_.size()),
                         .sweep = sweep_,
                         .patterns = patterns(),
                         .bounding_box = options_.fetch_bounding_box,
                         .space = frontend::parse_address_space(options_.temporary_address_space)};
    if (options_.precompute_outer_inames) {
      request.outer = optional_inames(kernel_, *options_.precompute_outer_inames, call_);
    }
    return request;
  }

  /// The user's names go to all the axes if there are that many, and otherwise to those that are stored.
  Symbols names_for(const Footprint& footprint, Symbol temporary) const {
    const Names& given = options_.precompute_inames;
    Symbols names;
    const auto is_taken = [&](Symbol name) {
      return kernel_.is_taken(name) || name == temporary || contains(names, name) || contains(given.symbols(), name);
    };
    std::size_t next = 0;
    for (std::size_t at = 0; at < axes_.size(); ++at) {
      if (next < given.size() && (given.size() == axes_.size() || footprint.axes[at].is_stored())) {
        const Text& name = given[next++];
        names.push_back(kernel_.inames.contains(name.symbol()) ? name.symbol()
                                                               : require_free_name(kernel_, name, call_));
      } else {
        const auto& [name, parameter] = axes_[at];
        names.push_back(ir::first_free_name(parameter ? name.str() : fmt::format("{}_{}", rule_.name, name), is_taken));
      }
    }
    if (next < given.size()) {
      throw error(call_, "precompute_inames has {} names, but '{}' is stored along {} axes", given.size(), rule_.name,
                  next);
    }
    return names;
  }

  std::vector<ir::Iname> inames_for(const Footprint& footprint, Symbol temporary) const {
    const Symbols names = names_for(footprint, temporary);
    const Symbols axis_names = map_to_vector(axes_, [](const StorageAxis& axis) { return axis.name; });
    std::vector<ir::Iname> inames =
        map_to_vector(names, [&](Symbol name) { return ir::Iname{name, tag_or_none(options_.default_tag, call_)}; });
    for (const auto& [key, tag] : options_.storage_axis_to_tag) {
      const Symbols& keys = contains(axis_names, Symbol(key)) ? axis_names : names;
      const auto found = std::ranges::find(keys, Symbol(key));
      if (found == keys.end()) throw unknown_name(call_, "storage axis", key, axis_names);
      inames[static_cast<std::size_t>(found - keys.begin())].tag = tag_or_none(tag, call_);
    }
    return inames;
  }

  ir::KernelData& kernel_;
  const ir::Exprs& uses_;
  const PrecomputeOptions& options_;
  const Span& call_;
  const ir::Rule rule_;
  const Symbols sweep_;
  const std::vector<StorageAxis> axes_;
};

}  // namespace

script::Functions describe_precompute() {
  using namespace script;
  using Options = PrecomputeOptions;
  return {describe<&precompute>(
      "precompute", "Stores the values that a rule takes across some loops in a temporary, `f_0` for the rule `f`.",
      Positional{"subst_use", "the rule; `f$t` picks its tagged uses, and invocations give the footprint"},
      Positional{"sweep_inames", "the loops whose uses one fill serves", Value()},
      Keyword{"within", &Options::within, "the statements and rules whose uses it serves"}, KeywordOnly{},
      Keyword{"storage_axes", &Options::storage_axes, "the temporary's axes: parameters of the rule and swept inames"},
      Keyword{"temporary_name", &Options::temporary_name, "an existing temporary is used again, and grows to fit"},
      Keyword{"precompute_inames", &Options::precompute_inames, "the fill's inames; an existing one is shared"},
      Keyword{"precompute_outer_inames", &Options::precompute_outer_inames,
              "loops around the fill, besides those it needs"},
      Keyword{"storage_axis_to_tag", &Options::storage_axis_to_tag, "tags for the fill's inames"},
      Keyword{"default_tag", &Options::default_tag, "for the others; `l.auto` deals them out to the work-items"},
      Keyword{"dtype", &Options::dtype, "the type in which the values are stored"},
      Keyword{"fetch_bounding_box", &Options::fetch_bounding_box, "fill the box around the footprint"},
      Keyword{"temporary_address_space", &Options::temporary_address_space, "global memory adds `f_barrier`"},
      Keyword{"compute_insn_id", &Options::compute_insn_id, "the fill's id, in place of the rule's name"},
      Example{"{[i]: 0<=i<n}", "f(p) := sin(a[p])\nout[i] = f(i + 1) - f(i)", R"(precompute("f", "i_inner"))",
              R"(split_iname("i", 16))"})};
}

}  // namespace transforms

Kernel precompute(const Kernel& kernel, const Names& subst_use, const Names& sweep_inames,
                  const PrecomputeOptions& options, const CallSite& call) {
  if (subst_use.empty()) throw error(call, "precompute needs the name of a rule");
  const ir::Exprs uses = map_to_vector(subst_use, frontend::parse_syntax);
  for (const ir::Expr& use : uses) {
    if (!use.is(ir::Kind::name) && !use.is(ir::Kind::call)) {
      throw error(call, "'{}' is not a rule to precompute", use).help(R"-(write "f", "f$tag" or "f(i + 1)")-");
    }
    if (use->symbol != uses[0]->symbol || use->tag != uses[0]->tag) {
      throw error(call, "precompute stores one rule at a time, and '{}' differs from '{}'", use, uses[0]);
    }
  }
  return transforms::edit_each(
      kernel, call, [&](const ir::KernelData& part) { return part.rules.contains(uses[0]->symbol); },
      [&](ir::KernelData& owner) { transforms::Precomputer(owner, uses, sweep_inames, options, call).run(); });
}

}  // namespace loopwright
