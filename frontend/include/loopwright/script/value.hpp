#pragma once

// The values of the script language: the few Python types that loopy's calls take and return.

#include <any>
#include <complex>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/support/dtype.hpp"
#include "loopwright/support/error.hpp"
#include "loopwright/support/span.hpp"

namespace loopwright::script {

class Value;
using Values = std::vector<Value>;

struct Ellipsis {};  ///< `...`
struct Auto {};      ///< `lp.auto`

struct String {
  std::string text;
  Span span;  ///< holds exactly `text`, or is nowhere if the string was computed
  Precedence precedence = Precedence::python;
};

struct Sequence {
  enum class Kind : std::uint8_t { list, tuple, set };  // a set keeps the order of writing
  Kind kind = Kind::list;
  Values items;
};

struct Dict {
  std::vector<std::pair<Value, Value>> items;  ///< in the order of writing
};

/// A symbolic constant without its module: "AddressSpace.LOCAL", or "LocalInameTag" for lp.kernel.data.LocalInameTag.
struct Constant {
  std::string name;
};

/// A NumPy array, or with no axes a NumPy scalar.
struct NumberArray {
  DType dtype;
  std::vector<std::int64_t> shape;
  std::vector<Number> elements;  ///< in C order
};

/// A value is not of the kind that its use needs.
class WrongType : public Error {
 public:
  explicit WrongType(Error cause) : Error(std::move(cause)) {}
};

/// An immutable value, and the place of the expression that gave it. It holds nothing (None), a bool, an int64_t, a
/// double, a complex<double>, one of the structs above, a DType, a Kernel, or any other object, which scripts can only
/// pass along.
class Value {
 public:
  Value() = default;
  Value(bool value);
  Value(int value);
  Value(std::int64_t value);
  Value(double value);
  Value(const char* text);
  Value(std::string text);

  /// `noun` describes an object in messages, as in "an argument's declaration". The types above need none.
  template <class T>
  static Value of(T payload, std::string_view noun = "an object") {
    return {std::any(std::move(payload)), noun};
  }
  static Value list(Values items);
  static Value tuple(Values items);

  bool is_none() const { return payload_ == nullptr; }
  template <class T>
  const T* get_if() const {
    return std::any_cast<T>(payload_.get());
  }
  template <class T>
  bool is() const {
    return get_if<T>() != nullptr;
  }
  /// The payload, or the error "expected `wanted`, but got ...".
  template <class T>
  const T& as(std::string_view wanted) const {
    const T* payload = get_if<T>();
    if (payload == nullptr) refuse(wanted);
    return *payload;
  }
  [[noreturn]] void refuse(std::string_view wanted) const;

  const Span& span() const { return span_; }
  Value at(Span span) const;

  bool operator==(const Value& other) const;  ///< as in Python; objects are equal only to themselves
  std::string str() const;                    ///< as a script would write it
  std::string description() const;            ///< "the integer 3", "a kernel"

 private:
  Value(std::any payload, std::string_view noun);

  std::shared_ptr<const std::any> payload_;
  Symbol noun_;
  Span span_;
};

}  // namespace loopwright::script
