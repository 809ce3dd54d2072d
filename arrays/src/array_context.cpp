#include "loopwright/arrays/array_context.hpp"

#include <deque>
#include <mutex>
#include <optional>

#include "axes.hpp"
#include "loopwright/ir/kernel_text.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/transforms/loops.hpp"

namespace loopwright {
namespace {

struct Hint {
  Symbol outer, inner;  ///< there may be no inner loop
};

std::optional<Hint> hint_in_names(const ir::KernelData& kernel) {
  for (const auto& [outer, inner] : {std::pair(Symbol("iel"), Symbol("idof")), std::pair(Symbol("i0"), Symbol("i1"))}) {
    if (kernel.inames.contains(outer)) return Hint{outer, kernel.inames.contains(inner) ? inner : Symbol()};
  }
  return std::nullopt;
}

/// The first access to a tagged array whose first subscript is a loop of its statement. A second such loop is the
/// array's next subscript, or else the statement's next loop.
std::optional<Hint> hint_in_tags(const ir::KernelData& kernel, const ArgumentTags& tags) {
  std::optional<Hint> hint;
  for (const ir::Statement& statement : kernel.statements) {
    const auto loop_at = [&](const ir::Expr& load, std::size_t axis) {
      const bool is_name = axis < load->operands.size() && load[axis].is(ir::Kind::name);
      return is_name && contains(statement.loops.inames, load[axis]->symbol) ? load[axis]->symbol : Symbol();
    };
    ir::visit(ir::expand_rules(statement, kernel.rules), ir::Kind::load, [&](const ir::Expr& load) {
      const auto found = tags.find(load->symbol.str());
      if (hint || found == tags.end() || !found->second.array.contains(first_axis_is_elements)) return;
      if (!loop_at(load, 0)) return;
      const Symbols others = without(statement.loops.inames, {loop_at(load, 0)});
      const Symbol next = others.empty() ? Symbol() : others.front();
      hint = Hint{loop_at(load, 0), contains(others, loop_at(load, 1)) ? loop_at(load, 1) : next};
    });
  }
  return hint;
}

ArgumentTags tags_of(const Arguments& arguments) {
  ArgumentTags tags;
  for (const auto& [name, value] : arguments) {
    const Array* array = std::get_if<Array>(&value);
    if (array != nullptr && array->tags() != ArrayTags()) tags.emplace(name, array->tags());
  }
  return tags;
}

/// A transformed kernel, and its launches that may be unfinished.
class Transformed {
 public:
  explicit Transformed(Executor executor) : executor_(std::move(executor)) {}

  const Executor& executor() const { return executor_; }

  /// Waits until only `ahead` launches are left, this one among them.
  void add_launch(Event launch, std::size_t ahead) {
    const std::scoped_lock lock(mutex_);
    launches_.push_back(std::move(launch));
    for (; launches_.size() > ahead; launches_.pop_front()) launches_.front().wait();
  }

 private:
  const Executor executor_;
  std::mutex mutex_;
  std::deque<Event> launches_;
};

}  // namespace

Array tag(const Array& array, const std::string& name) {
  ArrayTags tags = array.tags();
  tags.array.insert(name);
  return array.with_tags(std::move(tags));
}

Array tag_axis(const Array& array, int axis, const std::string& name) {
  ArrayTags tags = array.tags();
  tags.axes[arrays::checked_axis(axis, array.ndim())].insert(name);
  return array.with_tags(std::move(tags));
}

Kernel default_transform(const Kernel& kernel, const ArgumentTags& tags) {
  const auto is_parallel = [](const ir::Iname& iname) { return iname.tag.is_hardware(); };
  if (kernel->inames.empty() || any_of(kernel->inames, is_parallel)) return kernel;
  std::optional<Hint> hint = hint_in_names(*kernel);
  if (!hint) hint = hint_in_tags(*kernel, tags);
  if (!hint) {
    throw error(kernel->span, "the array context cannot tell which loops of '{}' should run in parallel", kernel.name())
        .help(fmt::format("name them 'iel' and 'idof' or 'i0' and 'i1', tag an argument '{}', or give the context a "
                          "transform of your own",
                          first_axis_is_elements));
  }
  const CallSite site(kernel->span);
  const Kernel groups = tag_inames(kernel, {{hint->outer.str(), "g.0"}}, {}, site);
  return hint->inner ? split_iname(groups, hint->inner.str(), 16, {.inner_tag = "l.0"}, site) : groups;
}

class ArrayContext::State {
 public:
  State(Device given_device, ArrayContextOptions given_options)
      : device(std::move(given_device)), options(std::move(given_options)) {}

