#pragma once

// The one description of a kernel's structs, which writing, reading, equality and hashing all follow.
//
// The names and the values of absent fields are a stored format: never change or reuse one. A new field needs a line
// here, and an absent value under which older texts keep their meaning. Until it has that line, nothing compiles.

#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::ir::text {

template <class Struct, class Member>
struct Field {
  std::string_view name;
  Member Struct::* member;
  Member absent;  ///< the value that is not written
};

template <class Struct, class Member>
Field<Struct, Member> field(std::string_view name, Member Struct::* member, std::type_identity_t<Member> absent = {}) {
  return {name, member, std::move(absent)};
}

/// For a member that is made from the others when the struct is read.
struct Derived {};

template <class Struct>
using Of = std::type_identity<Struct>;

/// What an Affine is made of.
struct Sum {
  std::vector<poly::Term> terms;
  std::int64_t constant = 0;
};

struct RecordField {
  std::string name;
  DType dtype;
};

/// What a struct's DType is made of.
struct Record {
  std::string name;
  std::vector<RecordField> fields;
};

/// A Number that is no integer. Its parts are strings, as JSON has no infinity or NaN.
struct Inexact {
  std::string real;
  std::string imaginary;  ///< empty unless it is complex
};

// clang-format off
inline auto describe(Of<Sum>) {
  return std::tuple(field("terms", &Sum::terms), field("constant", &Sum::constant));
}

inline auto describe(Of<RecordField>) {
  return std::tuple(field("name", &RecordField::name), field("dtype", &RecordField::dtype));
}

inline auto describe(Of<Record>) {
  return std::tuple(field("name", &Record::name), field("fields", &Record::fields));
}

inline auto describe(Of<Inexact>) {
  return std::tuple(field("real", &Inexact::real), field("imaginary", &Inexact::imaginary));
}

inline auto describe(Of<Source>) {
  return std::tuple(
      field("name", &Source::name),
      field("text", &Source::text),
      field("given_at", &Source::given_at),
      field("line", &Source::line));
}

inline auto describe(Of<Span>) {
  return std::tuple(field("source", &Span::source), field("begin", &Span::begin), field("end", &Span::end));
}

inline auto describe(Of<poly::Term>) {
  return std::tuple(
      field("name", &poly::Term::name),
      field("quotient", &poly::Term::quotient),
      field("coefficient", &poly::Term::coefficient, 1));
}

inline auto describe(Of<poly::Quotient>) {
  return std::tuple(field("numerator", &poly::Quotient::numerator), field("denominator", &poly::Quotient::denominator));
}

inline auto describe(Of<poly::Constraint>) {
  return std::tuple(field("value", &poly::Constraint::value), field("is_equality", &poly::Constraint::is_equality));
}

inline auto describe(Of<Step>) {
  return std::tuple(field("description", &Step::description), field("span", &Step::span));
}

inline auto describe(Of<Tag>) {
  return std::tuple(field("kind", &Tag::kind, Tag::Kind::sequential), field("number", &Tag::number));
}

inline auto describe(Of<Iname>) {
  return std::tuple(
      field("name", &Iname::name),
      field("tag", &Iname::tag),
      field("head_slab", &Iname::head_slab),
      field("tail_slab", &Iname::tail_slab),
      field("span", &Iname::span),
      field("tagged_by", &Iname::tagged_by),
      field("instruction", &Iname::instruction),
      field("instruction_loop", &Iname::instruction_loop),
      field("labels", &Iname::labels));
}

inline auto describe(Of<Origin>) {
  return std::tuple(field("loop", &Origin::loop), field("value", &Origin::value), field("depth", &Origin::depth));
}

inline auto describe(Of<Loops>) {
  return std::tuple(field("inames", &Loops::inames), field("domain", &Loops::domain), field("origin", &Loops::origin));
}

