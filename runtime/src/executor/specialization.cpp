#include "executor/specialization.hpp"

#include "executor/build.hpp"
#include "loopwright/lower/lower.hpp"
#include "loopwright/runtime/warnings.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

constexpr std::size_t most_plans = 256;

void check_devices(const ir::KernelData& kernel, const Passed& passed, const Device& device) {
  for (const ir::Variable& variable : kernel.variables) {
    const Array* array = passed_array(passed, variable.name);
    if (array == nullptr || array->device() == device) continue;
    throw error(variable.span, "the array passed for '{}' is on {}, but the kernel runs on {}", variable.name,
                array->device().id(), device.id())
        .help("copy it with Array::copy_to or Executor::arrange");
  }
}

void check_inputs(const lower::Program& program, const Passed& passed) {
  for (const lower::Argument& argument : program.arguments) {
    const bool is_needed = argument.is_array ? argument.is_input : !argument.dtype.is_integer();
    if (is_needed && !passed.contains(argument.name)) throw MissingInput(argument.name, argument.span);
  }
}

/// Adds the sizes that were solved for.
void add_sizes(Binding& binding) {
  for (const lower::Argument& argument : binding.code->program().arguments) {
    if (argument.is_array || binding.values.contains(argument.name)) continue;
    try {
      const Scalar value = binding.plan->sizes.values.at(argument.name);
      binding.values.emplace(argument.name, convert_scalar(value, argument.dtype, argument.name, argument.span));
    } catch (const Error& fault) {
      throw binding.plan->sizes.explain(fault, {argument.name})
          .help(fmt::format("give '{}' a wider type with add_dtypes", argument.name));
    }
  }
}

void add_outputs(Binding& binding) {
  for (const auto& [name, layout] : binding.plan->layouts) {
    if (binding.values.contains(name)) continue;
    const lower::Argument& argument = binding.code->program().arguments.at(name);
    try {
      binding.values.emplace(name, Array(binding.code->device(), argument.dtype, layout));
    } catch (const Error& fault) {
      throw fault.note(argument.span, fmt::format("for the output '{}' of shape {}", name, layout.shape));
    }
  }
}

}  // namespace

const Module& Specialization::module() {
  const std::scoped_lock lock(mutex_);
  if (!module_) module_ = build_module(program_, device_);
  return *module_;
}

std::shared_ptr<const Plan> Specialization::plan_for(const Passed& passed) {
  std::vector<std::int64_t> key = plan_key(program_, passed);
  const std::scoped_lock lock(mutex_);
  if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
  if (plans_.size() >= most_plans) plans_.clear();
  auto plan = std::make_shared<const Plan>(make_plan(program_, passed, Strides::as_passed));
  return plans_.emplace(std::move(key), std::move(plan)).first->second;
}

Scratch Specialization::borrow_scratch() {
  const std::scoped_lock lock(mutex_);
  if (idle_scratch_.empty()) return {};
  Scratch scratch = std::move(idle_scratch_.back());
  idle_scratch_.pop_back();
  return scratch;
}

void Specialization::return_scratch(Scratch scratch) {
  const std::scoped_lock lock(mutex_);
  idle_scratch_.push_back(std::move(scratch));
}

Specializations::Specializations(Kernel kernel, Device device, const ExecutorOptions& options)
    : kernel_(std::move(kernel)), device_(std::move(device)), options_(options), interface_(kernel_) {
  if (options.backwards && device_.target() != Target::c) {
    throw error({}, "only the C target can run work-items backwards, not {}", device_.id());
  }
}

Binding Specializations::bind(const Arguments& arguments) {
  Binding binding{.values = interface_.accept(arguments, device_)};
  check_devices(*kernel_, binding.values, device_);
  Signature signature = interface_.signature_of(binding.values);
  signature.wide_offsets |= device_.target() == Target::c;
  binding.code = specialize(signature);
  check_inputs(binding.code->program(), binding.values);
  binding.plan = binding.code->plan_for(binding.values);
  if (binding.plan->needs_wide_offsets && !signature.wide_offsets) {
    signature.wide_offsets = true;  // for an output or a temporary, whose length only the plan could tell
    binding.code = specialize(signature);
    binding.plan = binding.code->plan_for(binding.values);
  }
  add_sizes(binding);
  report_warnings(binding.code->program(), *binding.plan);
  binding.code->module();
  add_outputs(binding);
  return binding;
}

Arguments Specializations::arrange(const Arguments& arguments) {
  const Binding foreseen = foresee(arguments, Inputs::required);
  Arguments arranged = arguments;
  for (const auto& [name, layout] : foreseen.plan->layouts) {
    if (const Array* array = passed_array(foreseen.values, name))
      arranged.at(name.str()) = array->copy_to(device_, layout);
  }
  return arranged;
}

Binding Specializations::foresee(const Arguments& arguments, Inputs inputs) {
  Binding binding{.values = interface_.accept(arguments, Device::host())};
  Signature signature = interface_.types_of(binding.values);
  signature.wide_offsets = device_.target() == Target::c;
  binding.code = specialize(signature);
  if (inputs == Inputs::required) check_inputs(binding.code->program(), binding.values);
  binding.plan = std::make_shared<const Plan>(make_plan(binding.code->program(), binding.values, Strides::free));
  return binding;
}

std::shared_ptr<Specialization> Specializations::specialize(const Signature& signature) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [known, code] : known_) {
    if (known == signature) return code;
  }
  return known_.emplace_back(signature, std::make_shared<Specialization>(lower_for(signature), device_)).second;
}

lower::Program Specializations::lower_for(const Signature& signature) const {
  ir::KernelData kernel = *kernel_;
  for (const auto& typed : signature.dtypes) {
    kernel.variables.edit(typed.first, [&](ir::Variable& variable) { variable.dtype = typed.second; });
  }
  for (const Symbol name : signature.offset_arrays) {
    kernel.variables.edit(name, [](ir::Variable& variable) { variable.offset_from_call = true; });
  }
  return lower::lower(kernel, {.target = device_.target(),
                               .wide_offsets = signature.wide_offsets,
                               .backwards = options_.backwards,
                               .identical_arguments = signature.identical_arrays,
                               .verify = options_.verify});
}

void Specializations::report_warnings(const lower::Program& program, const Plan& plan) {
  const auto report_once = [&](const Diagnostic& warning) {
    std::unique_lock lock(mutex_);
    const bool is_new = reported_.insert(warning.message).second;
    lock.unlock();
    if (is_new) warn(warning);
  };
  for (const Diagnostic& warning : program.warnings) report_once(warning);
  for (const auto& [sizes, warning] : program.conditional_warnings) {
    if (sizes.holds_at(plan.sizes.values)) report_once(warning);
  }
}

}  // namespace loopwright::runtime
