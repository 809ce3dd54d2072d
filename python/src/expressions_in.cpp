// A generated tree can be far deeper than the stack, so the walk keeps a stack of its own.

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>

#include "expressions.hpp"
#include "loopwright/frontend/lexer.hpp"
#include "loopwright/frontend/syntax.hpp"
#include "loopwright/ir/loops.hpp"
#include "loopwright/script/convert.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::python {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::Op;

/// A node of Python's, and those of its attributes that are expressions.
struct Source {
  nb::handle object;
  Exprs parts;
  const Span& where;

  script::Value value(const char* attribute) const { return to_value(nb::object(object.attr(attribute)), where); }
  Text text(const char* attribute) const { return script::from_value<Text>(value(attribute)); }
  Exprs items(std::size_t at) const { return frontend::is_tuple(parts[at]) ? parts[at]->operands : Exprs{parts[at]}; }
  Expr make(Op op, Exprs operands) const {
    return Expr({.kind = ir::Kind::apply, .op = op, .operands = std::move(operands), .span = where});
  }

  Symbol name() const {
    const nb::object given = object.attr("name");
    if (std::string name; nb::try_cast(given, name) && frontend::is_identifier(name)) return Symbol(name);
    throw error(where, "{} cannot be a name in an expression", to_value(given, where))
        .help("a name is made of letters, digits and '_', and starts with no digit");
  }

  Symbols names(std::size_t at) const {
    return map_to_vector(items(at), [&](const Expr& item) {
      if (!item.is(ir::Kind::name)) throw error(where, "expected an iname, but got '{}'", item);
      return item->symbol;
    });
  }
};

struct Form {
  std::vector<const char*> parts;
  std::function<Expr(const Source&)> build;
};

Form applying(Op op, std::vector<const char*> parts) {
  return {std::move(parts), [op](const Source& node) { return node.make(op, node.parts); }};
}

/// pymbolic writes `-x` as `(-1)*x`, and `a - b` as `a + (-1)*b`.
Expr joined(const Source& node, Op op, const Expr& left, const Expr& right) {
  if (op == Op::multiply && left.as_integer() == -1 && left->is_plain) return node.make(Op::negate, {right});
  if (op == Op::add && right.is(Op::negate)) return node.make(Op::subtract, {left, right[0]});
  return node.make(op, {left, right});
}

Form chain(Op op, const Expr& of_none = {}) {
  return {{"children"}, [=](const Source& node) {
            Expr result;
            for (const Expr& child : node.items(0)) result = result ? joined(node, op, result, child) : child;
            if (!result && !of_none)
              throw error(node.where, "this {} has no operands", nb::inst_name(node.object).c_str());
            return result ? result : of_none;
          }};
}

Form application(ir::Kind kind, const char* head, const char* operands) {
  return {{head, operands}, [kind](const Source& node) {
            const Exprs items = node.items(1);
            if (kind == ir::Kind::linear_load && items.size() != 1)
              throw error(node.where, "a linear subscript is one number");
            return frontend::applied(node.parts[0], kind, items, node.where);
          }};
}

Expr variable(const Source& node) { return Expr({.kind = ir::Kind::name, .symbol = node.name(), .span = node.where}); }

Expr tagged_variable(const Source& node) {
  const auto tags = script::from_value<Names>(node.value("tags"));
  if (tags.size() > 1) throw error(node.where, "a use of '{}' can have only one tag", node.name());
  return Expr({.kind = ir::Kind::name,
               .symbol = node.name(),
               .tag = tags.empty() ? Symbol() : tags[0].symbol(),
               .span = node.where});
}

Expr comparison(const Source& node) {
  return Comparison(Expression(node.parts[0]), node.text("operator"), Expression(node.parts[1])).syntax();
}

Expr not_a_number(const Source& node) {
  return Expression(std::numeric_limits<double>::quiet_NaN(), script::from_value<DType>(node.value("data_type")))
      .syntax();
}

Expr reduction(const Source& node) {
  const auto operation = script::from_value<Expression>(to_value(nb::str(node.object.attr("operation")), node.where));
  return frontend::reduction({operation.syntax(), node.names(0), node.items(1)});
}

Expr slice(const Source& node) {
  const auto part = [&](std::size_t at) { return node.items(at).empty() ? Expr() : node.parts[at]; };
  return frontend::slice({part(0), part(1), part(2)});
}

Expr cast(const Source& node) {
  return TypeCast(script::from_value<DType>(node.value("type")), Expression(node.parts[0])).syntax();
}