inline auto describe(Of<Node>) {
  return std::tuple(
      field("kind", &Node::kind, Kind::literal),
      field("op", &Node::op, Op::add),
      field("is_plain", &Node::is_plain),
      field("symbol", &Node::symbol),
      field("tag", &Node::tag),
      field("dtype", &Node::dtype),
      field("value", &Node::value),
      field("loops", &Node::loops),
      field("operands", &Node::operands),
      field("span", &Node::span),
      Derived(), Derived(), Derived());
}

inline auto describe(Of<Axis>) {
  return std::tuple(
      field("extent", &Axis::extent),
      field("base", &Axis::base),
      field("stride", &Axis::stride),
      field("stride_from_call", &Axis::stride_from_call),
      field("is_extent_implicit", &Axis::is_extent_implicit),
      field("nesting", &Axis::nesting),
      field("pad_to", &Axis::pad_to, 1),
      field("kind", &Axis::kind, AxisKind::plain),
      field("name", &Axis::name));
}

inline auto describe(Of<Variable>) {
  return std::tuple(
      field("name", &Variable::name),
      field("role", &Variable::role, Role::temporary),
      field("dtype", &Variable::dtype),
      field("axes", &Variable::axes),
      field("offset", &Variable::offset),
      field("offset_from_call", &Variable::offset_from_call),
      field("space", &Variable::space, AddressSpace::automatic),
      field("is_input", &Variable::is_input),
      field("is_output", &Variable::is_output),
      field("is_read_only", &Variable::is_read_only),
      field("for_atomic", &Variable::for_atomic),
      field("alignment", &Variable::alignment),
      field("approximately", &Variable::approximately),
      field("initializer", &Variable::initializer),
      field("base_storage", &Variable::base_storage),
      field("is_accumulator", &Variable::is_accumulator),
      field("stages", &Variable::stages, 1),
      field("is_bulk", &Variable::is_bulk),
      field("is_streamed", &Variable::is_streamed),
      field("swizzle_bytes", &Variable::swizzle_bytes),
      field("span", &Variable::span),
      field("pipelined_by", &Variable::pipelined_by),
      field("swizzled_by", &Variable::swizzled_by),
      field("placed_by", &Variable::placed_by),
      field("labels", &Variable::labels),
      field("is_image", &Variable::is_image));
}

inline auto describe(Of<NoSync>) {
  return std::tuple(field("statement", &NoSync::statement), field("scope", &NoSync::scope, MemoryScope::any));
}

inline auto describe(Of<Binding>) {
  return std::tuple(field("name", &Binding::name), field("value", &Binding::value));
}

inline auto describe(Of<Statement>) {
  return std::tuple(
      field("name", &Statement::name),
      field("kind", &Statement::kind, StatementKind::assignment),
      field("duty", &Statement::duty, Duty::written),
      field("targets", &Statement::targets),
      field("value", &Statement::value),
      field("predicates", &Statement::predicates),
      field("loops", &Statement::loops),
      field("dependencies", &Statement::dependencies),
      field("dependencies_are_final", &Statement::dependencies_are_final),
      field("groups", &Statement::groups),
      field("conflicts", &Statement::conflicts),
      field("no_sync", &Statement::no_sync),
      field("priority", &Statement::priority),
      field("tags", &Statement::tags),
      field("atomicity", &Statement::atomicity, Atomicity::none),
      field("exits", &Statement::exits),
      field("text", &Statement::text),
      field("bindings", &Statement::bindings),
      field("reads", &Statement::reads),
      field("part_of", &Statement::part_of),
      field("serves", &Statement::serves),
      field("span", &Statement::span),
      field("moved_by", &Statement::moved_by));
}

inline auto describe(Of<Rule>) {
  return std::tuple(
      field("name", &Rule::name),
      field("parameters", &Rule::parameters),
      field("body", &Rule::body),
      field("span", &Rule::span));
}

