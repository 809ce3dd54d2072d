#pragma once

// C text that runs once for each `i`, and what its tokens tell of how it uses its parameters.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "loopwright/frontend/declarations.hpp"
#include "loopwright/runtime/c_parameters.hpp"
#include "loopwright/runtime/executor.hpp"

namespace loopwright::arrays {

/// The names of `i` and `n` in the kernel, where a parameter is unlikely to have them.
constexpr const char* element_iname = "element_index";
constexpr const char* element_count = "element_count";

struct SnippetParameter : runtime::CParameter {
  bool is_used = false;
  bool is_used_at_i = false;  ///< as `x[i]`
  bool is_used_elsewhere = false;
  bool is_written = false;

  /// As a statement lists what it touches: "x[element_index]", or "x".
  std::string access() const;
};

/// The arguments of one call, each array with one axis and no gaps.
struct SnippetCall {
  Device device;
  Arguments arguments;
  std::int64_t count = 0;
  std::vector<std::pair<Array, Array>> copies;  ///< each view that is written, and the packed copy that stands for it
};

class Snippet {
 public:
  Snippet(std::string name, const std::vector<runtime::CParameter>& parameters, std::string code);

  const std::string& name() const { return name_; }
  const std::string& code() const { return code_; }
  /// Only those that it uses.
  std::vector<SnippetParameter> used() const;
  bool has_parameter(std::string_view name) const;

  std::vector<Declaration> declarations() const;
  /// Tells it from any snippet that would give another kernel.
  std::string key() const;
  SnippetCall prepare(const std::vector<ArgumentValue>& arguments) const;

 private:
  std::size_t leader() const;

  std::string name_;
  std::vector<SnippetParameter> parameters_;
  std::string code_;
};

/// With the names and types of a struct's fields.
std::string key_of(DType dtype);

}  // namespace loopwright::arrays
