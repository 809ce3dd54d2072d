#include "machine.hpp"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "loopwright/support/format.hpp"

namespace loopwright::fuzz {
namespace {

using ir::Expr;
using ir::Op;
using lower::Tree;

/// What memory holds before it is written: wrong enough to show in any result that depends on it.
constexpr std::int64_t garbage = 0x2BADF00D;
constexpr std::int64_t most_statements = 50'000'000;

std::int64_t fit(std::int64_t value, DType dtype) {
  if (dtype == DType::boolean()) return value != 0 ? 1 : 0;
  return dtype == DType::int32() ? static_cast<std::int32_t>(value) : value;
}

std::int64_t calculate(Op op, std::int64_t left, std::int64_t right) {
  const bool divides =
      op == Op::floor_divide || op == Op::modulo || op == Op::truncating_divide || op == Op::truncating_modulo;
  if (divides && right == 0) throw std::runtime_error("a division by zero");
  // clang-format off
  switch (op) {
    case Op::add: return left + right;
    case Op::subtract: return left - right;
    case Op::multiply: return left * right;
    case Op::truncating_divide: return left / right;
    case Op::truncating_modulo: return left % right;
    case Op::modulo: return ((left % right) + right) % right;
    case Op::floor_divide: return (left - calculate(Op::modulo, left, right)) / right;
    case Op::shift_left: return left << right;
    case Op::shift_right: return left >> right;
    case Op::bit_and: return left & right;
    case Op::bit_or: return left | right;
    case Op::bit_xor: return left ^ right;
    case Op::minimum: return std::min(left, right);
    case Op::maximum: return std::max(left, right);
    case Op::less: return left < right ? 1 : 0;
    case Op::less_equal: return left <= right ? 1 : 0;
    case Op::greater: return left > right ? 1 : 0;
    case Op::greater_equal: return left >= right ? 1 : 0;
    case Op::equal: return left == right ? 1 : 0;
    case Op::not_equal: return left != right ? 1 : 0;
    default: throw std::runtime_error("an operator that no random kernel has");
  }
  // clang-format on
}

class Machine {
 public:
  Machine(const lower::Program& program, const Bindings& sizes, bool backwards)
      : program_(program), backwards_(backwards) {
    for (const auto& [size, value] : sizes) names_[Symbol(size)] = value;
  }

  Tables run(Tables arguments) {
    for (const lower::Buffer& buffer : program_.buffers) {
      if (buffer.space == ir::AddressSpace::global && !buffer.is_argument) allocate(buffer.name);
    }
    for (auto& [array, table] : arguments) {
      const std::vector<std::size_t> offsets = offsets_of(array, table);
      std::vector<std::int64_t>& memory = memory_[Symbol(array)];
      memory.assign(offsets.empty() ? 0 : *std::max_element(offsets.begin(), offsets.end()) + 1, garbage);
      for (std::size_t at = 0; at < offsets.size(); ++at) memory[offsets[at]] = table.values[at];
    }
    run(program_.host);
    for (auto& [array, table] : arguments) {
      const std::vector<std::size_t> offsets = offsets_of(array, table);
      const std::vector<std::int64_t>& memory = memory_[Symbol(array)];
      for (std::size_t at = 0; at < offsets.size(); ++at)
        table.values[at] = static_cast<std::int32_t>(memory[offsets[at]]);
    }
    return arguments;
  }

 private:
  /// Where the program wants each element of an argument.
  std::vector<std::size_t> offsets_of(const std::string& array, const Table& table) {
    const lower::Argument& argument = program_.arguments.at(Symbol(array));
    std::vector<std::size_t> offsets{0};
    for (std::size_t axis = 0; axis < table.shape.size(); ++axis) {
      const std::int64_t stride = evaluate(argument.strides[axis]);
      std::vector<std::size_t> longer;
      for (const std::size_t start : offsets) {
        for (std::int64_t at = 0; at < table.shape[axis]; ++at)
          longer.push_back(start + static_cast<std::size_t>(at * stride));
      }
      offsets = std::move(longer);
    }
    return offsets;
  }

  void allocate(Symbol name) {
    const lower::Buffer& buffer = program_.buffers.at(name);
    if (buffer.storage) return;
    // Shared storage is counted in wide units, and its views hold 32-bit integers.
    const std::size_t cells = buffer.dtype.is_integer() ? 1 : std::max<std::size_t>(buffer.dtype.size() / 4, 1);
    const std::int64_t length = buffer.length ? std::max<std::int64_t>(evaluate(buffer.length), 0) : 1;
    memory_[name].assign(cells * static_cast<std::size_t>(length), garbage);
  }