  std::shared_ptr<Transformed> transformed(const Kernel& kernel, const ArgumentTags& tags) {
    if (std::shared_ptr<Transformed> known = find(kernel, tags)) return known;
    // No lock is held, since the hook may call the context.
    auto made = std::make_shared<Transformed>(Executor(options.transform(kernel, tags), device));
    const std::scoped_lock lock(mutex_);
    known_.push_back({kernel, stable_hash(kernel), tags, made});
    return made;
  }

  const Device device;
  const ArrayContextOptions options;

 private:
  struct Entry {
    Kernel kernel;
    std::uint64_t hash;
    ArgumentTags tags;
    std::shared_ptr<Transformed> transformed;
  };

  std::shared_ptr<Transformed> find(const Kernel& kernel, const ArgumentTags& tags) {
    const std::scoped_lock lock(mutex_);
    for (const Entry& entry : known_) {
      if (&*entry.kernel == &*kernel && entry.tags == tags) return entry.transformed;
    }
    // The caller may make the same kernel anew for each call.
    const std::uint64_t hash = stable_hash(kernel);
    for (const Entry& entry : known_) {
      if (entry.hash == hash && entry.tags == tags && entry.kernel == kernel) return entry.transformed;
    }
    return nullptr;
  }

  std::mutex mutex_;
  std::vector<Entry> known_;
};

ArrayContext::ArrayContext(Device device, ArrayContextOptions options) {
  if (options.launches_ahead < 0) {
    throw error({}, "the host cannot run {} launches ahead", options.launches_ahead).because(Cause::wrong_value);
  }
  if (!options.transform) options.transform = default_transform;
  state_ = std::make_shared<State>(std::move(device), std::move(options));
}

const Device& ArrayContext::device() const { return state_->device; }

ArrayContext ArrayContext::clone() const { return ArrayContext(device(), state_->options); }

Array ArrayContext::empty(Shape shape, DType dtype, Order order) const {
  return loopwright::empty(device(), std::move(shape), dtype, order);
}

Array ArrayContext::zeros(Shape shape, DType dtype, Order order) const {
  return loopwright::zeros(device(), std::move(shape), dtype, order);
}

FrozenArray ArrayContext::freeze(const Array& array) const {
  array.device().finish();
  if (array.device() != device()) device().finish();
  return FrozenArray(array);
}

Array ArrayContext::thaw(const FrozenArray& frozen) const {
  const Array& array = frozen.array_;
  if (array.device().shares_memory_with(device())) return array.on(device());
  return array.copy_to(device(), arrays::packed_like(array.shape(), {array})).with_tags(array.tags());
}

Outputs ArrayContext::call(const Kernel& kernel, const Arguments& arguments, const Caller& caller) const {
  const std::shared_ptr<Transformed> transformed = state_->transformed(kernel, tags_of(arguments));
  std::optional<Outputs> outputs;
  const Event launch = device().record([&] { outputs.emplace(transformed->executor()(arguments, caller)); });
  transformed->add_launch(launch, static_cast<std::size_t>(state_->options.launches_ahead));
  return *std::move(outputs);
}

}  // namespace loopwright