/// By the `mapper_method` that each class of node has.
const std::map<std::string, Form, std::less<>>& forms() {
  const std::vector<const char*> fraction{"numerator", "denominator"}, shift{"shiftee", "shift"};
  static const std::map<std::string, Form, std::less<>> all{
      {"map_variable", {{}, variable}},
      {"map_tagged_variable", {{}, tagged_variable}},
      {"map_nan", {{}, not_a_number}},
      {"map_subscript", application(ir::Kind::load, "aggregate", "index")},
      {"map_linear_subscript", application(ir::Kind::linear_load, "aggregate", "index")},
      {"map_call", application(ir::Kind::call, "function", "parameters")},
      {"map_lookup", {{"aggregate"}, [](const Source& node) { return ir::member(node.parts[0], node.name()); }}},
      {"map_sum", chain(Op::add, ir::integer(0))},
      {"map_product", chain(Op::multiply, ir::integer(1))},
      {"map_min", chain(Op::minimum)},
      {"map_max", chain(Op::maximum)},
      {"map_bitwise_or", chain(Op::bit_or)},
      {"map_bitwise_xor", chain(Op::bit_xor)},
      {"map_bitwise_and", chain(Op::bit_and)},
      {"map_logical_or", chain(Op::logical_or, ir::truth(false))},
      {"map_logical_and", chain(Op::logical_and, ir::truth(true))},
      {"map_quotient", applying(Op::divide, fraction)},
      {"map_floor_div", applying(Op::floor_divide, fraction)},
      {"map_remainder", applying(Op::modulo, fraction)},
      {"map_power", applying(Op::power, {"base", "exponent"})},
      {"map_left_shift", applying(Op::shift_left, shift)},
      {"map_right_shift", applying(Op::shift_right, shift)},
      {"map_bitwise_not", applying(Op::bit_not, {"child"})},
      {"map_logical_not", applying(Op::logical_not, {"child"})},
      {"map_if", applying(Op::select, {"condition", "then", "else_"})},
      {"map_comparison", {{"left", "right"}, comparison}},
      {"map_common_subexpression", {{"child"}, [](const Source& node) { return node.parts[0]; }}},
      {"map_resolved_function", {{"function"}, [](const Source& node) { return node.parts[0]; }}},
      {"map_slice", {{"start", "stop", "step"}, slice}},
      {"map_reduction", {{"inames", "expr"}, reduction}},
      {"map_type_cast", {{"child"}, cast}},
      {"map_sub_array_ref",
       {{"swept_inames", "subscript"},
        [](const Source& node) { return ir::sub_array({.inames = node.names(0)}, node.parts[1]); }}},
  };
  return all;
}

class Reader {
 public:
  explicit Reader(const Span& where) : where_(where) {}

  Expr read(nb::handle tree) {
    enter(nb::borrow(tree));
    while (true) {
      Visit& visit = path_.back();
      if (visit.parts.size() < visit.children.size()) {
        take(nb::object(visit.children[visit.parts.size()]));
        continue;
      }
      Done done = finish(visit);
      path_.pop_back();
      if (path_.empty()) return done.syntax;
      add(done);
    }
  }

 private:
  /// A tree that shares its subtrees can stand for more nodes than any compiler could write out.
  static constexpr std::size_t most_nodes = std::size_t{1} << 22U;

  struct Visit {
    nb::object object;
    const Form* form = nullptr;  ///< null for a tuple
    std::vector<nb::object> children;
    Exprs parts;
    std::size_t size = 1;
  };
  struct Done {
    nb::object object;  ///< keeps its address from being used again
    Expr syntax;        ///< null while it is being read
    std::size_t size = 1;
  };

  const Form& form_of(nb::handle node) const {
    std::string method;
    nb::try_cast(node.attr("mapper_method"), method);
    if (const auto found = forms().find(method); found != forms().end()) return found->second;
    throw error(where_, "an expression of type '{}' has no meaning in a kernel", nb::inst_name(node).c_str());
  }

  void enter(const nb::object& object) {
    require_size(done_.size());
    done_.emplace(object.ptr(), Done{object});
    Visit visit{object};
    if (nb::isinstance<nb::tuple>(object)) {
      for (const nb::handle item : object) visit.children.push_back(nb::borrow(item));
    } else {
      visit.form = &form_of(object);
      for (const char* part : visit.form->parts) visit.children.push_back(object.attr(part));
    }
    path_.push_back(std::move(visit));
  }

  void take(const nb::object& child) {
    if (const auto known = done_.find(child.ptr()); known != done_.end()) {
      if (!known->second.syntax) throw error(where_, "this expression holds itself");
      add(known->second);
    } else if (PyTuple_CheckExact(child.ptr()) || (!PyLong_CheckExact(child.ptr()) && is_expression_tree(child))) {
      enter(child);
    } else if (child.is_none()) {
      add({child, frontend::tuple({})});
    } else {
      add({child, script::from_value<Expression>(to_value(child, where_)).syntax()});
    }
  }

  void add(const Done& child) {
    path_.back().parts.push_back(child.syntax);
    require_size(path_.back().size += child.size);
  }

  Done finish(Visit& visit) {
    Expr syntax = visit.form != nullptr ? visit.form->build({visit.object, std::move(visit.parts), where_})
                                        : frontend::tuple(std::move(visit.parts));
    if (!syntax->span) syntax = syntax.at(where_);
    return done_.at(visit.object.ptr()) = {visit.object, syntax, visit.size};
  }

  void require_size(std::size_t size) const {
    if (size <= most_nodes) return;
    throw error(where_, "written out, this expression has more than {} nodes", most_nodes)
        .help("assign the parts that it shares to temporaries");
  }

  const Span& where_;
  std::vector<Visit> path_;
  std::unordered_map<PyObject*, Done> done_;
};

}  // namespace

bool is_expression_tree(nb::handle object) { return nb::hasattr(object.type(), "mapper_method"); }

Expr to_syntax(nb::handle tree, const Span& where) { return Reader(where).read(tree); }

}  // namespace loopwright::python
