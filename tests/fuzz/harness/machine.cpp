#include "machine.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <stdexcept>

#include "arithmetic.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "memory.hpp"

namespace loopwright::fuzz {
namespace {

using ir::Expr;
using ir::Op;
using lower::Tree;

constexpr std::int64_t most_statements = 5'000'000;

/// Names with their values. The latest of a name hides the earlier ones.
template <class T>
using Stack = std::vector<std::pair<Symbol, T>>;

template <class T>
T* latest(Stack<T>& stack, Symbol name) {
  const auto found = std::find_if(stack.rbegin(), stack.rend(), [&](const auto& entry) { return entry.first == name; });
  return found != stack.rend() ? &found->second : nullptr;
}

/// A work-item. The host is one too, and on the C target the only one.
struct Item {
  struct Copy {
    Symbol buffer;
    std::int64_t offset = 0, value = 0;
  };

  std::int64_t number = 0;
  Stack<std::int64_t> names;
  Stack<Cells> buffers;
  std::deque<std::vector<Copy>> batches{{}};  ///< of unfinished copies; the last is still open
};
using Items = std::vector<Item*>;

/// One work-item's iterations of a loop.
struct Turns {
  Item* item = nullptr;
  std::int64_t first = 0, count = 0, delay = 0;
};

bool holds_barrier(const Tree& tree) {
  return tree.kind == Tree::Kind::barrier || any_of(tree.body, holds_barrier) || any_of(tree.otherwise, holds_barrier);
}

/// Runs a group in step: each tree on all the work-items that reach it, and then the next.
class Machine {
 public:
  Machine(const lower::Program& program, const Bindings& sizes, bool backwards, RacingReads& racing)
      : program_(program), backwards_(backwards), racing_(racing) {
    for (const auto& [size, value] : sizes) host_.names.emplace_back(Symbol(size), value);
  }

  Tables run(Tables arguments) {
    for (const lower::Buffer& buffer : program_.buffers) {
      if (buffer.space == ir::AddressSpace::global && !buffer.is_argument) allocate(buffer, shared_);
    }
    for (auto& [array, table] : arguments) {
      const std::vector<std::size_t> offsets = offsets_of(array, table);
      Cells cells(offsets.empty() ? 0 : *std::max_element(offsets.begin(), offsets.end()) + 1);
      for (std::size_t at = 0; at < offsets.size(); ++at) cells[offsets[at]].value = table.values[at];
      shared_.emplace_back(Symbol(array), std::move(cells));
    }
    run(program_.host, {&host_});
    for (auto& [array, table] : arguments) {
      const std::vector<std::size_t> offsets = offsets_of(array, table);
      const Cells& cells = *latest(shared_, Symbol(array));
      for (std::size_t at = 0; at < offsets.size(); ++at)
        table.values[at] = static_cast<std::int32_t>(cells[offsets[at]].value);
    }
    return arguments;
  }

 private:
  /// Where the program wants each element of an argument.
  std::vector<std::size_t> offsets_of(const std::string& array, const Table& table) {
    const lower::Argument& argument = program_.arguments.at(Symbol(array));
    std::vector<std::size_t> offsets{0};
    for (std::size_t axis = 0; axis < table.shape.size(); ++axis) {
      const std::int64_t stride = evaluate(argument.strides[axis], host_);
      std::vector<std::size_t> longer;
      for (const std::size_t start : offsets) {
        for (std::int64_t at = 0; at < table.shape[axis]; ++at)
          longer.push_back(start + static_cast<std::size_t>(at * stride));
      }
      offsets = std::move(longer);
    }
    return offsets;
  }

  void allocate(const lower::Buffer& buffer, Stack<Cells>& owner) {
    if (buffer.storage) return;
    // Shared storage is counted in wide units, and its views hold 32-bit integers.
    const std::size_t cells = buffer.dtype.is_integer() ? 1 : std::max<std::size_t>(buffer.dtype.size() / 4, 1);
    const std::int64_t length = buffer.length ? std::max<std::int64_t>(evaluate(buffer.length, host_), 0) : 1;
    Cell fresh;
    if (buffer.initializer) fresh.value = 0;  // no random kernel has one of its own
    owner.emplace_back(buffer.name, Cells(cells * static_cast<std::size_t>(length), fresh));
  }

