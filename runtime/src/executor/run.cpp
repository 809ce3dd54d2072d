// Runs a program's host tree: the loops and branches around its launches.

#include "executor/build.hpp"
#include "executor/specialization.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/runtime/in_call.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::runtime {
namespace {

using lower::Tree;

class Run {
 public:
  Run(const Binding& binding, Workspace& workspace)
      : binding_(binding),
        program_(binding.code->program()),
        module_(binding.code->module()),
        workspace_(workspace),
        device_(binding.device),
        queue_(device_.queue()) {}

  void run() {
    for (const auto& [name, value] : binding_.plan->sizes.values) workspace_.integers[name] = value;
    if (!binding_.plan->scratch_bytes.empty()) claim_buffers();
    for (const auto& [name, bytes] : binding_.plan->scratch_bytes) prepare_temporary(name, bytes);
    run_trees(program_.host);
    if (workspace_.temporaries.contains(program_.fault_buffer)) check_faults();
  }

 private:
  /// Those of another queue go back to their allocator, which knows when that queue is done with them.
  void claim_buffers() {
    if (workspace_.queue.lock().get() == &queue_) return;
    workspace_.temporaries.clear();
    workspace_.initial_values.clear();
    workspace_.queue = queue_.weak_from_this();
  }

  void prepare_temporary(Symbol name, std::size_t bytes) {
    auto& temporaries = workspace_.temporaries;
    if (!temporaries.contains(name) || temporaries.at(name).size() < bytes) {
      temporaries.erase(name);
      temporaries.emplace(name, allocate(name, bytes));
    }
    const auto& initializer = program_.buffers.at(name).initializer;
    if (initializer) device_.copy(temporaries.at(name), 0, initial_values(name, *initializer), 0, initializer->size());
    if (name == program_.fault_buffer) device_.clear(temporaries.at(name));
  }

  const Buffer& initial_values(Symbol name, std::span<const std::byte> bytes) {
    if (!workspace_.initial_values.contains(name)) {
      const Buffer buffer = allocate(name, bytes.size());
      device_.write(buffer, 0, bytes);
      workspace_.initial_values.emplace(name, buffer);
    }
    return workspace_.initial_values.at(name);
  }

  Buffer allocate(Symbol temporary, std::size_t bytes) const {
    return amending_errors(
        [&] { return device_.allocate(bytes); },
        [&](const Error& fault) { return fault.note({}, fmt::format("for the temporary '{}'", temporary)); });
  }

  std::int64_t evaluate(const ir::Expr& expr) const {
    if (const std::optional<std::int64_t> value = ir::evaluate(expr, workspace_.integers)) return *value;
    throw error(expr->span, "the host cannot compute {}, which decides what to launch", expr);
  }

  /// False if the trees left the loop around them.
  bool run_trees(const lower::Trees& trees) {
    return all_of(trees, [&](const Tree& tree) { return run_tree(tree); });
  }

  bool run_tree(const Tree& tree) {
    switch (tree.kind) {
      case Tree::Kind::launch:
        launch(static_cast<std::size_t>(tree.count));
        return true;
      case Tree::Kind::loop:
        run_loop(tree);
        return true;
      case Tree::Kind::define:
        define(tree.name, evaluate(tree.value));
        return true;
      case Tree::Kind::branch:
        return run_trees(evaluate(tree.value) != 0 ? tree.body : tree.otherwise);
      case Tree::Kind::exit:
        return false;
      default:
        throw internal_error("the host's tree holds a statement for the device");
    }
  }

  void run_loop(const Tree& loop) {
    const std::int64_t last = loop.upper ? evaluate(loop.upper) : INT64_MAX;
    for (std::int64_t at = evaluate(loop.lower); loop.step > 0 ? at <= last : at >= last; at += loop.step) {
      define(loop.name, at);
      if (!run_trees(loop.body)) break;
    }
  }

  void define(Symbol name, std::int64_t value) {
    workspace_.integers[name] = value;
    workspace_.host_variables.insert_or_assign(name, Scalar::of(program_.index_type, value));
  }

  Parameter parameter(Symbol name) const {
    const ArgumentValue* value = binding_.find(name);
    if (const Array* array = std::get_if<Array>(value)) return array->buffer().memory().as_parameter(queue_);
    if (value == nullptr && workspace_.temporaries.contains(name))
      return workspace_.temporaries.at(name).memory().as_parameter(queue_);
    const Scalar& scalar = value != nullptr ? std::get<Scalar>(*value) : workspace_.host_variables.at(name);
    return {scalar.data(), scalar.dtype().size()};
  }

  void add_tensor_maps(const lower::Launch& launch) const {
    workspace_.tensor_maps.resize(launch.tensor_maps.size());
    for (std::size_t at = 0; at < launch.tensor_maps.size(); ++at) {
      const lower::TensorMap& map = launch.tensor_maps[at];
      EncodedTensorMap& encoded = workspace_.tensor_maps[at];
      module_.encode({map, parameter(map.array), program_.buffers.at(map.array).dtype.size(), workspace_.integers},
                     encoded);
      workspace_.parameters.add({&encoded, sizeof encoded});
    }
  }

  void launch(std::size_t which) const {
    const lower::Launch& launch = program_.launches[which];
    Grid groups{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      groups[axis] = launch.groups[axis] ? evaluate(launch.groups[axis]) : 1;
      if (groups[axis] < 1) return;
    }
    check_grid(groups);
    workspace_.parameters.clear();
    for (const Symbol name : launch.parameters) workspace_.parameters.add(parameter(name));
    add_tensor_maps(launch);
    try {
      module_.launch(queue_, which, groups, launch.group_size, workspace_.parameters);
    } catch (const GroupTooLarge&) {
      throw group_error(launch, fmt::format("{} cannot run so many of this kernel", device_.id()));
    }
  }

  void check_grid(const Grid& groups) const {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (groups[axis] <= device_.limits().groups[axis]) continue;
      throw error({}, "this call needs {} groups along g.{}, but {} runs at most {}", groups[axis], axis, device_.id(),
                  device_.limits().groups[axis])
          .help("put the longest loop on g.0, or give each group more work");
    }
  }

  void check_faults() const {
    std::array<std::int64_t, 3> fault{};
    device_.read(workspace_.temporaries.at(program_.fault_buffer), 0, std::as_writable_bytes(std::span(fault)));
    const auto [site, subscript, extent] = fault;
    if (site == 0) return;
    const lower::CheckedSubscript& checked = program_.checked_subscripts.at(static_cast<std::size_t>(site - 1));
    throw error(checked.span, "the subscript {} is out of bounds for axis {} of '{}', which has length {}", subscript,
                checked.axis, checked.array, extent);
  }

  const Binding& binding_;
  const lower::Program& program_;
  const Module& module_;
  Workspace& workspace_;
  const Device& device_;
  Queue& queue_;
};

}  // namespace

void run(const Binding& binding) {
  for (const lower::Buffer& buffer : binding.code->program().buffers) {
    if (buffer.is_argument && buffer.is_written) binding.array(buffer.name)->prepare_write();
  }
  Run(binding, *binding.code->borrow_workspace()).run();
}

}  // namespace loopwright::runtime
