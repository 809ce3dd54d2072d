// Steps look at the kernel only to find names, and tags that could fit. Whether they are legal is left to the compiler.

#include <functional>

#include "generate.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/ir/reindex.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::fuzz {
namespace {

using script::Value;
using MaybeStep = std::optional<Step>;

Value list_of(const Symbols& names) { return join(names); }

class StepMaker {
 public:
  StepMaker(const Chain& chain, const ir::KernelData& kernel, Dice& dice)
      : chain_(chain),
        kernel_(kernel),
        dice_(dice),
        statement_(kernel.statements.at(dice.pick(kernel.statements.names()))) {
    std::vector<Symbols> nests;
    ir::for_each_nest(kernel, statement_, [&](const ir::Loops& nest) { nests.push_back(nest.inames); });
    nest_ = dice.pick(nests);
    plain_ = filtered(nest_, [&](Symbol iname) { return kernel.tag_of(iname) == ir::Tag(); });
    if (!plain_.empty()) iname_ = dice.pick(plain_);
  }

  MaybeStep make() {
    using Maker = MaybeStep (StepMaker::*)();
    const std::vector<std::pair<int, Maker>> weighted{
        {9, &StepMaker::split},  {7, &StepMaker::spread},    {10, &StepMaker::tag},      {7, &StepMaker::prioritize},
        {2, &StepMaker::chunk},  {4, &StepMaker::join_two},  {4, &StepMaker::duplicate}, {5, &StepMaker::fuse},
        {5, &StepMaker::map},    {6, &StepMaker::reduction}, {9, &StepMaker::prefetch},  {6, &StepMaker::rule},
        {4, &StepMaker::buffer}, {7, &StepMaker::temporary}, {2, &StepMaker::layout},    {2, &StepMaker::barrier},
        {3, &StepMaker::tidy},   {5, &StepMaker::share},     {5, &StepMaker::tune_local}};
    if (!kernel_.callees.empty() && dice_.percent(25)) return callee();
    std::vector<Maker> makers;
    for (const auto& [weight, maker] : weighted) makers.insert(makers.end(), static_cast<std::size_t>(weight), maker);
    return iname_ ? std::invoke(dice_.pick(makers), this) : std::nullopt;
  }

 private:
  Value own_id() const { return "id:" + statement_.name.str(); }
  std::string fresh() const { return kernel_.fresh_name("h").str(); }

  bool is_short(Symbol iname) const {
    const poly::Interval range = poly::constant_range(ir::domain_of(kernel_, {iname}) & kernel_.assumptions, iname);
    return range.is_finite() && range.size() <= 12;
  }

  /// An axis of the kind "g" or "l" that nothing in the chosen loop has, or else "for".
  std::string free_axis(std::string_view kind) const {
    std::vector<std::string> used;
    for (const ir::Statement& statement : kernel_.statements) {
      ir::for_each_nest(kernel_, statement, [&](const ir::Loops& nest) {
        if (!contains(nest.inames, iname_)) return;
        for (const Symbol iname : nest.inames) used.push_back(kernel_.tag_of(iname).str());
      });
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (std::string tag = fmt::format("{}.{}", kind, axis); !contains(used, tag)) return tag;
    }
    return "for";
  }

  std::string short_tag() {
    return dice_.pick<std::string>({free_axis("l"), free_axis("l"), "unr", "ilp", "ilp.seq", "vec"});
  }

  /// The inner loops of the nest, as far as they are short.
  Symbols sweep() {
    const auto outer_count = static_cast<std::ptrdiff_t>(dice_.between(0, static_cast<int>(nest_.size())));
    const bool takes_any = dice_.percent(15);
    return filtered(Symbols(nest_.begin() + outer_count, nest_.end()), [&](Symbol iname) {
      return kernel_.tag_of(iname).kind != ir::Tag::Kind::group && (takes_any || is_short(iname));
    });
  }

  MaybeStep split() {
    Step step{"split_iname", {iname_.str(), dice_.between(1, 5)}};
    if (dice_.percent(40)) step.keywords.emplace_back("inner_tag", short_tag());
    if (dice_.percent(20))
      step.keywords.emplace_back("slabs", Value::tuple({dice_.between(0, 1), dice_.between(0, 2)}));
    if (dice_.percent(12)) step.keywords.emplace_back("within", own_id());
    return step;
  }

  MaybeStep spread() {
    return Step{"split_iname",
                {iname_.str(), dice_.between(2, 4)},
                {{"outer_tag", free_axis("g")}, {"inner_tag", free_axis("l")}}};
  }

