#include "loopwright/runtime/executor.hpp"

#include "executor/specialization.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright {

Array Outputs::at(std::string_view name, const CallSite& call) const {
  for (const auto& [each, array] : *this) {
    if (each == name) return array;
  }
  throw unknown_name(call, "output", name, map_to_vector(*this, [](const auto& each) { return Symbol(each.first); }));
}

void Call::run() const { runtime::run(*binding_); }

double Call::time() const {
  return binding_->code->device().backend().time([&] { run(); });
}

Outputs Call::outputs() const {
  Outputs outputs;
  for (const lower::Argument& argument : binding_->code->program().arguments) {
    if (!argument.is_array || !argument.is_output) continue;
    outputs.emplace_back(argument.name.str(), std::get<Array>(binding_->values.at(argument.name)));
  }
  return outputs;
}

std::map<std::string, std::int64_t> Call::sizes() const {
  std::map<std::string, std::int64_t> sizes;
  for (const auto& [name, value] : binding_->plan->sizes.values) {
    if (!binding_->code->program().arguments.at(name).is_implicit) sizes[name.str()] = value;
  }
  return sizes;
}

Executor::Executor(Kernel kernel, Device device, const ExecutorOptions& options)
    : specializations_(std::make_shared<runtime::Specializations>(std::move(kernel), std::move(device), options)) {}

Outputs Executor::operator()(const Arguments& arguments, const CallSite& call) const {
  const Call bound = bind(arguments, call);
  bound.run();
  return bound.outputs();
}

Call Executor::bind(const Arguments& arguments, const CallSite& call) const {
  try {
    return Call(std::make_shared<const runtime::Binding>(specializations_->bind(arguments)));
  } catch (const Error& fault) {
    throw runtime::in_call(fault, call);
  }
}

Arguments Executor::arrange(const Arguments& arguments, const CallSite& call) const {
  try {
    return specializations_->arrange(arguments);
  } catch (const Error& fault) {
    throw runtime::in_call(fault, call);
  }
}

}  // namespace loopwright
