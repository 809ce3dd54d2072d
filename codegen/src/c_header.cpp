#include "loopwright/codegen/c_header.hpp"

#include <sstream>

#include "c_host.hpp"
#include "context.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/stable_hash.hpp"

namespace loopwright::codegen {
namespace {

/// Several headers may define one struct. As the guard follows the text, two structs of one name still clash.
std::string guard_each_line(const std::string& definitions) {
  std::istringstream lines(definitions);
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) continue;
    text += fmt::format("#ifndef LW_TYPE_{0:016X}\n#define LW_TYPE_{0:016X}\n{1}\n#endif\n\n", stable_hash(line), line);
  }
  return text;
}

std::string describe(const GeneratedCode::Argument& argument) {
  std::string text = fmt::format("//   {}: {}[{}]", argument.name, argument.dtype, join(argument.shape));
  if (!argument.strides.empty()) text += fmt::format(" with strides ({})", join(argument.strides));
  if (!argument.offset.empty()) text += " from " + argument.offset;
  if (argument.is_input) text += ", read";
  if (argument.is_output) text += ", written";
  return text + "\n";
}

std::string contract(const lower::Program& program, const GeneratedCode& code) {
  std::string text = "// The caller supplies these arrays, and none that is written may overlap another:\n";
  for (const GeneratedCode::Argument& argument : code.arguments) {
    if (argument.is_array) text += describe(argument);
  }
  if (!program.assumptions.is_plainly_everything()) {
    text += fmt::format("// It also ensures that {}.\n", program.assumptions.str());
  }
  return text + "// Returns 0, or 1 if memory ran out, or 2 if a checked subscript was out of range.\n";
}

}  // namespace

std::string c_header(const lower::Program& program, const GeneratedCode& code) {
  Context context(program, c_dialect());
  const std::vector<std::string> parameters = host_parameters(context);
  return fmt::format(
      "#pragma once\n\n#include <stdint.h>\n\n{}#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n"
      "{}int {}({});\n\n#ifdef __cplusplus\n}}\n#endif\n",
      guard_each_line(context.library.text()), contract(program, code), code.host_function,
      parameters.empty() ? "void" : join(parameters));
}

}  // namespace loopwright::codegen
