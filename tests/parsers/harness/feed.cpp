#include "feed.hpp"

#include <array>
#include <map>
#include <stdexcept>
#include <string>

#include <sys/mman.h>
#include <unistd.h>

#include "loopwright/codegen/generate_code.hpp"
#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/frontend/parse.hpp"
#include "loopwright/ir/kernel_text.hpp"
#include "loopwright/runtime/npy.hpp"
#include "loopwright/script/load.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/transforms/catalog.hpp"

namespace loopwright::fuzz {
namespace {

/// The input's length chooses, so that the same input always takes the same way.
Target target_for(std::string_view bytes) {
  constexpr std::array targets{Target::c, Target::opencl, Target::cuda};
  return targets[bytes.size() % targets.size()];
}

void check_stored_form(const Kernel& kernel) {
  try {
    if (kernel_from_text(to_text(kernel)) == kernel) return;
  } catch (const Error& failure) {
    throw internal_error(fmt::format("the kernel cannot be stored and read: {}", failure.what()));
  }
  throw internal_error("the kernel changes when it is stored and read");
}

/// Few inputs would get past type inference otherwise.
Kernel with_typed_arrays(const Kernel& kernel) {
  ir::KernelData typed = *kernel;
  for (ir::Variable variable : kernel->variables) {
    if (variable.role != ir::Role::array_argument || variable.dtype) continue;
    variable.dtype = DType::float32();
    typed.variables.put(variable);
  }
  return typed;
}

void compile(const Kernel& kernel, Target target) {
  ir::verify(*kernel);
  check_stored_form(kernel);
  generate_code(with_typed_arrays(kernel), target);
}

void read_domain(std::string_view bytes) {
  const Symbols inames = frontend::parse_domain(bytes).inames;
  const std::string counting = fmt::format("count = sum(({}), 1)", join(inames));
  compile(make_kernel(Text(bytes), inames.empty() ? "count = 1" : counting), target_for(bytes));
}

/// The first line is the domain.
void read_instructions(std::string_view bytes) {
  const std::string_view domain = bytes.substr(0, bytes.find('\n'));
  compile(make_kernel(Text(domain), std::string(bytes.substr(domain.size()))), target_for(bytes));
}

void read_file(const std::string& name, std::string_view bytes) {
  const Target target = target_for(bytes);
  const Span source = Span::of(name, std::string(bytes));
  compile(script::load(source, script::language_of(name), transforms::catalog(), {.target = target}).kernel, target);
}

/// Only fixed form starts with a blank label field, or with a comment in the first column.
void read_fortran(std::string_view bytes) {
  const bool is_fixed = bytes.starts_with("      ") || bytes.starts_with("C ") || bytes.starts_with("c ");
  read_file(is_fixed ? "input.F" : "input.F90", bytes);
}

/// A file in memory, which no crash leaves behind.
std::string file_holding(std::string_view bytes) {
  static const int file = memfd_create("input.npy", MFD_CLOEXEC);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw std::runtime_error("cannot write a file in memory");
  return fmt::format("/proc/self/fd/{}", file);
}

void read_npy(std::string_view bytes) {
  const std::array<DType, 3> wanted{DType(), DType("bfloat16"), DType("float3")};
  const Array array = load_npy(file_holding(bytes), Device::host(), wanted[bytes.size() % wanted.size()]);
  if (array.bytes().size() != static_cast<std::size_t>(array.size()) * array.dtype().size())
    throw internal_error("the array's bytes disagree with its shape");
}

}  // namespace

std::optional<Diagnostic> feed(std::string_view parser, std::string_view bytes) {
  static const std::map<std::string_view, void (*)(std::string_view)> readers{
      {"domain", read_domain},
      {"instructions", read_instructions},
      {"lpy", [](std::string_view text) { read_file("input.lpy", text); }},
      {"loopy", [](std::string_view text) { read_file("input.loopy", text); }},
      {"fortran", read_fortran},
      {"npy", read_npy}};
  if (!readers.contains(parser)) throw std::invalid_argument(fmt::format("there is no parser named '{}'", parser));
  try {
    readers.at(parser)(bytes);
    return std::nullopt;
  } catch (const Error& failure) {
    if (failure.diagnostic().cause == Cause::internal) throw;
    return failure.diagnostic();
  }
}

}  // namespace loopwright::fuzz