inline auto describe(Of<CFunction::Definition>) {
  return std::tuple(
      field("callee", &CFunction::Definition::callee),
      field("preamble", &CFunction::Definition::preamble));
}

inline auto describe(Of<CFunction>) {
  return std::tuple(
      field("name", &CFunction::name),
      field("parameters", &CFunction::parameters),
      field("results", &CFunction::results),
      field("definitions", &CFunction::definitions),
      field("span", &CFunction::span),
      field("family", &CFunction::family),
      Derived());
}

inline auto describe(Of<ReductionOperator>) {
  return std::tuple(
      field("name", &ReductionOperator::name),
      field("left", &ReductionOperator::left),
      field("right", &ReductionOperator::right),
      field("neutral", &ReductionOperator::neutral),
      field("combine", &ReductionOperator::combine),
      field("is_commutative", &ReductionOperator::is_commutative),
      field("span", &ReductionOperator::span));
}

inline auto describe(Of<Callee>) {
  return std::tuple(field("name", &Callee::name), field("kernel", &Callee::kernel));
}

inline auto describe(Of<Options>) {
  return std::tuple(
      field("write_code", &Options::write_code),
      field("edit_code", &Options::edit_code),
      field("build_options", &Options::build_options),
      field("silenced_warnings", &Options::silenced_warnings),
      field("check_schedule", &Options::check_schedule, true),
      field("check_bounds", &Options::check_bounds),
      field("resident_groups", &Options::resident_groups),
      field("group_band", &Options::group_band),
      field("out_of_bounds", &Options::out_of_bounds, Enforcement::refuse),
      field("unordered_statements", &Options::unordered_statements, Enforcement::refuse),
      field("insert_global_barriers", &Options::insert_global_barriers),
      field("index_type", &Options::index_type));
}

inline auto describe(Of<Priority>) {
  return std::tuple(field("inames", &Priority::inames), field("step", &Priority::step));
}

inline auto describe(Of<KernelData>) {
  return std::tuple(
      field("name", &KernelData::name),
      field("inames", &KernelData::inames),
      field("variables", &KernelData::variables),
      field("statements", &KernelData::statements),
      field("rules", &KernelData::rules),
      field("assumptions", &KernelData::assumptions),
      field("idle_loops", &KernelData::idle_loops),
      field("priorities", &KernelData::priorities),
      field("written_priorities", &KernelData::written_priorities),
      field("is_entry_point", &KernelData::is_entry_point, true),
      field("callees", &KernelData::callees),
      field("c_functions", &KernelData::c_functions),
      field("reduction_operators", &KernelData::reduction_operators),
      field("preambles", &KernelData::preambles),
      field("options", &KernelData::options),
      field("span", &KernelData::span));
}

// clang-format on

template <class T>
concept Described = requires { describe(Of<T>()); };

struct AnyMember {
  template <class Member>
  operator Member() const;
};

template <class Struct, std::size_t... Index>
constexpr bool has_so_many_members(std::index_sequence<Index...> /*count*/) {
  return requires { Struct{(static_cast<void>(Index), AnyMember())...}; } &&
         !requires { Struct{(static_cast<void>(Index), AnyMember())..., AnyMember()}; };
}

/// Calls `visitor` on each Field of the struct.
template <Described Struct, class Visitor>
void for_each_field(const Visitor& visitor) {
  static const auto& fields = *new auto(describe(Of<Struct>()));  // never destroyed, like the symbols
  using Fields = decltype(describe(Of<Struct>()));
  static_assert(has_so_many_members<Struct>(std::make_index_sequence<std::tuple_size_v<Fields>>()),
                "a member of this struct is missing from its describe() in compiler/ir/src/text/fields.hpp");
  const auto visit = [&]<class Each>(const Each& each) {
    if constexpr (!std::is_same_v<Each, Derived>) visitor(each);
  };
  std::apply([&](const auto&... each) { (visit(each), ...); }, fields);
}

}  // namespace loopwright::ir::text