  MaybeStep tag() {
    const std::string chosen = is_short(iname_) ? short_tag() : dice_.percent(85) ? free_axis("g") : "unr_hint.2";
    return Step{"tag_inames", {fmt::format("{}:{}", iname_, chosen)}};
  }

  MaybeStep prioritize() {
    Symbols order = dice_.shuffled(plain_);
    if (order.size() < 2) return std::nullopt;
    order.resize(static_cast<std::size_t>(dice_.between(2, static_cast<int>(order.size()))));
    return Step{"prioritize_loops", {list_of(order)}};
  }

  MaybeStep chunk() {
    return Step{"chunk_iname",
                {iname_.str(), dice_.between(1, 3)},
                {{"outer_tag", dice_.pick<std::string>({"for", free_axis("g"), free_axis("l")})}}};
  }

  MaybeStep join_two() {
    const Symbols others = filtered(without(plain_, {iname_}), [&](Symbol iname) { return is_short(iname); });
    if (others.empty()) return std::nullopt;
    return Step{"join_inames", {list_of({iname_, dice_.pick(others)}), fresh()}};
  }

  MaybeStep duplicate() {
    return Step{"duplicate_inames", {list_of(dice_.percent(50) ? plain_ : Symbols{iname_}), own_id()}};
  }

  MaybeStep fuse() {
    const Symbols others = without(kernel_.inames.names(), nest_);
    if (others.empty()) return std::nullopt;
    return Step{"rename_iname", {iname_.str(), dice_.pick(others).str()}, {{"existing_ok", true}}};
  }

  MaybeStep map() {
    const std::string mapped = fresh();
    if (dice_.percent(15)) {
      return Step{"map_domain",
                  {fmt::format("{{[{0}] -> [{1}_lane, {1}_row]: {0} = 3*{1}_row + {1}_lane and 0 <= {1}_lane < 3}}",
                               iname_, mapped)}};
    }
    const Symbol outer = nest_.front() == iname_ ? Symbol("n") : nest_.front();
    const std::string equation =
        dice_.pick<std::string>({"{0} + 2", "{0} - 3", "-{0}", "2*{0}", "{0} + {1}", "{0} + {1}", "{0} - {1}"});
    return Step{"affine_map_inames",
                {iname_.str(), mapped, mapped + " = " + fmt::format(fmt::runtime(equation), iname_, outer)}};
  }

  MaybeStep reduction() {
    if (contains(statement_.loops.inames, iname_)) return std::nullopt;
    return dice_.pick<Step>({{"split_reduction_inward", {iname_.str()}},
                             {"split_reduction_outward", {iname_.str()}},
                             {"reduction_arg_to_subst_rule", {iname_.str()}},
                             {"make_reduction_inames_unique"},
                             {"realize_reduction"},
                             {"realize_reduction", {}, {{"automagic_scans_ok", true}}}});
  }

  Symbols arguments_among(const Symbols& variables) const {
    return filtered(variables, [&](Symbol variable) { return chain_.arrays.contains(variable.str()); });
  }

  Step with_placement(Step step) {
    if (dice_.percent(50)) step.keywords.emplace_back("default_tag", dice_.pick({"l.auto", "l.auto", "unr"}));
    if (dice_.percent(25)) step.keywords.emplace_back("fetch_bounding_box", true);
    if (dice_.percent(15))
      step.keywords.emplace_back("temporary_address_space", dice_.pick({"private", "local", "global"}));
    if (dice_.percent(40)) step.keywords.emplace_back("within", own_id());
    return step;
  }

  MaybeStep prefetch() {
    const Symbols arrays = arguments_among(analysis::variables_read(kernel_, statement_));
    if (arrays.empty()) return std::nullopt;
    return with_placement({"add_prefetch", {dice_.pick(arrays).str(), list_of(sweep())}});
  }

  /// A prefetch for a whole group, as a tiled kernel has it.
  MaybeStep share() {
    const Symbols arrays = arguments_among(analysis::variables_read(kernel_, statement_));
    const auto is_local = [&](Symbol iname) { return kernel_.tag_of(iname).kind == ir::Tag::Kind::local; };
    if (arrays.empty() || !any_of(nest_, is_local)) return spread();
    const Symbols tile = filtered(nest_, [&](Symbol iname) {
      return is_local(iname) || (!kernel_.tag_of(iname).is_hardware() && is_short(iname) && dice_.percent(70));
    });
    return Step{"add_prefetch",
                {dice_.pick(arrays).str(), list_of(tile)},
                {{"default_tag", "l.auto"}, {"fetch_bounding_box", true}, {"within", own_id()}}};
  }