  Cell& cell_of(const lower::Buffer& buffer, std::int64_t offset, Item& item) {
    const bool is_private = buffer.space == ir::AddressSpace::private_memory;
    Cells* const cells = latest(is_private ? item.buffers : shared_, buffer.storage ? buffer.storage : buffer.name);
    if (cells == nullptr) throw std::runtime_error(fmt::format("'{}' is not declared", buffer.name));
    if (offset < 0 || offset >= std::ssize(*cells))
      throw std::runtime_error(fmt::format("offset {} is outside the {} of '{}'", offset, cells->size(), buffer.name));
    return (*cells)[static_cast<std::size_t>(offset)];
  }

  bool may_race(const lower::Buffer& buffer) const {
    return program_.target != Target::c && buffer.is_written && buffer.space != ir::AddressSpace::private_memory;
  }

  Visit visit_by(const Item& item, const lower::Buffer& buffer) const {
    return {launches_,
            group_,
            item.number,
            buffer.space == ir::AddressSpace::global ? fences_ : barriers_,
            buffer.name == atomic_target_,
            reads_};
  }

  std::int64_t offset_of(const Expr& load, Item& item) { return load->operands.empty() ? 0 : evaluate(load[0], item); }

  std::int64_t read(const Expr& load, Item& item) {
    const lower::Buffer& buffer = program_.buffers.at(load->symbol);
    const std::int64_t offset = offset_of(load, item);
    Cell& cell = cell_of(buffer, offset, item);
    if (!may_race(buffer)) return cell.value;
    ++reads_;
    cell.note_read(visit_by(item, buffer), racing_);
    return racing_.contains(reads_) ? Cell::garbage : cell.value;
  }

  void write(const Item::Copy& copy, Item& item) {
    const lower::Buffer& buffer = program_.buffers.at(copy.buffer);
    Cell& cell = cell_of(buffer, copy.offset, item);
    if (may_race(buffer) && cell.note_write(visit_by(item, buffer), copy.value, racing_))
      throw Race(fmt::format("a write of '{}' at offset {} races", buffer.name, copy.offset));
    cell.value = copy.value;
  }

  /// `shuffle(mask, value, distance)`. The mask is a whole warp, or a call that names the width of a row.
  std::int64_t shuffle(const Expr& call, Item& item) {
    const std::int64_t width = call[0].is(ir::Kind::call) ? evaluate(call[0][0], item) : 32;
    const Items row = filtered(*present_, [&](Item* other) { return other->number / width == item.number / width; });
    if (std::ssize(row) != width) throw Race("only part of a warp reaches a shuffle");
    return evaluate(call[1], *row.at(static_cast<std::size_t>((item.number % width) ^ evaluate(call[2], item))));
  }

  std::int64_t evaluate(const Expr& expr, Item& item) {
    if (const auto literal = expr.is(ir::Kind::literal) ? std::get_if<std::int64_t>(&expr->value) : nullptr)
      return *literal;
    if (const auto* const value = expr.is(ir::Kind::name) ? latest(item.names, expr->symbol) : nullptr) return *value;
    if (expr.is(ir::Kind::load)) return read(expr, item);
    if (expr.is(ir::Kind::cast)) return fit(evaluate(expr[0], item), expr->dtype);
    if (expr.is(ir::Kind::call) && expr->symbol.str().starts_with("shuffle")) return shuffle(expr, item);
    if (!expr.is(ir::Kind::apply)) throw std::runtime_error(fmt::format("'{}' has no value", expr));
    const std::int64_t first = evaluate(expr[0], item);
    if (expr.is(Op::select)) return evaluate(expr[first != 0 ? 1 : 2], item);
    if (expr.is(Op::logical_and)) return first != 0 ? evaluate(expr[1], item) : 0;
    if (expr.is(Op::logical_or)) return first != 0 ? 1 : evaluate(expr[1], item);
    if (expr.is(Op::logical_not)) return first == 0 ? 1 : 0;
    return fit(expr.is(Op::negate) ? -first : calculate(expr->op, first, evaluate(expr[1], item)), expr->dtype);
  }

