#include "shared/growth.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "loopwright/ir/expansion.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/lower/program.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/stack.hpp"

namespace loopwright::transforms {
namespace {

/// Uses of rules multiply, and so may not fit an integer.
struct Size {
  double statements = 0, operations = 0, name = 0;
  double rule_uses = 0, loops = 0, axes = 0;  ///< the most that one statement, reduction or array has
};

struct Limit {
  double Size::* measure;
  int most;
  const char *subject, *unit, *help;
};

constexpr std::array limits{
    Limit{&Size::statements, 100'000, "the kernel", "statements", "run statements that are alike in a loop"},
    Limit{&Size::operations, 1 << 24, "the kernel", "operations", "run statements that are alike in a loop"},
    Limit{&Size::name, 1 << 16, "the kernel's name", "characters",
          "fuse_kernels joins the names of its kernels; fuse fewer, or shorten them with rename_callable"},
    Limit{&Size::rule_uses, 1 << 14, "a statement", "uses of rules, with those inside rules",
          "keep the values that it uses several times in temporaries"},
    Limit{&Size::loops, lower::deepest_nest, "a statement or a reduction", "loops",
          "join_inames makes one loop of several"},
    Limit{&Size::axes, 64, "an array", "axes", "let one axis stand for several"},
};

class Measurer {
 public:
  explicit Measurer(const ir::KernelData& kernel) : kernel_(kernel) {}

  /// Of the statements, rules and variables, only those count that `earlier` does not have.
  Size since(const ir::KernelData& earlier) && {
    size_.statements = static_cast<double>(kernel_.statements.size());
    size_.name = static_cast<double>(kernel_.name.str().size());
    for (const std::size_t at : kernel_.variables.changes_since(earlier.variables))
      raise(size_.axes, kernel_.variables[at].axes.size());
    const std::vector<std::size_t> rules = kernel_.rules.changes_since(earlier.rules);
    for (const std::size_t at : rules) add(kernel_.rules[at].body);
    // A statement grows with the rules that it uses.
    const ir::Table<ir::Statement> known = rules.empty() ? earlier.statements : ir::Table<ir::Statement>();
    for (const std::size_t at : kernel_.statements.changes_since(known)) add(kernel_.statements[at]);
    return size_;
  }

 private:
  static void raise(double& most, std::size_t count) { most = std::max(most, static_cast<double>(count)); }

  void add(const ir::Expr& expr) {
    size_.operations += ir::node_count(expr);
    ir::visit(expr, ir::Kind::reduce, [&](const ir::Expr& node) { raise(size_.loops, node->loops->inames.size()); });
  }

  void add(const ir::Statement& statement) {
    raise(size_.loops, statement.loops.inames.size());
    double uses = 0;
    ir::for_each_expression(statement, [&](const ir::Expr& expr) {
      add(expr);
      uses += uses_in(expr);
    });
    size_.rule_uses = std::max(size_.rule_uses, uses);
  }

  double uses_in(const ir::Expr& expr) {
    double uses = 0;
    ir::visit(expr, ir::Kind::invoke, [&](const ir::Expr& node) {
      const auto [entry, is_new] = uses_inside_.try_emplace(node->symbol);
      double& inside = entry->second;
      if (is_new) inside = with_ample_stack([&] { return uses_in(kernel_.rules.at(node->symbol).body); });
      uses += 1 + inside;
    });
    return uses;
  }

  const ir::KernelData& kernel_;
  Size size_;
  std::unordered_map<Symbol, double> uses_inside_;  ///< by rule
};

}  // namespace

void require_modest_growth(const ir::KernelData& before, const ir::KernelData& after, const Span& call) {
  require_modest_growth(std::span(&before, 1), after, call);
}

void require_modest_growth(std::span<const ir::KernelData> parts, const ir::KernelData& after, const Span& call) {
  const Size size = Measurer(after).since(parts.front());
  for (const auto& [measure, most, subject, unit, help] : limits) {
    const auto is_as_large = [&, of = measure](const ir::KernelData& part) {
      return size.*of <= Measurer(part).since({}).*of;
    };
    if (size.*measure <= most || std::ranges::any_of(parts, is_as_large)) continue;
    throw error(call, "this step gives {} more than {} {}", subject, most, unit).help(help);
  }
}

}  // namespace loopwright::transforms
