#include "loopwright/analysis/grid.hpp"

#include <algorithm>
#include <unordered_map>

#include "loopwright/ir/reindex.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::analysis {
namespace {

using TagKind = ir::Tag::Kind;

/// The loops in which one iname is used.
struct Uses {
  std::vector<poly::Set> domains;
  Symbols companions;  ///< inames that are in all of them
};

std::optional<HardwareRange> range_over(const poly::Set& points, Symbol iname, bool is_local, const Symbols& given) {
  const poly::Interval range = poly::constant_range(points, iname);
  if (range.is_finite() && range.size() <= 0) return HardwareRange{0, 1};
  if (is_local) {
    if (range.is_finite() && *range.low == 0) return HardwareRange{0, range.size()};
    const std::optional<poly::Window> window = poly::constant_window(points, iname, given);
    return window ? std::optional(HardwareRange{window->base, window->size}) : std::nullopt;
  }
  if (range.is_finite()) return HardwareRange{*range.low, range.size()};
  if (range.low) return HardwareRange{*range.low};
  const poly::Bounds bounds = poly::bounds_in(points, iname, given);
  return bounds.lower.empty() ? std::nullopt : std::optional(HardwareRange{bounds.lower[0]});
}

HardwareRange range_of(const ir::KernelData& kernel, const ir::Iname& iname, const Uses& uses) {
  poly::Set points = poly::Set::nothing();
  for (const poly::Set& domain : uses.domains) points = points | (domain & kernel.assumptions);
  const bool is_local = iname.tag.kind == TagKind::local;
  Symbols given = filtered(points.symbols(), [&](Symbol name) { return kernel.is_size(name); });
  if (const auto range = range_over(points, iname.name, is_local, given)) return *range;
  // The range may slide with another loop, as in `16*g <= i < 16*g + 16`.
  append(given, filtered(uses.companions, [&](Symbol other) {
           return other != iname.name && kernel.tag_of(other).kind != TagKind::local;
         }));
  if (const auto range = range_over(points, iname.name, is_local, given)) return *range;
  if (is_local) return {};
  throw error(iname.tagged_by.span, "'{}' cannot run on {}: its first value is not known before the kernel runs",
              iname.name, iname.tag)
      .or_at(iname.span)
      .help("bound it by arguments, not by temporaries, or keep it sequential");
}

std::map<Symbol, Uses> uses_of_hardware_inames(const ir::KernelData& kernel) {
  std::map<Symbol, Uses> uses;
  if (!any_of(kernel.inames, [](const ir::Iname& iname) { return iname.tag.is_hardware(); })) return uses;
  for (const ir::Statement& statement : kernel.statements) {
    ir::for_each_nest(kernel, statement, [&](const ir::Loops& loops) {
      for (const Symbol iname : loops.inames) {
        if (!kernel.tag_of(iname).is_hardware()) continue;
        const auto [entry, is_new] = uses.try_emplace(iname);
        Uses& known = entry->second;
        add_unique(known.domains, loops.domain);
        known.companions = is_new ? loops.inames : common(known.companions, loops.inames);
      }
    });
  }
  return uses;
}

bool is_plainly_below(const Uses& uses, Symbol iname, std::int64_t size) {
  return all_of(uses.domains, [&](const poly::Set& domain) {
    return all_of(domain.pieces(), [&](const poly::Conjunction& piece) {
      const poly::Interval range = poly::plain_range(piece, iname);
      return range.is_finite() && *range.low >= 0 && *range.high < size;
    });
  });
}

}  // namespace

std::map<Symbol, HardwareRange> hardware_ranges(const ir::KernelData& kernel) {
  std::map<Symbol, HardwareRange> ranges;
  for (const auto& [iname, uses] : uses_of_hardware_inames(kernel))
    ranges.emplace(iname, range_of(kernel, kernel.inames.at(iname), uses));
  return ranges;
}

std::int64_t work_items_of(const ir::Iname& iname, const HardwareRange& range) {
  if (range.size) return *range.size;
  throw error(iname.tagged_by.span,
              "'{}' cannot run on {}: a work-group has a constant size, and no constant bounds '{}'", iname.name,
              iname.tag, iname.name)
      .or_at(iname.span)
      .help(fmt::format(R"(split it, as in split_iname("{}", 64, inner_tag="{}"), or assume a bound on its size)",
                        iname.name, iname.tag));
}

std::array<std::int64_t, 3> group_size(const ir::KernelData& kernel) {
  std::array<std::int64_t, 3> size{};
  for (const auto& [name, uses] : uses_of_hardware_inames(kernel)) {
    const ir::Iname& iname = kernel.inames.at(name);
    if (iname.tag.kind != TagKind::local) continue;
    std::int64_t& longest = size.at(static_cast<std::size_t>(iname.tag.number));
    if (longest > 0 && is_plainly_below(uses, name, longest)) continue;
    longest = std::max(longest, work_items_of(iname, range_of(kernel, iname, uses)));
  }
  return size;
}

void infer_address_spaces(ir::KernelData& kernel) {
  std::unordered_map<Symbol, ir::AddressSpace> widest;
  for (const ir::Statement& statement : kernel.statements) {
    for (const ir::Expr& target : statement.targets) {
      const ir::Expr element = ir::expand_rules(ir::element_of(target), kernel.rules);
      ir::AddressSpace& space = widest.try_emplace(element->symbol, ir::AddressSpace::private_memory).first->second;
      for (const Symbol name : ir::free_names(element)) {
        const TagKind kind = kernel.tag_of(name).kind;
        if (kind == TagKind::group) space = ir::AddressSpace::global;
        if (kind == TagKind::local) space = std::max(space, ir::AddressSpace::local);
      }
    }
  }
  // Temporaries that share memory share its address space.
  std::unordered_map<Symbol, ir::AddressSpace> of_storage;
  const auto own_space = [&](const ir::Variable& variable) {
    if (variable.space != ir::AddressSpace::automatic) return variable.space;
    const auto found = widest.find(variable.name);
    if (found != widest.end()) return found->second;
    return variable.initializer ? ir::AddressSpace::global : ir::AddressSpace::private_memory;
  };
  for (const ir::Variable& variable : kernel.variables) {
    if (!variable.base_storage) continue;
    of_storage[variable.base_storage] = std::max(of_storage[variable.base_storage], own_space(variable));
  }
  for (const ir::Variable& variable : ir::Table(kernel.variables)) {
    if (variable.space != ir::AddressSpace::automatic || variable.role == ir::Role::value_argument) continue;
    ir::AddressSpace space = variable.base_storage ? of_storage[variable.base_storage] : own_space(variable);
    if (variable.is_argument()) space = ir::AddressSpace::global;
    kernel.variables.edit(variable.name, [&](ir::Variable& placed) { placed.space = space; });
  }
}

}  // namespace loopwright::analysis
