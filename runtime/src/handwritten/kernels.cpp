#include "handwritten/kernels.hpp"

#include "loopwright/support/c_tokens.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

using Tokens = std::vector<std::string_view>;

constexpr std::string_view c_prelude = R"(#include <math.h>
#include <stddef.h>
#include <stdint.h>
#define __kernel static inline
#define __global
#define __constant const
static _Thread_local struct { long groups[3], size[3], group[3], item[3]; } lw_at;
static inline long get_num_groups(int axis) { return lw_at.groups[axis]; }
static inline long get_local_size(int axis) { return lw_at.size[axis]; }
static inline long get_group_id(int axis) { return lw_at.group[axis]; }
static inline long get_local_id(int axis) { return lw_at.item[axis]; }
static inline long get_global_size(int axis) { return lw_at.groups[axis] * lw_at.size[axis]; }
static inline long get_global_id(int axis) { return lw_at.group[axis] * lw_at.size[axis] + lw_at.item[axis]; }
#define LW_ENTRY(lw_name, lw_count, lw_call) void lw_name(void** lw_args) { \
  const int64_t *lw_groups = lw_args[lw_count], *lw_size = lw_args[lw_count + 1]; \
  _Pragma("omp parallel for") \
  for (long lw_group = 0; lw_group < lw_groups[0] * lw_groups[1] * lw_groups[2]; ++lw_group) { \
    for (long lw_axis = 0, lw_rest = lw_group; lw_axis < 3; lw_rest /= lw_groups[lw_axis++]) { \
      lw_at.groups[lw_axis] = lw_groups[lw_axis]; \
      lw_at.size[lw_axis] = lw_size[lw_axis]; \
      lw_at.group[lw_axis] = lw_rest % lw_groups[lw_axis]; \
    } \
    for (lw_at.item[2] = 0; lw_at.item[2] < lw_size[2]; ++lw_at.item[2]) \
      for (lw_at.item[1] = 0; lw_at.item[1] < lw_size[1]; ++lw_at.item[1]) \
        for (lw_at.item[0] = 0; lw_at.item[0] < lw_size[0]; ++lw_at.item[0]) lw_call; \
  } \
}
#line 1
)";

/// The position of the parenthesis after the function's name. Attributes, which start with "__", have some too.
std::size_t find_parameters(const Tokens& tokens, std::size_t at) {
  for (; at < tokens.size(); ++at) {
    if (c_tokens::is_identifier(tokens[at])) continue;
    if (tokens[at] != "(") break;
    if (!tokens[at - 1].starts_with("__")) return at;
    at = c_tokens::closing_bracket(tokens, at);
  }
  return tokens.size();
}

std::optional<WrittenKernel> kernel_at(const Span& source, const Tokens& tokens, std::size_t mark) {
  if (mark + 1 == tokens.size() || !c_tokens::is_identifier(tokens[mark + 1])) return std::nullopt;
  const std::size_t open = find_parameters(tokens, mark + 1);
  const std::size_t close = c_tokens::closing_bracket(tokens, open);
  if (close + 1 >= tokens.size() || tokens[close + 1] != "{") return std::nullopt;
  const std::size_t last = c_tokens::closing_bracket(tokens, close + 1);
  if (last == tokens.size()) return std::nullopt;
  const auto offset_of = [&](std::size_t at) {
    return static_cast<std::size_t>(tokens[at].data() - source.text().data());
  };
  WrittenKernel kernel{.name = c_tokens::span_of(source, tokens[open - 1]), .end = offset_of(last) + 1};
  try {
    kernel.parameters =
        parse_c_parameters(source.slice(offset_of(open) + 1, offset_of(close) - offset_of(open) - 1), {});
  } catch (const Error& fault) {
    kernel.fault = fault;
  }
  return kernel;
}

std::string c_entry_text(const WrittenKernel& kernel) {
  std::size_t count = 0;
  const std::string arguments = join(kernel.parameters, ", ", [&](const CParameter& each) {
    return fmt::format("*({}*)lw_args[{}]", each.is_pointer ? "void*" : each.type, count++);
  });
  return fmt::format(" LW_ENTRY({}, {}, {}({}))", c_entry_of(kernel), count, kernel.name.text(), arguments);
}

}  // namespace

std::vector<WrittenKernel> find_kernels(const Span& source) {
  const Tokens tokens = c_tokens::split_tokens(source.text());
  std::vector<WrittenKernel> kernels;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "__kernel" && tokens[at] != "kernel" && tokens[at] != "__global__") continue;
    std::optional<WrittenKernel> kernel = kernel_at(source, tokens, at);
    if (kernel && (kernels.empty() || kernel->end > kernels.back().end)) kernels.push_back(std::move(*kernel));
  }
  return kernels;
}

std::string with_c_entries(const Span& source, const std::vector<WrittenKernel>& kernels) {
  std::string text(c_prelude);
  std::size_t copied = 0;
  // An entry follows its kernel on the same line, so that it shares any `#if` and the compiler's line numbers hold.
  for (const WrittenKernel& kernel : kernels) {
    text += source.text().substr(copied, kernel.end - copied);
    copied = kernel.end;
    if (!kernel.fault) text += c_entry_text(kernel);
  }
  return text.append(source.text().substr(copied)).append("\n");
}

std::string c_entry_of(const WrittenKernel& kernel) { return fmt::format("lw_entry_{}", kernel.name.text()); }

}  // namespace loopwright::runtime
