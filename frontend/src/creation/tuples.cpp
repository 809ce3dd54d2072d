#include "creation/draft.hpp"
#include "loopwright/support/format.hpp"
#include "syntax/expression_parser.hpp"

namespace loopwright::frontend {
namespace {

ir::Callee copying_function(Symbol name, std::size_t count, const Span& span) {
  std::vector<std::string> values, copies;
  for (std::size_t at = 0; at < count; ++at) {
    values.push_back(fmt::format("value_{0}, result_{0}", at));
    copies.push_back(fmt::format("result_{0} = value_{0}", at));
  }
  const Kernel function = make_function("{:}", copies, {.kernel_data = values, .name = name.str()}, span);
  return {name, std::make_shared<const ir::KernelData>(*function)};
}

}  // namespace

void expand_tuples(Draft& draft) {
  for (DraftStatement& drafted : draft.statements) {
    ir::Expr& value = drafted.statement.value;
    const bool is_spelled_out =
        value.is(ir::Kind::call) && value->symbol == "make_tuple" && !draft.kernel.rules.contains(value->symbol);
    if (!is_tuple(value) && !is_spelled_out) continue;
    const std::size_t count = drafted.statement.targets.size();
    if (value->operands.size() != count) {
      throw error(value->span, "the numbers of targets ({}) and of values ({}) differ", count, value->operands.size());
    }
    const Symbol name(fmt::format("part_of_{}", count));
    if (!draft.kernel.callees.contains(name)) draft.kernel.callees.put(copying_function(name, count, value->span));
    value = ir::call(name, value->operands).at(value->span);
  }
}

}  // namespace loopwright::frontend
