#include <charconv>
#include <limits>
#include <span>
#include <utility>

#include <nlohmann/json.hpp>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stack.hpp"
#include "text/body.hpp"
#include "text/fields.hpp"
#include "text/soundness.hpp"
#include "text/words.hpp"

namespace loopwright::ir::text {
namespace {

using Json = nlohmann::json;

/// Of quotients, structs and sources within each other, which the compiler follows by plain recursion. Expressions
/// may be of any depth.
constexpr std::size_t deepest = 1000;

void expect(bool holds, std::string_view what) {
  if (!holds) throw error({}, "it is not {}", what);
}

struct Unknown : Error {
  Unknown(std::string_view kind, const std::string& word) : Error(error({}, "the {} '{}' is unknown", kind, word)) {}
};

template <class Enum>
Enum enumerator(const std::string& word) {
  for (int number = 0; number <= std::numeric_limits<std::underlying_type_t<Enum>>::max(); ++number) {
    if (!word.empty() && word_for(static_cast<Enum>(number)) == word) return static_cast<Enum>(number);
  }
  throw Unknown("word", word);
}

template <class T, class... Base>
T parse_whole(std::string_view text, std::string_view what, Base... base) {
  T value{};
  const auto [rest, failure] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  expect(failure == std::errc() && rest == text.data() + text.size(), what);
  return value;
}

std::string from_hex(const Json& json) {
  expect(json.size() == 1 && json.contains("hex") && json["hex"].is_string(), "a string");
  const std::string_view digits = json["hex"].get_ref<const std::string&>();
  expect(digits.size() % 2 == 0, "hexadecimal");
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>(parse_whole<unsigned char>(digits.substr(at, 2), "hexadecimal", 16));
  }
  return bytes;
}

/// A callback cannot be stored. Whoever made the family can put it back.
void stand_in_for_overloads(CFunction& function) {
  if (!function.family) return;
  function.overload = [name = function.name,
                       span = function.span](const std::vector<DType>&) -> std::optional<CFunction> {
    throw error(span, "the function '{}' came from a callback, which a kernel's text cannot hold", name)
        .help("register it again");
  };
}

class Reader {
 public:
  KernelData body(const Json& json) {
    KernelData kernel;
    expect(json.is_object() && json.contains("kernel"), "an object with a kernel");
    read_parts(json, "sources", sources_);
    read_parts(json, "sets", sets_);
    read_parts(json, "expressions", expressions_);
    refuse_other_fields(json, {"sources", "sets", "expressions", "kernel"});
    in_field(json, "kernel", [&](const Json& value) { read(value, kernel); });
    return kernel;
  }

  /// After an error, where it was: "kernel.statements.3.value".
  std::string place() const {
    constexpr std::size_t most_shown = 12;
    return path_.empty() ? "the top" : join(std::span(path_).first(std::min(path_.size(), most_shown)), ".");
  }

 private:
  using Action = FunctionRef<void(const Json&)>;

  void inside(std::string step, const Json& json, Action action) {
    path_.push_back(std::move(step));
    if (path_.size() > deepest) throw error({}, "it is nested too deeply");
    with_ample_stack([&] { action(json); });
    path_.pop_back();
  }
  void in_field(const Json& object, std::string_view name, Action action) {
    const auto found = object.find(std::string(name));
    if (found != object.end()) inside(found.key(), *found, action);
  }
  void in_each(const Json& list, Action action) {
    expect(list.is_array(), "a list");
    for (std::size_t at = 0; at < list.size(); ++at) inside(std::to_string(at), list[at], action);
  }
  static void refuse_other_fields(const Json& object, const std::vector<std::string_view>& names) {
    for (auto entry = object.begin(); entry != object.end(); ++entry) {
      if (!contains(names, entry.key())) throw Unknown("field", entry.key());
    }
  }

  /// A part can refer only to those before it, so there is no cycle.
  template <class Part>
  void read_parts(const Json& json, std::string_view name, std::vector<Part>& parts) {
    in_field(json, name, [&](const Json& list) {
      in_each(list, [&](const Json& each) { parts.push_back(make(each, Of<Part>())); });
    });
  }
  std::shared_ptr<const Source> make(const Json& json, Of<std::shared_ptr<const Source>> /*kind*/) {
    auto source = std::make_shared<const Source>(value_of<Source>(json));
    std::size_t depth = 0;
    for (const Source* each = source.get(); each != nullptr; each = each->given_at.source.get()) ++depth;
    if (depth > deepest) throw error({}, "it is nested too deeply");
    return source;
  }
  poly::Set make(const Json& json, Of<poly::Set> /*kind*/) {
    return poly::Set::union_of(value_of<std::vector<poly::Conjunction>>(json));
  }
  Expr make(const Json& json, Of<Expr> /*kind*/) { return Expr(value_of<Node>(json)); }

  template <class Part>
  const Part& part(const Json& json, const std::vector<Part>& parts) {
    const auto number = value_of<std::uint32_t>(json);
    expect(number < parts.size(), "the number of an earlier part");
    return parts[number];
  }
  void read(const Json& json, std::shared_ptr<const Source>& source) { source = part(json, sources_); }
  void read(const Json& json, poly::Set& set) { set = part(json, sets_); }
  void read(const Json& json, Expr& expr) { expr = json.is_null() ? Expr() : part(json, expressions_); }

