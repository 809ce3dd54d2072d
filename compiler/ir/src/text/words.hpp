#pragma once

// The word for each enumerator in a kernel's text. The words are a stored format: never change or reuse one.
// They are switches, so that the compiler points out a new enumerator that has none.

#include <string_view>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::ir::text {

// clang-format off
constexpr std::string_view word_for(Target value) {
  switch (value) {
    case Target::c: return "c";
    case Target::opencl: return "opencl";
    case Target::cuda: return "cuda";
  }
  return {};
}

constexpr std::string_view word_for(Kind value) {
  switch (value) {
    case Kind::literal: return "literal";
    case Kind::name: return "name";
    case Kind::load: return "load";
    case Kind::linear_load: return "linear_load";
    case Kind::index_of: return "index_of";
    case Kind::apply: return "apply";
    case Kind::call: return "call";
    case Kind::invoke: return "invoke";
    case Kind::reduce: return "reduce";
    case Kind::sub_array: return "sub_array";
    case Kind::cast: return "cast";
    case Kind::member: return "member";
    case Kind::construct: return "construct";
    case Kind::staged: return "staged";
  }
  return {};
}

constexpr std::string_view word_for(Op value) {
  switch (value) {
    case Op::add: return "add";
    case Op::subtract: return "subtract";
    case Op::multiply: return "multiply";
    case Op::divide: return "divide";
    case Op::floor_divide: return "floor_divide";
    case Op::modulo: return "modulo";
    case Op::power: return "power";
    case Op::negate: return "negate";
    case Op::shift_left: return "shift_left";
    case Op::shift_right: return "shift_right";
    case Op::bit_and: return "bit_and";
    case Op::bit_or: return "bit_or";
    case Op::bit_xor: return "bit_xor";
    case Op::bit_not: return "bit_not";
    case Op::less: return "less";
    case Op::less_equal: return "less_equal";
    case Op::greater: return "greater";
    case Op::greater_equal: return "greater_equal";
    case Op::equal: return "equal";
    case Op::not_equal: return "not_equal";
    case Op::logical_and: return "logical_and";
    case Op::logical_or: return "logical_or";
    case Op::logical_not: return "logical_not";
    case Op::select: return "select";
    case Op::minimum: return "minimum";
    case Op::maximum: return "maximum";
    case Op::truncating_divide: return "truncating_divide";
    case Op::truncating_modulo: return "truncating_modulo";
  }
  return {};
}

constexpr std::string_view word_for(Tag::Kind value) {
  switch (value) {
    case Tag::Kind::sequential: return "sequential";
    case Tag::Kind::ordered: return "ordered";
    case Tag::Kind::group: return "group";
    case Tag::Kind::local: return "local";
    case Tag::Kind::local_auto: return "local_auto";
    case Tag::Kind::unroll: return "unroll";
    case Tag::Kind::unroll_hint: return "unroll_hint";
    case Tag::Kind::ilp: return "ilp";
    case Tag::Kind::ilp_loop: return "ilp_loop";
    case Tag::Kind::vector: return "vector";
  }
  return {};
}

constexpr std::string_view word_for(Role value) {
  switch (value) {
    case Role::value_argument: return "value_argument";
    case Role::array_argument: return "array_argument";
    case Role::temporary: return "temporary";
  }
  return {};
}

constexpr std::string_view word_for(AddressSpace value) {
  switch (value) {
    case AddressSpace::automatic: return "automatic";
    case AddressSpace::private_memory: return "private_memory";
    case AddressSpace::local: return "local";
    case AddressSpace::global: return "global";
  }
  return {};
}

constexpr std::string_view word_for(AxisKind value) {
  switch (value) {
    case AxisKind::plain: return "plain";
    case AxisKind::vector: return "vector";
    case AxisKind::separate: return "separate";
  }
  return {};
}

constexpr std::string_view word_for(StatementKind value) {
  switch (value) {
    case StatementKind::assignment: return "assignment";
    case StatementKind::nop: return "nop";
    case StatementKind::local_barrier: return "local_barrier";
    case StatementKind::global_barrier: return "global_barrier";
    case StatementKind::exit_loop: return "exit_loop";
    case StatementKind::c_text: return "c_text";
  }
  return {};
}

constexpr std::string_view word_for(Duty value) {
  switch (value) {
    case Duty::written: return "written";
    case Duty::fill: return "fill";
    case Duty::drain: return "drain";
    case Duty::support: return "support";
  }
  return {};
}

constexpr std::string_view word_for(Atomicity value) {
  switch (value) {
    case Atomicity::none: return "none";
    case Atomicity::update: return "update";
    case Atomicity::initialize: return "initialize";
  }
  return {};
}

constexpr std::string_view word_for(MemoryScope value) {
  switch (value) {
    case MemoryScope::local: return "local";
    case MemoryScope::global: return "global";
    case MemoryScope::any: return "any";
  }
  return {};
}

constexpr std::string_view word_for(Enforcement value) {
  switch (value) {
    case Enforcement::refuse: return "refuse";
    case Enforcement::warn: return "warn";
    case Enforcement::ignore: return "ignore";
  }
  return {};
}

// clang-format on

}  // namespace loopwright::ir::text
