#pragma once

// Conversions between script values and C++ types. To add a type, specialise `Convert` with
//
//   static std::string type_name();  // for a person
//   static T from(const Value&);     // refuses with `value.refuse("...")`
//   static Value to(const T&);       // only for results, and for defaults other than None
//
// None converts to the empty value of every type that has one: strings, lists, dicts, dtypes and false.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "loopwright/frontend/expression.hpp"
#include "loopwright/ir/kernel.hpp"
#include "loopwright/script/value.hpp"

namespace loopwright::script {

template <class T>
struct Convert;

/// The base of the specialisations whose functions are compiled once, in convert.cpp.
template <class T>
struct BasicConvert {
  static std::string type_name();
  static T from(const Value& value);
  static Value to(const T& value);
};

// clang-format off
template <> struct Convert<Value> : BasicConvert<Value> {};
template <> struct Convert<bool> : BasicConvert<bool> {};
template <> struct Convert<int> : BasicConvert<int> {};
template <> struct Convert<std::int64_t> : BasicConvert<std::int64_t> {};
template <> struct Convert<double> : BasicConvert<double> {};
template <> struct Convert<Number> : BasicConvert<Number> {};
/// A symbolic constant converts to its name: "AddressSpace.LOCAL".
template <> struct Convert<std::string> : BasicConvert<std::string> {};
template <> struct Convert<std::string_view> : BasicConvert<std::string_view> {};
template <> struct Convert<Text> : BasicConvert<Text> {};
template <> struct Convert<Names> : BasicConvert<Names> {};
/// From a string or a number.
template <> struct Convert<Expression> : BasicConvert<Expression> {};
template <> struct Convert<DType> : BasicConvert<DType> {};
template <> struct Convert<Kernel> : BasicConvert<Kernel> {};
// clang-format on

/// The kernel that a step gives, alone or, as from `diff_kernel`, first in a tuple.
const Kernel* kernel_in(const Value& result);

/// The items of a list, tuple or set, and a dict's (key, value) pairs. None has none; any other value is its only item.
Values items_of(const Value& value);
/// The items of a list or tuple of that length.
const Values& items_of(const Value& value, std::size_t length);

template <class T>
struct Convert<std::optional<T>> {
  static std::string type_name() { return Convert<T>::type_name(); }
  static std::optional<T> from(const Value& value) {
    if (value.is_none()) return std::nullopt;
    return Convert<T>::from(value);
  }
  static Value to(const std::optional<T>& value)
    requires requires { Convert<T>::to(*value); }
  {
    return value ? Convert<T>::to(*value) : Value();
  }
};

template <class T>
struct Convert<std::vector<T>> {
  static std::string type_name() { return "list of " + Convert<T>::type_name(); }
  static std::vector<T> from(const Value& value) {
    std::vector<T> result;
    for (const Value& item : items_of(value)) result.push_back(Convert<T>::from(item));
    return result;
  }
  static Value to(const std::vector<T>& items)
    requires requires { Convert<T>::to(items[0]); }
  {
    Values result;
    for (const T& item : items) result.push_back(Convert<T>::to(item));
    return Value::list(std::move(result));
  }
};

template <class T>
struct Convert<OneOrMore<T>> : Convert<std::vector<T>> {};

template <class First, class Second>
struct Convert<std::pair<First, Second>> {
  static std::string type_name() {
    return "(" + Convert<First>::type_name() + ", " + Convert<Second>::type_name() + ")";
  }
  static std::pair<First, Second> from(const Value& value) {
    const Values& items = items_of(value, 2);
    return {Convert<First>::from(items[0]), Convert<Second>::from(items[1])};
  }
  static Value to(const std::pair<First, Second>& pair)
    requires requires { Convert<First>::to(pair.first), Convert<Second>::to(pair.second); }
  {
    return Value::tuple({Convert<First>::to(pair.first), Convert<Second>::to(pair.second)});
  }
};

template <class Key, class Mapped>
struct Convert<std::map<Key, Mapped>> {
  static std::string type_name() {
    return "dict of " + Convert<Key>::type_name() + " to " + Convert<Mapped>::type_name();
  }
  static std::map<Key, Mapped> from(const Value& value) {
    if (!value.is_none() && !value.is<Dict>() && !value.is<Sequence>()) value.refuse("a dict");
    std::map<Key, Mapped> result;
    for (const Value& item : items_of(value)) result.insert(Convert<std::pair<Key, Mapped>>::from(item));
    return result;
  }
  static Value to(const std::map<Key, Mapped>& map)
    requires requires { Convert<Key>::to(map.begin()->first), Convert<Mapped>::to(map.begin()->second); }
  {
    Dict dict;
    for (const auto& [key, mapped] : map) dict.items.emplace_back(Convert<Key>::to(key), Convert<Mapped>::to(mapped));
    return Value::of(std::move(dict));
  }
};

/// Takes the first of the two types that fits.
template <class First, class Second>
struct Convert<std::variant<First, Second>> {
  static std::string type_name() { return Convert<First>::type_name() + " or " + Convert<Second>::type_name(); }
  static std::variant<First, Second> from(const Value& value) {
    try {
      return Convert<First>::from(value);
    } catch (const WrongType&) {
      return Convert<Second>::from(value);
    }
  }
  static Value to(const std::variant<First, Second>& either)
    requires requires { Convert<First>::to(std::get<0>(either)), Convert<Second>::to(std::get<1>(either)); }
  {
    return either.index() == 0 ? Convert<First>::to(std::get<0>(either)) : Convert<Second>::to(std::get<1>(either));
  }
};

template <class T>
T from_value(const Value& value) {
  return Convert<T>::from(value);
}

}  // namespace loopwright::script