  template <class T>
  T value_of(const Json& json) {
    T value{};
    read(json, value);
    return value;
  }

  /// Gives a struct the values of absent fields.
  template <class T>
  static void reset(T& value) {
    if constexpr (Described<T>) {
      for_each_field<T>([&](const auto& field) {
        value.*field.member = field.absent;
        reset(value.*field.member);
      });
    }
  }

  template <Described Struct>
  void read(const Json& json, Struct& value) {
    expect(json.is_object(), "an object");
    reset(value);
    std::vector<std::string_view> names;
    for_each_field<Struct>([&](const auto& field) {
      names.push_back(field.name);
      in_field(json, field.name, [&](const Json& member) { read(member, value.*field.member); });
    });
    refuse_other_fields(json, names);
    if constexpr (requires { check_sound(value); }) check_sound(value);
    if constexpr (std::same_as<Struct, CFunction>) stand_in_for_overloads(value);
  }

  template <class T>
  void read(const Json& json, std::vector<T>& items) {
    in_each(json, [&](const Json& each) { items.push_back(value_of<T>(each)); });
  }
  template <class T>
  void read(const Json& json, Table<T>& items) {
    in_each(json, [&](const Json& each) {
      T item = value_of<T>(each);
      if (!item.name || items.contains(item.name)) throw error({}, "it has no name of its own");
      items.put(std::move(item));
    });
  }
  template <class T>
  void read(const Json& json, std::map<Target, T>& items) {
    expect(json.is_object(), "an object");
    for (auto entry = json.begin(); entry != json.end(); ++entry) {
      inside(entry.key(), *entry, [&](const Json& each) { read(each, items[enumerator<Target>(entry.key())]); });
    }
  }
  template <class T>
  void read(const Json& json, std::optional<T>& value) {
    value = value_of<T>(json);
  }
  template <class T>
  void read(const Json& json, std::shared_ptr<const T>& value) {
    value = std::make_shared<const T>(value_of<T>(json));
  }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void read(const Json& json, Enum& value) {
    value = enumerator<Enum>(value_of<std::string>(json));
  }
  template <std::integral Integer>
  static void read(const Json& json, Integer& value) {
    expect(json.is_number_unsigned() ? std::in_range<Integer>(json.get<std::uint64_t>())
                                     : json.is_number_integer() && std::in_range<Integer>(json.get<std::int64_t>()),
           "an integer in range");
    value = json.get<Integer>();
  }
  static void read(const Json& json, bool& value) {
    expect(json.is_boolean(), "true or false");
    value = json.get<bool>();
  }
  static void read(const Json& json, std::string& text) {
    text = json.is_string() ? json.get<std::string>() : from_hex(json);
  }
  void read(const Json& json, Symbol& symbol) { symbol = Symbol(value_of<std::string>(json)); }
  static void read(const Json& json, std::vector<std::byte>& bytes) {
    bytes = map_to_vector(from_hex(json), [](char each) { return static_cast<std::byte>(each); });
  }

  void read(const Json& json, DType& dtype) {
    if (json.is_null()) return;
    if (json.is_object()) {
      const auto [name, fields] = value_of<Record>(json);
      const auto as_pair = [](const RecordField& field) { return std::pair(field.name, field.dtype); };
      dtype = DType::record(name, map_to_vector(fields, as_pair));
    } else {
      const auto name = value_of<std::string>(json);
      dtype = DType::find(name).value_or(DType());
      if (!dtype) throw Unknown("type", name);
    }
  }

  void read(const Json& json, Number& number) {
    if (!json.is_object()) {
      number = value_of<std::int64_t>(json);
      return;
    }
    const auto parts = value_of<Inexact>(json);
    const auto real = parse_whole<double>(parts.real, "a number");
    number =
        parts.imaginary.empty() ? Number(real) : std::complex(real, parse_whole<double>(parts.imaginary, "a number"));
  }

  /// Affine's own arithmetic refuses the numbers that it cannot negate.
  void read(const Json& json, poly::Affine& value) {
    const auto sum = value_of<Sum>(json);
    poly::Terms terms;
    for (const poly::Term& term : sum.terms) terms.push_back(term);
    value = -(-poly::Affine(std::move(terms), sum.constant));
  }

  std::vector<std::string> path_;
  std::vector<std::shared_ptr<const Source>> sources_;
  std::vector<poly::Set> sets_;
  Exprs expressions_;
};

}  // namespace

KernelData read_body(std::string_view body) {
  const Json json = Json::parse(body, nullptr, false);
  if (json.is_discarded()) throw error({}, "the kernel's text is damaged: it is not JSON after its first line");
  Reader reader;
  try {
    return reader.body(json);
  } catch (const Unknown& fault) {
    throw error({}, "cannot read the kernel's text at {}: {}", reader.place(), fault.diagnostic().message)
        .help("it may need a newer release of Loopwright");
  } catch (const Error& fault) {
    throw error({}, "the kernel's text is damaged at {}: {}", reader.place(), fault.diagnostic().message);
  }
}

}  // namespace loopwright::ir::text
