#include "block.hpp"

#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "shallow.hpp"

namespace loopwright::codegen {

void Block::line(std::string_view text) {
  if (!text.empty()) text_.append(2 * static_cast<std::size_t>(depth_), ' ').append(text);
  text_ += '\n';
}

void Block::open(std::string_view head) {
  line(head.empty() ? "{" : fmt::format("{} {{", head));
  ++depth_;
}

void Block::reopen(std::string_view head) {
  --depth_;
  open(fmt::format("}} {}", head));
}

void Block::close(std::string_view tail) {
  --depth_;
  line(fmt::format("}}{}", tail));
}

ir::Expr Block::shallow(const ir::Expr& expr) {
  const Shallow split = make_shallow(expr, context.names);
  for (const auto& [name, value] : split.parts) {
    line(fmt::format("const {} {} = {};", context.library.type(value->dtype), context.names.of(name),
                     codegen::print(context, value)));
  }
  return split.expr;
}

ir::Expr Block::shallow_target(const ir::Expr& target) {
  return ir::map_operands(target, [&](const ir::Expr& operand) {
    return target.is(ir::Kind::member) ? shallow_target(operand) : shallow(operand);
  });
}

std::string Block::print(const ir::Expr& expr, Precedence least) {
  return codegen::print(context, shallow(expr), least);
}

void Block::define(const std::string& identifier, const ir::Expr& value) {
  const std::string text = print(value);
  line(fmt::format("const {} {} = {};", context.library.type(value->dtype), identifier, text));
}

ir::Expr Block::keep(std::string_view wanted, const ir::Expr& value) {
  const Symbol name = context.names.invent(wanted);
  define(context.names.of(name), value);
  return ir::name(name).typed(value->dtype);
}

}  // namespace loopwright::codegen
