#include "call.hpp"

#include "devices.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/arrays/elementwise.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::python {
namespace {

std::string_view view_of(nb::handle string) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<std::size_t>(size)};
}

void refuse_if_written(const Kernel& kernel, Symbol array) {
  const auto writes = [&](const ir::Statement& each) { return contains(analysis::variables_written(each), array); };
  if (!any_of(kernel->statements, writes)) return;
  throw error({}, "the kernel writes it, but the array is read-only")
      .help("pass a copy that can be written, or leave it out to get a new array")
      .because(Cause::wrong_value);
}

using Option = std::pair<std::string_view, nb::handle CallOptions::*>;
constexpr std::array<Option, 4> call_options{{{"queue", &CallOptions::queue},
                                              {"allocator", &CallOptions::allocator},
                                              {"wait_for", &CallOptions::wait_for},
                                              {"out_host", &CallOptions::out_host}}};

}  // namespace

OwnKeywords::OwnKeywords(const Kernel& kernel) {
  for (const ir::Variable& variable : kernel->variables) {
    if (variable.is_temporary()) continue;
    if (has_separate_axes(variable)) separated.push_back(variable);
    if (any_of(call_options, [&](const Option& option) { return variable.name == option.first; }))
      hiding_options.push_back(variable.name);
  }
}

const ir::Variable* OwnKeywords::find_separated(std::string_view name) const {
  const auto found = std::ranges::find_if(separated, [&](const ir::Variable& each) { return each.name == name; });
  return found != separated.end() ? &*found : nullptr;
}

PythonCall::PythonCall(const OwnKeywords& own, const nb::args& positional, const nb::kwargs& keywords) : own_(own) {
  if (positional.size() > 1) {
    throw error({}, "a call takes only its queue by position, but is given {} values", positional.size())
        .help("name the kernel's arguments, as in knl(queue, a=a)")
        .because(Cause::wrong_type);
  }
  if (positional.size() == 1) options_.queue = positional[0];
  passed_.reserve(keywords.size());
  for (const auto [name, object] : keywords) take(view_of(name), object);
}

void PythonCall::take(std::string_view name, nb::handle object) {
  if (object.is_none()) return;
  for (const auto& [option, member] : call_options) {
    if (option != name || contains(own_.hiding_options, name)) continue;
    if (!(options_.*member).is_none()) throw error({}, "'{}' was passed twice", name).because(Cause::wrong_type);
    options_.*member = object;
    return;
  }
  const ir::Variable* separated = own_.find_separated(name);
  const auto parts = separated != nullptr ? parts_in(object, *separated) : std::vector<nb::object>();
  if (parts.empty()) return add(name, object, false);
  for (const nb::object& part : parts) add(name, part_objects_.emplace_back(part), true);
}

void PythonCall::add(std::string_view name, nb::handle object, bool is_part) {
  passed_.push_back({name, object, kind_of(object), is_part});
  if (!model_.is_valid() && passed_.back().kind > Kind::numpy) model_ = object;
}

std::optional<Device> PythonCall::named_device() {
  if (!options_.queue.is_none()) return adopt(options_.queue);
  for (const Passed& passed : passed_) {
    if (passed.kind <= Kind::numpy) continue;
    if (passed.kind != Kind::pyopencl) return home_of(passed.object);
    if (const nb::object queue = passed.object.attr("queue"); !queue.is_none()) return adopt(queue);
  }
  return std::nullopt;
}

Device PythonCall::adopt(nb::handle queue) {
  if (is_pyopencl_queue(queue)) pyopencl_queue_ = nb::borrow(queue);
  return device_of(queue);
}

Device PythonCall::prepare(const Kernel& kernel, const Device& device) {
  wait_for_events(device);
  values_.reserve(passed_.size());
  for (const Passed& passed : passed_) {
    try {
      values_.push_back({passed.name, convert(passed, kernel, device)});
      has_numpy_ |= passed.kind == Kind::numpy && std::holds_alternative<Array>(values_.back().value);
    } catch (const Error& failure) {
      throw for_parameter(passed.name, failure);
    }
  }
  for (const ir::Variable& variable : own_.separated) join_parts(variable, device);
  new_outputs_ = output_kind();
  if (new_outputs_ != Kind::pyopencl) return device;
  return pyopencl_outputs_.emplace(pyopencl_queue_, options_.allocator).allocating(device);
}

void PythonCall::join_parts(const ir::Variable& variable, const Device& device) {
  const std::string_view name = variable.name.str();
  if (!any_of(passed_, [&](const Passed& passed) { return passed.name == name && passed.is_part; })) return;
  std::vector<Array>& parts = parts_[name];
  for (const NamedValue& part : values_) {
    if (part.name == name) parts.push_back(std::get<Array>(part.value));
  }
  std::erase_if(values_, [&](const NamedValue& part) { return part.name == name; });
  try {
    values_.push_back({name, without_gil([&] { return joined(parts, variable, device); })});
  } catch (const Error& failure) {
    throw for_parameter(name, failure.because(Cause::wrong_value));
  }
}

