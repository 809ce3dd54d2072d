#include "data/catalog.hpp"
#include "data/staging/local_axes.hpp"
#include "data/staging/stage.hpp"
#include "loopwright/frontend/parse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/each_kernel.hpp"
#include "shared/refusals.hpp"

namespace loopwright {
namespace transforms {
namespace {

std::vector<ir::Exprs> patterns_of(const ir::KernelData& kernel, const ir::Variable& array, const ir::Expr& named,
                                   const PrefetchOptions& options, const Span& call) {
  std::vector<ir::Exprs> patterns;
  if (named.is(ir::Kind::load)) patterns.push_back(named->operands);
  for (const Names& subscripts : options.footprint_subscripts) {
    patterns.push_back(map_to_vector(
        subscripts, [](const Text& text) { return text.view() == ":" ? ir::Expr() : frontend::parse_syntax(text); }));
  }
  for (ir::Exprs& pattern : patterns) {
    if (pattern.size() != array.axes.size()) {
      throw error(call, "a footprint of '{}' needs one subscript for each of its {} axes, and this one has {}",
                  array.name, array.axes.size(), pattern.size());
    }
    for (ir::Expr& subscript : pattern) subscript = subscript ? resolve_coordinate(kernel, subscript) : subscript;
  }
  return patterns;
}

Symbols fetch_inames(const ir::KernelData& kernel, const ir::Variable& array, const std::string& stem,
                     const Names& given, const Span& call) {
  if (given.size() > array.axes.size()) {
    throw error(call, "dim_arg_names has {} names, but '{}' has {} axes", given.size(), array.name, array.axes.size());
  }
  Symbols names = fresh_axis_names(kernel, array, stem + "_dim");
  for (std::size_t at = 0; at < given.size(); ++at) {
    names[at] = kernel.is_taken(given[at].symbol()) ? kernel.fresh_name(given[at].view())
                                                    : require_free_name(kernel, given[at], call);
  }
  return names;
}

void prefetch(ir::KernelData& kernel, const ir::Expr& named, const Names& sweep_inames, const PrefetchOptions& options,
              const Span& call) {
  const ir::Variable array = require_array(kernel, Text(named->symbol.str(), call), call);
  const std::string stem = named->tag ? fmt::format("{}_{}", array.name, named->tag) : array.name.str();
  const std::string shown = named->tag ? fmt::format("{}${}", array.name, named->tag) : array.name.str();
  const ir::Step step{fmt::format("prefetching '{}'", shown), call};

  StageRequest request = request_elements(kernel, array, step, options.within, named->tag, /*with_targets=*/false);
  request.sweep = optional_inames(kernel, sweep_inames, call);
  if (options.fetch_outer_inames) request.outer = optional_inames(kernel, *options.fetch_outer_inames, call);
  request.patterns = patterns_of(kernel, array, named, options, call);
  request.bounding_box = options.fetch_bounding_box;
  request.space = frontend::parse_address_space(options.temporary_address_space);

  const std::string rule = options.rule_name ? options.rule_name.str() : kernel.fresh_name(stem + "_fetch_rule").str();
  Transfer fetch{choose_id(kernel, options.prefetch_insn_id, rule, call)};
  for (const Symbol iname : fetch_inames(kernel, array, stem, options.dim_arg_names, call)) {
    fetch.inames.push_back({iname, tag_or_none(options.default_tag, call)});
  }
  const Symbol temporary = choose_temporary(kernel, options.temporary_name, stem + "_fetch", call);

  Stage stage(kernel, request);
  // A temporary that is in use must not be retyped; inference sees whether the two uses agree.
  const ir::Variable* shared = kernel.variables.find(temporary);
  stage.declare({.name = temporary, .dtype = shared != nullptr && !shared->dtype ? DType() : array.dtype}, fetch);
  stage.fill(fetch, request.value, rule);
  assign_local_axes(kernel, step);
}

}  // namespace

script::Functions describe_add_prefetch() {
  using namespace script;
  using Options = PrefetchOptions;
  return {describe<&add_prefetch>(
      "add_prefetch", "Copies the part of an array that some loops read into a temporary, and reads it from there.",
      Positional{"var_name", "the array; `a$t` picks its tagged uses, and `a[:, j]` gives the footprint"},
      Positional{"sweep_inames", "the loops whose reads one fetch serves", Value()},
      Keyword{"dim_arg_names", &Options::dim_arg_names, "the fetch's inames, in place of `a_dim_0`, `a_dim_1`, ..."},
      Keyword{"default_tag", &Options::default_tag, "their tag; `l.auto` deals them out to the group's work-items"},
      Keyword{"rule_name", &Options::rule_name, "the fetch's id, in place of `a_fetch_rule`"},
      Keyword{"temporary_name", &Options::temporary_name, "in place of `a_fetch`"},
      Keyword{"temporary_address_space", &Options::temporary_address_space, "otherwise the fetch's tags decide"},
      Ignored{"temporary_scope"},
      Keyword{"footprint_subscripts", &Options::footprint_subscripts, "the elements to fetch; other reads stay"},
      Keyword{"fetch_bounding_box", &Options::fetch_bounding_box, "fetch the box around the footprint"},
      Keyword{"fetch_outer_inames", &Options::fetch_outer_inames, "loops around the fetch, besides those it needs"},
      Keyword{"prefetch_insn_id", &Options::prefetch_insn_id, "the fetch's id"},
      Keyword{"within", &Options::within, "the statements and rules whose reads it serves"},
      Example{"{[i]: 0<=i<n}", "out[i] = a[i] + a[i + 1]", R"(add_prefetch("a", "i_inner", default_tag="l.auto"))",
              R"(split_iname("i", 16, outer_tag="g.0", inner_tag="l.0"))"})};
}

}  // namespace transforms

Kernel add_prefetch(const Kernel& kernel, const Text& var_name, const Names& sweep_inames,
                    const PrefetchOptions& options, const CallSite& call) {
  if (var_name.empty()) throw error(call, "add_prefetch needs the name of an array");
  const ir::Expr named = frontend::parse_syntax(var_name);
  if (!named.is(ir::Kind::name) && !named.is(ir::Kind::load)) {
    throw error(call, "'{}' is not an array to prefetch", var_name).help(R"(write "a", "a$tag" or "a[:, j]")");
  }
  return transforms::edit_owner(kernel, call, {named->symbol}, [&](ir::KernelData& owner) {
    transforms::prefetch(owner, named, sweep_inames, options, call);
  });
}

}  // namespace loopwright
