// fix_parameters and assume: what is known of the arguments before the call.

#include "loops/catalog.hpp"
#include "loopwright/frontend/parse.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "match/within.hpp"
#include "shared/argument_uses.hpp"
#include "shared/each_kernel.hpp"

namespace loopwright {
namespace transforms {
namespace {

bool holds(DType dtype, std::int64_t value) {
  std::int64_t stored = 0;
  store_number(dtype, value, &stored);
  return load_number(dtype, &stored) == Number(value) && (value >= 0 || dtype.is_signed());
}

/// The value keeps the argument's declared type, so that the arithmetic around it stays the same.
ir::Expr literal_for(const ir::KernelData& kernel, const ir::Variable& argument, const Number& value,
                     const Span& call) {
  const DType dtype = argument.dtype;
  const auto* integer = std::get_if<std::int64_t>(&value);
  const std::complex<double> number = as_complex(value);
  const ir::Expr plain = integer != nullptr ? ir::integer(*integer)
                         : std::holds_alternative<double>(value)
                             ? ir::decimal(number.real())
                             : ir::literal(value, DType::complex_of(DType::float64()));
  if (dtype.is_complex()) return ir::literal(number, dtype);
  if (dtype.is_real() && number.imag() == 0) return ir::literal(number.real(), dtype);
  if (!dtype && (integer != nullptr || !gives_a_range(kernel, argument.name))) return plain;
  if (integer != nullptr && dtype.is_integral() && holds(dtype, *integer)) return ir::literal(value, dtype);
  throw error(call, "cannot fix '{}' to {}, because it is {}", argument.name, plain,
              dtype ? "declared as " + dtype.str() : "a size");
}

void fix_in_assumptions(ir::KernelData& kernel, Symbol name, std::int64_t value, const Span& call) {
  const poly::Set narrowed = kernel.assumptions & poly::equal(name, value);
  if (narrowed.is_empty()) {
    throw error(call, "cannot fix '{}' to {}, because the kernel assumes that {}", name, value, kernel.assumptions);
  }
  kernel.assumptions = narrowed;
}

void fix_parameter(ir::KernelData& kernel, const Text& name, const Number& value, const StackMatch& within,
                   const Span& call) {
  const ir::Variable argument = kernel.require_variable(name.view(), call);
  if (argument.role != ir::Role::value_argument) {
    throw error(call, "cannot fix '{}', because it is not an argument that is passed by value", name);
  }
  const ir::Expr literal = literal_for(kernel, argument, value, call).at(call);
  if (literal.as_integer() && gives_a_range(kernel, argument.name)) {
    fix_in_assumptions(kernel, argument.name, *literal.as_integer(), call);
  }
  if (!within.is_everything()) {
    within.require_statements(kernel, call);
    const auto is_mention = [&](const ir::Expr& node, const Place& place) {
      return node.is(ir::Kind::name) && node->symbol == argument.name && !place.arguments.contains(argument.name);
    };
    rewrite_within(kernel, within,
                   [&](const ir::Expr& node, const Place& place) { return is_mention(node, place) ? literal : node; });
    bool is_still_read = false;
    visit_within(kernel, {},
                 [&](const ir::Expr& node, const Place& place) { is_still_read |= is_mention(node, place); });
    if (is_still_read) return;
  }
  replace_value_argument(kernel, argument.name, literal);
  kernel.variables.erase(argument.name);
}

}  // namespace

script::Functions describe_parameters() {
  using namespace script;
  constexpr const char* domain = "{[i, j]: 0<=i<n and 0<=j<m}";
  constexpr const char* row_sums = "out[i] = sum(j, a[i, j])";
  return {
      describe<&fix_parameters>(
          "fix_parameters", "Replaces arguments that are passed by value by numbers.", KeywordOnly{},
          Keyword{"within", &FixOptions::within, "the statements to change; an argument that others still read stays"},
          Kwargs{"value_dict", "the arguments and their values"}, Example{domain, row_sums, "fix_parameters(m=3)"}),
      describe<&assume>("assume", "Promises something of the integer arguments. Each call is checked against it.",
                        Positional{"assumptions", "conditions such as `n >= 1 and n mod 4 = 0`"},
                        Example{domain, row_sums, R"(assume("n >= 1 and m >= 1"))"}),
  };
}

}  // namespace transforms

Kernel fix_parameters(const Kernel& kernel, const std::vector<std::pair<Text, Number>>& values,
                      const FixOptions& options, const CallSite& call) {
  using namespace transforms;
  const StackMatch within = StackMatch::parse(options.within);
  Kernel result = kernel;
  for (const auto& entry : values) {
    result = edit_owner(result, call, {entry.first.symbol()},
                        [&](ir::KernelData& data) { fix_parameter(data, entry.first, entry.second, within, call); });
  }
  return result;
}

Kernel assume(const Kernel& kernel, const Text& assumptions, const CallSite& call) {
  return transforms::edit_owner(
      kernel, call, frontend::parse_constraints(assumptions).symbols(), [&](ir::KernelData& data) {
        const poly::Set narrowed = data.assumptions & frontend::parse_assumptions(data, assumptions);
        if (narrowed.is_empty()) {
          const Error refusal = error(call, "no sizes can meet the assumption '{}'", assumptions);
          throw data.assumptions.is_plainly_everything()
              ? refusal
              : refusal.help(fmt::format("the kernel already assumes that {}", data.assumptions));
        }
        data.assumptions = narrowed;
      });
}

}  // namespace loopwright