void PythonCall::update_parts(const Outputs& outputs) const {
  for (const auto& [name, whole] : outputs) {
    const auto parts = parts_.find(name);
    if (parts == parts_.end()) continue;
    for (std::size_t at = 0; const Part& result : parts_of(whole, *own_.find_separated(name)))
      assign(parts->second[at++], result.view);
  }
}

ArgumentValue PythonCall::convert(const Passed& passed, const Kernel& kernel, const Device& device) const {
  if (passed.kind == Kind::other && is_pyopencl_image(passed.object) && !passed.is_part) {
    if (!pyopencl_queue_) throw error({}, "an image needs a PyOpenCL queue").because(Cause::wrong_type);
    refuse_if_written(kernel, Symbol(passed.name));
    return array_of(from_package("_pyopencl", "copy_of_image")(pyopencl_queue_, passed.object), device);
  }
  if (passed.kind == Kind::other || (passed.is_part && passed.kind < Kind::numpy)) {
    throw error({}, "expected {}an array, but got an object of type '{}'", passed.is_part ? "" : "a number or ",
                nb::inst_name(passed.object).c_str())
        .because(Cause::wrong_type);
  }
  if (passed.kind == Kind::number) return scalar_of(passed.object);
  if (passed.kind == Kind::ours) return nb::cast<Array>(passed.object);
  const ir::Variable* variable = kernel->variables.find(Symbol(passed.name));
  const DType declared = variable != nullptr ? variable->dtype : DType();
  const bool wants_value = variable != nullptr && variable->role == ir::Role::value_argument;
  if (passed.kind == Kind::numpy_scalar ||
      (wants_value && passed.kind == Kind::numpy && nb::cast<int>(passed.object.attr("ndim")) == 0)) {
    return scalar_of(passed.object, declared);
  }
  if (variable != nullptr && is_read_only(passed.object)) refuse_if_written(kernel, variable->name);
  // One object is one array, also where it must be copied.
  for (std::size_t at = 0; at < values_.size(); ++at) {
    if (passed_[at].object.is(passed.object) && std::holds_alternative<Array>(values_[at].value))
      return values_[at].value;
  }
  return array_of(passed.object, device, declared);
}

void PythonCall::wait_for_events(const Device& device) const {
  if (options_.wait_for.is_none()) return;
  for (const nb::handle event : nb::tuple(options_.wait_for)) {
    const Event own = nb::isinstance<Event>(event) ? nb::cast<Event>(event) : from_pyopencl_event(event, device);
    without_gil([&] { device.wait_for(own); });
  }
}

Kind PythonCall::output_kind() const {
  const bool is_chosen = !options_.out_host.is_none();
  const bool is_all_numpy = !model_.is_valid() && (has_numpy_ || (options_.queue.is_none() && !pyopencl_queue_));
  if (is_chosen ? argument<bool>("out_host", options_.out_host) : is_all_numpy) return Kind::numpy;
  const Kind like = model_.is_valid() ? kind_of(model_) : Kind::pyopencl;
  return like == Kind::pyopencl && !pyopencl_queue_ ? Kind::ours : like;
}

nb::tuple PythonCall::results(const Outputs& outputs, const Event& event, bool as_dict) {
  const nb::object done = pyopencl_queue_ ? to_pyopencl_event(event) : nb::cast(event);
  if (as_dict) {
    const nb::dict named;
    for_each_output(outputs, done,
                    [&](std::string_view name, const nb::object& array) { named[to_str(name)] = array; });
    return nb::make_tuple(done, named);
  }
  nb::list ordered;
  for_each_output(outputs, done, [&](std::string_view, const nb::object& array) { ordered.append(array); });
  return nb::make_tuple(done, nb::tuple(ordered));
}

void PythonCall::for_each_output(const Outputs& outputs, nb::handle event,
                                 FunctionRef<void(std::string_view, const nb::object&)> action) const {
  for (const auto& [name, array] : outputs) {
    const auto found = std::ranges::find(passed_, name, &Passed::name);
    const Passed* passed = found != passed_.end() ? &*found : nullptr;
    const ir::Variable* separated = own_.find_separated(name);
    if (separated == nullptr || (passed != nullptr && !passed->is_part)) {
      action(name, output(passed, array, event));
      continue;
    }
    for (std::size_t at = 0; const Part& part : parts_of(array, *separated)) {
      action(part.name,
             passed != nullptr ? output(passed + at, parts_.at(name)[at], event) : output(nullptr, part.view, event));
      ++at;
    }
  }
}

nb::object PythonCall::output(const Passed* passed, const Array& array, nb::handle event) const {
  const Kind kind = passed != nullptr ? passed->kind : Kind::other;
  if (kind == Kind::numpy) write_back(passed->object, array);
  if (kind == Kind::pyopencl) note_write(passed->object, array.device(), event);
  if (kind == Kind::numpy || (kind > Kind::numpy && new_outputs_ != Kind::numpy)) return nb::borrow(passed->object);

  if (pyopencl_outputs_) return pyopencl_outputs_->convert(array, event);
  if (new_outputs_ == Kind::ours) return nb::cast(array);
  if (new_outputs_ == Kind::dlpack) return from_package("_arrays", "like")(model_, array);
  return array.device().target() == Target::c && kind < Kind::numpy ? numpy_view_of(array) : numpy_of(array);
}

}  // namespace loopwright::python