  void assign(const Tree& tree, Item& item) {
    const Expr& target = tree.targets.front();
    atomic_target_ = tree.atomicity != ir::Atomicity::none ? target->symbol : Symbol();
    Item::Copy copy{target->symbol, offset_of(target, item), evaluate(tree.value, item)};
    // An asynchronous copy may land at any time until it is awaited.
    if (tree.is_asynchronous || is_in_asynchronous_loop_) {
      item.batches.back().push_back(copy);
      copy.value = Cell::garbage;
    }
    write(copy, item);
    atomic_target_ = {};
  }

  void await_copies(Item& item, std::int64_t unfinished) {
    for (; std::ssize(item.batches) > unfinished + 1; item.batches.pop_front()) {
      for (const Item::Copy& copy : item.batches.front()) write(copy, item);
    }
  }

  /// A printer takes the first lane's address for all lanes.
  void require_unit_strides(const Tree& loop, Item& item) {
    const auto offset_at = [&](const Expr& load, std::int64_t lane) {
      item.names.emplace_back(loop.name, lane);
      const std::int64_t offset = offset_of(load, item);
      item.names.pop_back();
      return offset;
    };
    const auto check = [&](const Expr& node) {
      if (!node.is(ir::Kind::load) || !contains(ir::free_names(node), loop.name)) return;
      for (std::int64_t lane = 1; lane < loop.count; ++lane) {
        if (offset_at(node, lane) != offset_at(node, 0) + lane)
          throw std::runtime_error(fmt::format("the lanes of {} are not adjacent", node));
      }
    };
    ir::visit(loop.body.front().targets.front(), check);
    ir::visit(loop.body.front().value, check);
  }

  std::vector<Turns> turns_in(const Tree& loop, const Items& items) {
    std::vector<Turns> all;
    std::int64_t earliest = INT64_MAX;
    for (Item* const item : items) {
      const std::int64_t first = evaluate(loop.lower, *item);
      const std::int64_t span = (evaluate(loop.upper, *item) - first) * (loop.step > 0 ? 1 : -1);
      if (span < 0) continue;
      all.push_back({item, first, (span / std::abs(loop.step)) + 1});
      earliest = std::min(earliest, first);
    }
    // At a barrier all must have taken as many turns; at a shuffle those who start early catch up with the others.
    if (loop.step > 0 && all.size() > 1 && !holds_barrier(loop)) {
      for (Turns& own : all) own.delay = (own.first - earliest) / loop.step;
    }
    return all;
  }

  void run_loop(const Tree& loop, const Items& items) {
    const bool is_vector = loop.loop_kind == lower::LoopKind::vector;
    const bool is_reversed = backwards_ && (is_vector || loop.loop_kind == lower::LoopKind::simd);
    is_in_asynchronous_loop_ = loop.is_asynchronous;
    const std::vector<Turns> all = turns_in(loop, items);
    for (std::int64_t now = 0; any_of(all, [&](const Turns& own) { return now < own.delay + own.count; }); ++now) {
      Items inside;
      for (const auto& [item, first, count, delay] : all) {
        const std::int64_t turn = now - delay;
        if (turn < 0 || turn >= count) continue;
        if (is_vector && turn == 0) require_unit_strides(loop, *item);
        inside.push_back(item);
        item->names.emplace_back(loop.name, first + ((is_reversed ? count - 1 - turn : turn) * loop.step));
      }
      run(loop.body, inside);
      for (Item* const item : inside) item->names.pop_back();
    }
    is_in_asynchronous_loop_ = false;
  }

  void run_branch(const Tree& branch, const Items& items) {
    Items holds, fails;
    for (Item* const item : items) (evaluate(branch.value, *item) != 0 ? holds : fails).push_back(item);
    run(branch.body, holds);
    run(branch.otherwise, fails);
  }

  void declare(const lower::Buffer& buffer, const Items& items) {
    if (buffer.space != ir::AddressSpace::private_memory) return allocate(buffer, shared_);
    for (Item* const item : items) allocate(buffer, item->buffers);
  }

