#include "executor/arguments.hpp"

#include <cmath>

#include "backends/memory.hpp"
#include "executor/pointers.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::runtime {
namespace {

bool is_finite(const std::complex<double>& value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

std::complex<double> meaning_of(const Scalar& value) { return as_complex(value.meaning()); }

/// Whether `converted` stands for the same number as `value`, rounding aside.
bool keeps_value(const Scalar& value, const Scalar& converted) {
  const DType to = converted.dtype();
  if (value.dtype().is_complex() && !to.is_complex()) return false;
  if (to.is_real() || to.is_complex()) return is_finite(meaning_of(converted)) || !is_finite(meaning_of(value));
  if (value.dtype().is_real() && !value.is_plain()) return false;  // but 1e6 may be a size
  return meaning_of(value) == meaning_of(converted);
}

/// The real type of the widest array of reals or complex numbers; float64 if there is none.
DType widest_real(const Arguments& arguments) {
  DType widest;
  for (const auto& [name, value] : arguments) {
    const Array* array = std::get_if<Array>(&value);
    const DType real = array != nullptr ? array->dtype().element() : DType();
    if (!real || !real.is_real() || real == widest) continue;
    if (widest && real.size() == widest.size()) widest = DType::float32();  // float16 meets bfloat16
    if (!widest || real.size() > widest.size()) widest = real;
  }
  return widest ? widest : DType::float64();
}

Scalar accept_scalar(const ir::Variable& variable, const ArgumentValue& value, DType real) {
  const Array* array = std::get_if<Array>(&value);
  if (array != nullptr && !array->shape().empty()) {
    throw error(variable.span, "'{}' is a single value, but an array of shape {} was passed", variable.name,
                array->shape());
  }
  const Scalar scalar = scalar_of(value);
  const DType dtype = variable.dtype ? variable.dtype : natural_dtype(scalar, real);
  return convert_scalar(scalar, dtype, variable.name, variable.span);
}

Array accept_array(const ir::Variable& variable, const ArgumentValue& value, DType real, const Device& device) {
  if (const Array* array = std::get_if<Array>(&value)) {
    if (!variable.dtype || variable.dtype == array->dtype()) return *array;
    throw error(variable.span, "'{}' is an array of {}, but an array of {} was passed", variable.name, variable.dtype,
                array->dtype())
        .help(fmt::format("convert the array, or leave the dtype of '{}' to the call", variable.name));
  }
  if (!variable.axes.empty()) {
    throw error(variable.span, "'{}' is an array, but the single value {} was passed", variable.name,
                std::get<Scalar>(value));
  }
  return array_of(accept_scalar(variable, value, real), device);
}

const ir::Variable& require_argument(const ir::KernelData& kernel, std::string_view name) {
  const ir::Variable* variable = kernel.variables.find(Symbol(name));
  if (variable != nullptr && variable->is_argument()) return *variable;
  for (const ir::Statement& statement : kernel.statements) {
    ir::visit(statement, ir::Kind::call, [&](const ir::Expr& call) {
      if (call->symbol.str() != name) return;
      throw error(call->span, "there is no argument named '{}', since this calls it as a function", name)
          .help("an array's subscripts go in square brackets");
    });
  }
  const auto is_argument = [&](Symbol each) { return kernel.variables.at(each).is_argument(); };
  throw unknown_name(kernel.span, "argument", name, filtered(kernel.variables.names(), is_argument));
}

}  // namespace

const Array* passed_array(const Passed& passed, Symbol name) {
  const auto found = passed.find(name);
  return found == passed.end() ? nullptr : std::get_if<Array>(&found->second);
}

DType dtype_of(const ArgumentValue& value) {
  return std::visit([](const auto& each) { return each.dtype(); }, value);
}

Scalar scalar_of(const ArgumentValue& value) {
  const Array* array = std::get_if<Array>(&value);
  return array != nullptr ? Scalar::from_bytes(array->dtype(), array->bytes().data()) : std::get<Scalar>(value);
}

Array array_of(const Scalar& scalar, const Device& device) {
  return to_device(device, {static_cast<const std::byte*>(scalar.data()), scalar.dtype().size()}, scalar.dtype(), {});
}

DType natural_dtype(const Scalar& value, DType real) {
  if (!value.is_plain()) return value.dtype();
  if (value.dtype().is_integer() || !real) {
    const double number = meaning_of(value).real();
    if (number >= 0x1p63 && value.dtype().is_integer()) return value.dtype();
    return number >= INT32_MIN && number <= INT32_MAX ? DType::int32() : DType::int64();
  }
  if (value.dtype().is_real()) return real;
  return DType::complex_of(real == DType::float64() ? real : DType::float32());
}

Scalar convert_scalar(const Scalar& value, DType dtype, Symbol name, const Span& span) {
  if (value.dtype() == dtype) return value;
  if (!value.dtype().fields().empty() || !dtype.fields().empty()) {
    throw error(span, "'{}' has type {}, but a {} was passed", name, dtype, value.dtype());
  }
  Scalar converted = Scalar::of(dtype, dtype.is_integer() ? value.number() : meaning_of(value));
  if (keeps_value(value, converted)) return converted;
  throw error(span, "'{}' has type {}, which cannot hold the {} value {}", name, dtype, value.dtype(), value);
}

MissingInput::MissingInput(Symbol name, const Span& span)
    : Error(error(span, "the kernel reads '{}', but it was not passed", name).because(Cause::wrong_type)),
      name_(name) {}

Interface::Interface(Kernel kernel)
    : kernel_(std::move(kernel)),
      sizes_(analysis::sizes_in(*kernel_)),
      of_any_stride_(arguments_of_any_stride(*kernel_)) {
  for (const ir::Statement& statement : kernel_->statements) {
    for (const Symbol name : analysis::variables_written(statement)) written_.insert(name);
  }
}

Passed Interface::accept(const Arguments& arguments, const Device& device) const {
  const DType real = widest_real(arguments);
  Passed passed;
  for (const auto& [name, value] : arguments) {
    const ir::Variable& variable = require_argument(*kernel_, name);
    if (variable.role == ir::Role::value_argument) {
      passed.emplace(variable.name, accept_scalar(variable, value, sizes_.contains(variable.name) ? DType() : real));
    } else {
      passed.emplace(variable.name, accept_array(variable, value, real, device));
    }
  }
  view_pointers(*kernel_, passed);
  return passed;
}

void Interface::check_permissions(const Arguments& arguments) const {
  for (const auto& [name, value] : arguments) {
    const Array* array = std::get_if<Array>(&value);
    const Permission permission = array != nullptr ? array->buffer().memory().permission() : Permission::read_write;
    if (permission == Permission::read_write) continue;
    const ir::Variable& variable = require_argument(*kernel_, name);
    if (permission == Permission::read_only && written_.contains(variable.name)) {
      throw error(variable.span, "the kernel writes '{}', but the array that was passed is read-only", name)
          .help("pass a copy")
          .because(Cause::wrong_value);
    }
    if (permission == Permission::write_only && variable.role == ir::Role::array_argument && reads(variable.name)) {
      throw error(variable.span, "the kernel reads '{}', but the cl_mem that was passed is write-only", name)
          .help("create it with CL_MEM_READ_WRITE")
          .because(Cause::wrong_value);
    }
  }
}

bool Interface::reads(Symbol name) const {
  return any_of(kernel_->statements, [&](const ir::Statement& statement) {
    return contains(analysis::variables_read(*kernel_, statement), name);
  });
}

Signature Interface::types_of(const Passed& passed) const {
  Signature signature;
  for (const ir::Variable& variable : kernel_->variables) {
    if (variable.is_temporary() || variable.dtype) continue;
    if (const auto found = passed.find(variable.name); found != passed.end()) {
      signature.dtypes.emplace_back(variable.name, dtype_of(found->second));
    } else if (!written_.contains(variable.name) && !sizes_.contains(variable.name)) {
      throw MissingInput(variable.name, variable.span);
    }
  }
  return signature;
}

Signature Interface::signature_of(const Passed& passed) const {
  Signature signature = types_of(passed);
  std::unordered_map<const Memory*, Symbols> users;
  for (const ir::Variable& variable : kernel_->variables) {
    const Array* array = passed_array(passed, variable.name);
    if (array == nullptr || array->size() == 0) continue;
    if (array->offset() != 0 && !variable.offset && !variable.offset_from_call) {
      signature.offset_arrays.push_back(variable.name);
    }
    if (of_any_stride_.contains(variable.name) && !has_packed_strides(variable, array->layout())) {
      signature.strided_arrays.push_back(free_strides_for(variable.name, array->layout()));
    }
    signature.wide_offsets |= needs_wide_offsets(array->layout().footprint().second);
    Symbols& earlier = users[&array->buffer().memory()];
    for (const Symbol other : earlier) {
      const bool is_written = written_.contains(variable.name) || written_.contains(other);
      if (is_written && passed_array(passed, other)->layout() == array->layout()) {
        signature.identical_arrays.emplace_back(other, variable.name);
      }
    }
    earlier.push_back(variable.name);
  }
  return signature;
}

}  // namespace loopwright::runtime
