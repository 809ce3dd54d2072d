#pragma once

// The parameters of a user's C function, as far as its text tells them. Macros and typedefs are not followed.

#include <string>
#include <string_view>
#include <vector>

#include "loopwright/support/dtype.hpp"

namespace loopwright::runtime {

struct CParameter {
  std::string name;
  std::string type;  ///< as written, without qualifiers and the star
  DType dtype;       ///< of the value or of what it points at; unknown for `void` and for a type of the user's
  bool is_pointer = false;
  bool is_const = false;  ///< what it points at
  bool is_local = false;
  Span span;  ///< of its name
};

/// The dtype of a type of C, OpenCL or CUDA, with one blank between its words; or of PyOpenCL's complex types.
DType dtype_of_c_type(std::string_view type);

/// "float a, const float *x". A struct is known by the name of one of `records`.
std::vector<CParameter> parse_c_parameters(const Span& list, const std::vector<DType>& records);

/// Refuses another number of arguments, and lists the parameters.
void check_argument_count(std::string_view function, const std::vector<CParameter>& parameters, std::size_t count);

}  // namespace loopwright::runtime