  void pass_barrier(const Tree& barrier, const Items& items) {
    if (std::ssize(items) != group_size_) throw Race("only part of a group reaches a barrier");
    ++barriers_;
    if (barrier.fences_global) ++fences_;
  }

  void run_alone(const Tree& tree, Item& item) {
    switch (tree.kind) {
      case Tree::Kind::define:
        return item.names.push_back({tree.name, evaluate(tree.value, item)});
      case Tree::Kind::assign:
        return assign(tree, item);
      case Tree::Kind::commit_copies:
        return item.batches.push_back({});
      case Tree::Kind::await_copies:
        return await_copies(item, tree.count);
      case Tree::Kind::launch:
        return launch(program_.launches.at(static_cast<std::size_t>(tree.count)));
      default:
        throw std::runtime_error("a statement that no random kernel has");
    }
  }

  void run(const Tree& tree, const Items& items) {
    if ((statements_ += std::ssize(items)) > most_statements) throw std::runtime_error("the program does not end");
    switch (tree.kind) {
      case Tree::Kind::loop:
        return run_loop(tree, items);
      case Tree::Kind::branch:
        return run_branch(tree, items);
      case Tree::Kind::declare:
        return declare(program_.buffers.at(tree.name), items);
      case Tree::Kind::barrier:
        return pass_barrier(tree, items);
      default:
        present_ = &items;
        for (Item* const item : items) run_alone(tree, *item);
    }
  }

  /// What the trees define and declare ends with them.
  void run(const lower::Trees& trees, const Items& items) {
    if (items.empty()) return;
    const std::size_t names = items[0]->names.size(), own = items[0]->buffers.size(), shared = shared_.size();
    for (const Tree& tree : trees) run(tree, items);
    shared_.resize(shared);
    for (Item* const item : items) {
      item->names.resize(names);
      item->buffers.resize(own);
    }
  }

  /// Gives the three indices of the point `number` of a box their names.
  static void name_indices(Item& item, const std::array<Symbol, 3>& names, const std::array<std::int64_t, 3>& box,
                           std::int64_t number) {
    for (std::size_t axis = 0; axis < box.size(); number /= box.at(axis++))
      item.names.emplace_back(names.at(axis), number % box.at(axis));
  }

  void launch(const lower::Launch& function) {
    std::array<std::int64_t, 3> groups{};
    std::ranges::transform(function.groups, groups.begin(),
                           [&](const Expr& count) { return count ? evaluate(count, host_) : 1; });
    if (std::ranges::min(groups) < 1) return;
    if (program_.target == Target::c) return run(function.body, {&host_});
    ++launches_;
    group_size_ = function.group_size[0] * function.group_size[1] * function.group_size[2];
    for (group_ = 0; group_ < groups[0] * groups[1] * groups[2]; ++group_) {
      std::vector<Item> group(static_cast<std::size_t>(group_size_), {.names = host_.names});
      Items items;
      for (Item& item : group) {
        item.number = std::ssize(items);
        name_indices(item, function.group_index, groups, group_);
        name_indices(item, function.local_index, function.group_size, item.number);
        items.push_back(&item);
      }
      run(function.body, items);
    }
  }

  const lower::Program& program_;
  bool backwards_;
  RacingReads& racing_;
  Item host_;
  Stack<Cells> shared_;  ///< global buffers, and the local ones of the group that is running
  std::int64_t launches_ = 0, group_ = 0, group_size_ = 1, barriers_ = 0, fences_ = 0, reads_ = 0, statements_ = 0;
  const Items* present_ = nullptr;  ///< the work-items that run the present statement
  Symbol atomic_target_;
  bool is_in_asynchronous_loop_ = false;
};

}  // namespace

Tables execute(const lower::Program& program, const Bindings& sizes, const Tables& arguments, bool backwards) {
  RacingReads racing;
  Tables results = Machine(program, sizes, backwards, racing).run(arguments);
  // A prefetch may read more than is used. So reads that race get garbage, which must not reach the results.
  return racing.empty() ? std::move(results) : Machine(program, sizes, backwards, racing).run(arguments);
}

}  // namespace loopwright::fuzz