  std::int64_t& element(const Expr& load) {
    const std::int64_t offset = load->operands.empty() ? 0 : evaluate(load[0]);
    const Symbol storage = program_.buffers.at(load->symbol).storage;
    std::vector<std::int64_t>& memory = memory_[storage ? storage : load->symbol];
    if (offset < 0 || offset >= static_cast<std::int64_t>(memory.size())) {
      throw std::runtime_error(fmt::format("{} is at offset {} of {} elements", load, offset, memory.size()));
    }
    return memory[static_cast<std::size_t>(offset)];
  }

  std::int64_t evaluate(const Expr& expr) {
    if (const auto literal = expr.is(ir::Kind::literal) ? std::get_if<std::int64_t>(&expr->value) : nullptr)
      return *literal;
    if (expr.is(ir::Kind::name) && names_.contains(expr->symbol)) return names_.at(expr->symbol);
    if (expr.is(ir::Kind::load)) return element(expr);
    if (expr.is(ir::Kind::cast)) return fit(evaluate(expr[0]), expr->dtype);
    if (!expr.is(ir::Kind::apply)) throw std::runtime_error(fmt::format("'{}' has no value", expr));
    const std::int64_t first = evaluate(expr[0]);
    if (expr.is(Op::select)) return evaluate(expr[first != 0 ? 1 : 2]);
    if (expr.is(Op::logical_and)) return first != 0 ? evaluate(expr[1]) : 0;
    if (expr.is(Op::logical_or)) return first != 0 ? 1 : evaluate(expr[1]);
    if (expr.is(Op::logical_not)) return first == 0 ? 1 : 0;
    return fit(expr.is(Op::negate) ? -first : calculate(expr->op, first, evaluate(expr[1])), expr->dtype);
  }

  /// Runs `body` with a name bound, and then gives the name its earlier meaning back.
  template <class Body>
  void with_name(Symbol name, std::int64_t value, const Body& body) {
    auto hidden = names_.extract(name);
    names_[name] = value;
    body();
    names_.erase(name);
    names_.insert(std::move(hidden));
  }

  void run_loop(const Tree& loop) {
    const std::int64_t first = evaluate(loop.lower);
    const std::int64_t span = (evaluate(loop.upper) - first) * (loop.step > 0 ? 1 : -1);
    const std::int64_t count = span < 0 ? 0 : (span / std::abs(loop.step)) + 1;
    const bool is_reversed =
        backwards_ && (loop.loop_kind == lower::LoopKind::simd || loop.loop_kind == lower::LoopKind::vector);
    for (std::int64_t at = 0; at < count; ++at) {
      with_name(loop.name, first + ((is_reversed ? count - 1 - at : at) * loop.step), [&] { run(loop.body); });
    }
  }

  void run(const lower::Trees& trees, std::size_t from = 0) {
    for (std::size_t at = from; at < trees.size(); ++at) {
      if (++statements_ > most_statements) throw std::runtime_error("the program does not end");
      const Tree& tree = trees[at];
      switch (tree.kind) {
        case Tree::Kind::loop:
          run_loop(tree);
          break;
        case Tree::Kind::branch:
          run(evaluate(tree.value) != 0 ? tree.body : tree.otherwise);
          break;
        case Tree::Kind::define:
          return with_name(tree.name, evaluate(tree.value), [&] { run(trees, at + 1); });
        case Tree::Kind::declare:
          return run_with_buffer(tree.name, trees, at + 1);
        case Tree::Kind::assign:
          element(tree.targets.front()) = evaluate(tree.value);
          break;
        case Tree::Kind::launch:
          launch(program_.launches.at(static_cast<std::size_t>(tree.count)));
          break;
        default:
          throw std::runtime_error("a statement that no random kernel has on the C target");
      }
    }
  }

  void run_with_buffer(Symbol name, const lower::Trees& trees, std::size_t from) {
    std::vector<std::int64_t> hidden = std::move(memory_[name]);
    allocate(name);
    run(trees, from);
    memory_[name] = std::move(hidden);
  }

  void launch(const lower::Launch& function) {
    const auto is_empty = [&](const Expr& groups) { return groups && evaluate(groups) < 1; };
    if (std::none_of(function.groups.begin(), function.groups.end(), is_empty)) run(function.body);
  }

  const lower::Program& program_;
  bool backwards_;
  std::unordered_map<Symbol, std::int64_t> names_;
  std::unordered_map<Symbol, std::vector<std::int64_t>> memory_;
  std::int64_t statements_ = 0;
};

}  // namespace

Tables execute(const lower::Program& program, const Bindings& sizes, Tables arguments, bool backwards) {
  return Machine(program, sizes, backwards).run(std::move(arguments));
}

}  // namespace loopwright::fuzz
