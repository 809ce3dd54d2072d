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

using ir::Expr;

/// The user's expression, or the last of `parameters` alone if there is none.
Expr parse_or_default(const ir::KernelData& kernel, const Text& text, const Symbols& parameters) {
  return text ? frontend::parse_expression(kernel, text, parameters) : ir::name(parameters.back());
}

void require_no_loops_but(const ir::KernelData& kernel, const Symbols& key, const Expr& expr, const Span& call) {
  for (const Symbol name : ir::free_names(ir::expand_rules(expr, kernel.rules))) {
    if (kernel.inames.contains(name) && !contains(key, name)) {
      throw error(call, "'{}' mentions '{}', but the buffer is loaded and stored outside that loop", expr, name);
    }
  }
}

Transfer transfer_of(const ir::KernelData& kernel, const ir::Variable& array, std::string_view verb, ir::Tag tag) {
  const Symbols names = fresh_axis_names(kernel, array, fmt::format("{}_{}", array.name, verb));
  return {kernel.fresh_id(fmt::format("{}_{}", verb, array.name)),
          map_to_vector(names, [&](Symbol name) { return ir::Iname{name, tag}; })};
}

void buffer(ir::KernelData& kernel, const ir::Variable& array, const Names& buffer_inames, const BufferOptions& options,
            const Span& call) {
  const Symbol base("base");
  const Symbol buffered("buffer");
  const Text* const store_text = std::get_if<Text>(&options.store_expression);
  const bool stores = store_text != nullptr || std::get<bool>(options.store_expression);
  const Expr initial = parse_or_default(kernel, options.init_expression, {base});
  const Expr stored = parse_or_default(kernel, store_text != nullptr ? *store_text : Text(), {base, buffered});
  const ir::Tag tag = tag_or_none(options.default_tag, call);

  const ir::Step step{fmt::format("buffering '{}'", array.name), call};
  StageRequest request = request_elements(kernel, array, step, options.within, {}, /*with_targets=*/true);
  request.sweep = optional_inames(kernel, buffer_inames, call);
  request.bounding_box = options.fetch_bounding_box;
  request.space = frontend::parse_address_space(options.temporary_scope);
  Stage stage(kernel, request);
  for (const Use& use : stage.footprint().uses) {
    const ir::Statement& user = kernel.statements.at(use.statement);
    if (!use.is_write || user.duty != ir::Duty::fill) continue;
    throw impossible(step, "'{}' fills it for an earlier step", user.name)
        .note(user.span, "that step is here")
        .help("add_prefetch copies it; or pick its other uses with `within`");
  }
  for (const Expr& expr : {initial, stored}) require_no_loops_but(kernel, stage.footprint().key, expr, call);

  const Transfer load = transfer_of(kernel, array, "init", tag);
  const Symbol temporary = kernel.fresh_name(array.name.str() + "_buf");
  stage.declare({.name = temporary, .dtype = array.dtype, .for_atomic = array.for_atomic}, load);
  // A later step numbers the buffer's axes, as it would the array's.
  kernel.variables.edit(temporary, [](ir::Variable& variable) {
    for (ir::Axis& axis : variable.axes) axis.name = {};
  });
  stage.fill(load, ir::substitute(initial, {{base, request.value}}), load.id.str());
  if (stores && stage.is_written()) {
    const bool is_plain_copy = initial == ir::name(base) && stored == ir::name(buffered);
    const auto value = [&](const Expr& element) {
      return ir::substitute(stored, {{base, request.value}, {buffered, element}});
    };
    stage.drain(transfer_of(kernel, array, "store", tag), value, /*only_written=*/is_plain_copy);
  }
  assign_local_axes(kernel, step);
}

}  // namespace

script::Functions describe_buffer_array() {
  using namespace script;
  using Options = BufferOptions;
  return {describe<&buffer_array>(
      "buffer_array", "Updates part of an array in the temporary `a_buf`, which `init_a` loads and `store_a` stores.",
      Positional{"var_name", "the array"}, Positional{"buffer_inames", "the loops whose elements the buffer holds"},
      Keyword{"init_expression", &Options::init_expression, "the buffer's first value, in terms of the array's `base`"},
      Keyword{"store_expression", &Options::store_expression, "in terms of `base` and `buffer`; False stores nothing"},
      Keyword{"within", &Options::within, "the statements and rules that use the buffer"},
      Keyword{"default_tag", &Options::default_tag, "for the inames `a_init_0`, `a_store_0`, ..."},
      Keyword{"temporary_scope", &Options::temporary_scope, "the buffer's address space"},
      Keyword{"fetch_bounding_box", &Options::fetch_bounding_box, "buffer the box around the footprint"},
      Example{"{[t, c]: 0<=t<n and 0<=c<4}", "total[c] = total[c] + x[t, c]",
              R"(buffer_array("total", "c", default_tag="unr"))"})};
}

}  // namespace transforms

Kernel buffer_array(const Kernel& kernel, const Text& var_name, const Names& buffer_inames,
                    const BufferOptions& options, const CallSite& call) {
  return transforms::edit_owner(kernel, call, {var_name.symbol()}, [&](ir::KernelData& owner) {
    const ir::Variable array = transforms::require_array(owner, var_name, call);
    transforms::buffer(owner, array, buffer_inames, options, call);
  });
}

}  // namespace loopwright