  MaybeStep tune_local() {
    const Symbols fetched =
        filtered(kernel_.variables.names(), [](Symbol variable) { return variable.str().ends_with("_fetch"); });
    if (fetched.empty()) return share();
    const std::string one = dice_.pick(fetched).str();
    if (dice_.percent(20)) return Step{"swizzle", {one}, {{"bytes", 4}}};
    return Step{"pipeline", {one}, {{"stages", dice_.between(2, 4)}}};
  }

  MaybeStep callee() {
    const ir::Callee& function = kernel_.callees.at(dice_.pick(kernel_.callees.names()));
    const Symbol iname = dice_.pick(function.kernel->inames.names());
    return dice_.pick<Step>({{"tag_inames", {fmt::format("{}:{}", iname, short_tag())}},
                             {"split_iname", {iname.str(), 2}, {{"inner_tag", short_tag()}}},
                             {"inline_callable_kernel", {function.name.str()}},
                             {"pack_and_unpack_args_for_call", {function.name.str()}}});
  }

  MaybeStep rule() {
    if (kernel_.rules.empty()) return Step{"extract_subst", {"g", "x[z]", "z"}};
    if (dice_.percent(10)) return Step{"expand_subst"};
    return with_placement({"precompute", {dice_.pick(kernel_.rules.names()).str(), list_of(sweep())}});
  }

  MaybeStep buffer() {
    const Symbols arrays = arguments_among(analysis::variables_written(statement_));
    if (arrays.empty()) return std::nullopt;
    Step step{"buffer_array", {arrays.front().str(), list_of(sweep())}};
    if (dice_.percent(50)) step.keywords.emplace_back("default_tag", Value());
    if (dice_.percent(30)) step.keywords.emplace_back("within", own_id());
    return step;
  }

  MaybeStep temporary() {
    const Symbols all = dice_.shuffled(filtered(
        kernel_.variables.names(), [&](Symbol variable) { return kernel_.variables.at(variable).is_temporary(); }));
    if (all.empty()) return std::nullopt;
    const std::string one = all.front().str();
    return dice_.pick<Step>({{"privatize_temporaries_with_inames", {iname_.str(), one}},
                             {"unprivatize_temporaries_with_inames", {iname_.str(), one}},
                             {"assignment_to_subst", {one}},
                             {"set_temporary_address_space", {one, dice_.pick({"private", "local", "global"})}},
                             {"alias_temporaries", {list_of(all)}},
                             {"save_and_reload_temporaries"}});
  }

  MaybeStep layout() {
    const Symbols matrices = filtered(kernel_.variables.names(),
                                      [&](Symbol variable) { return kernel_.variables.at(variable).axes.size() == 2; });
    if (matrices.empty()) return std::nullopt;
    const std::string matrix = dice_.pick(matrices).str();
    return dice_.pick<Step>({{"tag_array_axes", {matrix, "f, f"}}, {"add_padding", {matrix, 0, 4}}});
  }

  /// Only between whole nests, where it leaves the meaning alone.
  MaybeStep barrier() {
    if (chain_.body.size() < 2) return std::nullopt;
    const auto middle = chain_.body.begin() + dice_.between(1, static_cast<int>(chain_.body.size()) - 1);
    const auto match = [](const std::vector<Node>& nests) {
      return join(statements_in(nests), " or ", [](const Node* node) { return "id:" + node->name; });
    };
    return Step{"add_barrier", {match({chain_.body.begin(), middle}), match({middle, chain_.body.end()})}};
  }

  MaybeStep tidy() {
    return dice_.pick<Step>({{"fix_parameters", {}, {{"n", chain_.sizes.front().at("n")}}},
                             {"add_inames_for_unused_hw_axes"},
                             {"set_instruction_priority", {own_id(), 5}},
                             {"set_options", {}, {{"group_band", 2}}},
                             {"simplify_indices"},
                             {"fold_constants"}});
  }

  const Chain& chain_;
  const ir::KernelData& kernel_;
  Dice& dice_;
  const ir::Statement& statement_;
  Symbols nest_;   ///< the loops of the statement, perhaps with those of one of its reductions
  Symbols plain_;  ///< those of them that have no tag
  Symbol iname_;   ///< one of these
};

}  // namespace

std::optional<Step> random_step(const Chain& chain, const Kernel& kernel, Dice& dice) {
  if (kernel->statements.empty()) return std::nullopt;
  return StepMaker(chain, *kernel, dice).make();
}

}  // namespace loopwright::fuzz
