// Calls: of the library, and of the user's functions, which are inlined.

#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>

#include "library.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "reader.hpp"

namespace loopwright::import_c {
namespace {

using clang::dyn_cast;
using clang::isa;
using ir::Expr;
using ir::Op;

/// The user's own definition; null for a function of the library.
const clang::FunctionDecl* definition_of(const clang::FunctionDecl& callee) {
  const clang::FunctionDecl* definition = callee.getDefinition();
  const clang::SourceManager& manager = callee.getASTContext().getSourceManager();
  return definition != nullptr && !manager.isInSystemHeader(definition->getLocation()) ? definition : nullptr;
}

/// What a function returns, if that is all that it does.
const clang::Expr* formula_of(const clang::FunctionDecl& function, int depth = 0) {
  constexpr int deepest = 8;
  const auto* body = dyn_cast<clang::CompoundStmt>(function.getBody());
  const auto* only = body != nullptr && body->size() == 1 ? dyn_cast<clang::ReturnStmt>(body->body_front()) : nullptr;
  bool is_formula = only != nullptr && depth < deepest && !function.getReturnType()->isVoidType();
  walk(only, [&](const clang::Stmt& node, const clang::Stmt* /*parent*/) {
    const auto* call = dyn_cast<clang::CallExpr>(&node);
    const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
    if (callee != nullptr) callee = definition_of(*callee);
    is_formula = is_formula && !is_update(node) && (callee == nullptr || formula_of(*callee, depth + 1) != nullptr);
  });
  return is_formula ? only->getRetValue() : nullptr;
}

/// Before its conversion to `void *`.
const clang::Expr* typed_pointer(const clang::Expr* argument) {
  const auto* cast = dyn_cast<clang::CastExpr>(bare(argument));
  return cast != nullptr && cast->getCastKind() == clang::CK_BitCast ? cast->getSubExpr() : argument;
}

/// The `n` of `n*sizeof(double)`; null unless `size` is plainly a factor of `bytes`.
Expr count_in(const Expr& bytes, std::int64_t size) {
  if (const auto number = bytes.as_integer()) return *number % size == 0 ? ir::integer(*number / size) : Expr();
  if (bytes.is(ir::Kind::cast) && bytes[0]->dtype == DType::int32()) return count_in(bytes[0], size);
  if (size == 1) return bytes;
  for (std::size_t at = 0; at < 2 && bytes.is(Op::multiply); ++at) {
    const Expr part = count_in(bytes[at], size), other = count_in(bytes[1 - at], 1);
    if (part) return part.as_integer() == 1 ? other : ir::with_operands(bytes, {part, other});
  }
  return {};
}

}  // namespace

Expr Reader::of_call(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  if (callee == nullptr) throw refusal(call.getSourceRange(), "a call through a pointer");
  const std::string name = callee->getNameAsString();
  if (const clang::Expr* container = container_in(call, "size")) return size_of(*container, call.getType());
  const bool is_method = isa<clang::CXXMethodDecl>(callee) && !clang::cast<clang::CXXMethodDecl>(callee)->isStatic();
  if (is_method) throw refusal(call.getSourceRange(), fmt::format("a call of the member function '{}'", name));
  if (const clang::FunctionDecl* definition = definition_of(*callee)) return inlined(call, *definition);
  if (name == "__builtin_expect") return value(call.getArg(0));
  const auto is_number = [](const clang::Expr* each) { return each->getType()->isArithmeticType(); };
  const bool is_standard =
      callee->getBuiltinID() != 0 || context_.getSourceManager().isInSystemHeader(callee->getLocation());
  if (is_standard && is_number(&call) && all_of(call.arguments(), is_number)) {
    ir::Exprs arguments;
    for (const clang::Expr* argument : call.arguments()) arguments.push_back(value(argument));
    if (Expr known = library_call(name, arguments, dtype_of(call.getType(), call.getSourceRange()))) return known;
  }
  throw refusal(call.getSourceRange(), fmt::format("a call of the unknown function '{}'", name))
      .help("the math library is known, and so is each function that this file or its own headers define");
}

Expr Reader::inlined(const clang::CallExpr& call, const clang::FunctionDecl& callee) {
  constexpr int most_calls = 10'000;
  const clang::SourceRange where = call.getSourceRange();
  if (results_.contains(&callee))
    throw refusal(where, fmt::format("a recursive call of '{}'", callee.getNameAsString()));
  if (callee.getNumParams() != call.getNumArgs())
    throw refusal(where, "a call with more or fewer arguments than parameters");
  if (++calls_ > most_calls) throw refusal(where, fmt::format("more than {} calls", most_calls));
  const clang::Expr* formula = formula_of(callee);
  // An argument may call the same function, so none is bound before all are read.
  std::map<const clang::VarDecl*, Expr> arguments;
  for (unsigned at = 0; at < call.getNumArgs(); ++at) {
    const clang::ParmVarDecl& parameter = *callee.getParamDecl(at);
    const clang::Expr* argument = call.getArg(at);
    const clang::QualType type = parameter.getType();
    const bool may_change = type->isLValueReferenceType() && !type.getNonReferenceType().isConstQualified();
    const bool is_alias =
        type->isPointerType() || may_change || (type->isReferenceType() && names_object(*bare(argument)));
    const std::string name = parameter.getName().str();
    const Expr given = type->isPointerType() ? address(argument)
                       : is_alias            ? object(argument)
                                             : converted(value(argument), dtype_of(type.getNonReferenceType(), where));
    arguments[&parameter] = formula != nullptr ? given : is_alias ? pinned(given, name) : saved(given, name);
  }
  for (const auto& [parameter, given] : arguments) bindings_[parameter] = given;
  try {
    return formula != nullptr ? value(formula) : read_body(callee, imported::Variable::Role::local);
  } catch (const Error& failure) {
    throw failure.note(sources_.span(where), "in this call");
  }
}

/// A container's length becomes an argument when it is first asked for.
Expr Reader::size_of(const clang::Expr& container, clang::QualType type) {
  const Symbol array = object(&container)->symbol;
  if (const Expr known = variable_named(array).axes[0].length) return known;
  const Expr size =
      add_variable({Symbol(array.str() + "_size"), dtype_of(type, {}), imported::Variable::Role::by_value});
  return variable_named(array).axes[0].length = size;
}

void Reader::perform_call(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  const bool is_of_library = callee != nullptr && definition_of(*callee) == nullptr;
  const unsigned kind = is_of_library && call.getNumArgs() == 3 ? callee->getMemoryFunctionKind() : 0;
  if (kind == clang::Builtin::BImemset || kind == clang::Builtin::BImemcpy) {
    read_memory_call(call, kind == clang::Builtin::BImemcpy);
  } else if (is_of_library && callee->isInStdNamespace() && callee->getNameAsString() == "swap") {
    const Expr one = pinned(object(call.getArg(0)), "one"), other = pinned(object(call.getArg(1)), "other");
    const Expr before = saved(one.typed(dtype_of(call.getArg(0)->getType(), call.getSourceRange())), "swapped");
    add(imported::Assignment{one, other}, before->span);
    add(imported::Assignment{other, before}, before->span);
  } else {
    of_call(call);
  }
}

/// `memset` to 0 and `memcpy`, of whole elements.
void Reader::read_memory_call(const clang::CallExpr& call, bool copies) {
  const clang::SourceRange where = call.getSourceRange();
  const clang::Expr *to = typed_pointer(call.getArg(0)), *from = typed_pointer(call.getArg(1));
  const Expr target = pinned(address(to), "target"),
             source = copies ? pinned(address(from), "source") : value(call.getArg(1));
  const clang::QualType type = to->getType()->getPointeeType();
  const DType dtype = dtype_of(context_.getBaseElementType(type), where);
  if (copies ? source->dtype != dtype || !context_.hasSimilarType(type, from->getType()->getPointeeType())
             : source.as_integer() != 0) {
    throw refusal(where, copies ? "a copy between different types" : "setting bytes to anything but 0")
        .help("write a loop");
  }
  const std::int64_t size =
      type->isIncompleteType() || !type->isConstantSizeType() ? 0 : context_.getTypeSizeInChars(type).getQuantity();
  const Expr count = size > 0 ? count_in(value(call.getArg(2)), size) : Expr();
  if (!count) {
    throw refusal(call.getArg(2)->getSourceRange(), "a number of bytes that is not plainly one of elements")
        .help("write it as in 'n*sizeof(double)', or write a loop");
  }
  const auto spans_rows = [&](const Expr& start) {
    return start->operands.size() > 1 && count.is(Op::multiply) && !count[0].as_integer() && !count[1].as_integer();
  };
  if (spans_rows(target) || spans_rows(source))
    throw refusal(where, "a block that starts in one row and may run on into others")
        .help("write a loop over the rows");
  assign_each(target, source, type, count, sources_.span(where));
}

/// To `count` objects of that type from `target` on. The source is an address too, or else a number for all.
void Reader::assign_each(const Expr& target, const Expr& source, clang::QualType type, const Expr& count,
                         const Span& span) {
  const auto assign_one = [&](const Expr& offset) {
    const bool is_number = source.is(ir::Kind::literal);
    const Expr to = moved(target, Op::add, offset).at(span),
               from = is_number ? source : moved(source, Op::add, offset).at(span);
    const clang::ConstantArrayType* row = context_.getAsConstantArrayType(type);
    if (row == nullptr) return add(imported::Assignment{to, from}, span);
    assign_each(first_element(to), is_number ? from : first_element(from), row->getElementType(),
                ir::integer(row->getSExtSize()), span);
  };
  if (count.as_integer() == 1) return assign_one(ir::integer(0));
  const Expr counter = add_variable({.name = Symbol("element"), .dtype = count->dtype, .span = span});
  add(imported::Loop{.counter = counter->symbol,
                     .first = ir::integer(0),
                     .condition = ir::operation(Op::less, {counter, count}).typed(DType::boolean()),
                     .step = ir::integer(1),
                     .reads_bounds_once = true,
                     .body = collected([&] { assign_one(counter); })},
      span);
}

}  // namespace loopwright::import_c
