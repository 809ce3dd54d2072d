#include <algorithm>
#include <span>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stack.hpp"
#include "text/body.hpp"
#include "text/fields.hpp"
#include "text/words.hpp"

namespace loopwright::ir::text {
namespace {

std::string as_hex(std::span<const std::byte> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = R"({"hex":")";
  for (const std::byte byte : bytes) {
    text += digits[std::to_integer<std::size_t>(byte) / 16];
    text += digits[std::to_integer<std::size_t>(byte) % 16];
  }
  return text + "\"}";
}

std::string as_string(const std::string& text) {
  const auto is_plain = [](char each) { return each >= ' ' && each <= '~' && each != '"' && each != '\\'; };
  if (all_of(text, is_plain)) return '"' + text + '"';
  try {
    return nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error&) {
    return as_hex(std::as_bytes(std::span(text)));  // it is not UTF-8
  }
}

/// Things that are written once and referred to by number. Those with the same text get the same number.
class Parts {
 public:
  std::string number_of(const void* part, FunctionRef<std::string()> write) {
    if (const auto known = by_address_.find(part); known != by_address_.end()) return std::to_string(known->second);
    std::string text = with_ample_stack(write);  // first, since it numbers the parts that this one holds
    const auto [entry, is_new] = by_text_.emplace(std::move(text), texts_.size());
    if (is_new) texts_.emplace_back(entry->first);
    by_address_.emplace(part, entry->second);
    return std::to_string(entry->second);
  }

  std::string list() const { return "[\n" + join(texts_, ",\n", std::identity()) + "]"; }

 private:
  std::unordered_map<const void*, std::size_t> by_address_;
  std::unordered_map<std::string, std::size_t> by_text_;
  std::vector<std::string_view> texts_;
};

class Writer {
 public:
  explicit Writer(const TextOptions& options) : options_(options) {}

  std::string body(const KernelData& kernel) {
    const std::string text = write(kernel);
    return fmt::format("{{\"sources\":{},\n\"sets\":{},\n\"expressions\":{},\n\"kernel\":{}}}", sources_.list(),
                       sets_.list(), expressions_.list(), text);
  }

 private:
  template <class Member>
  bool is_absent(const Member& value, const Member& absent) {
    if constexpr (std::same_as<Member, Span> || std::same_as<Member, Step>) {
      return !options_.positions || !value;
    } else if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else if constexpr (std::equality_comparable<Member>) {
      return value == absent;
    } else {
      return write(value) == "{}";
    }
  }

  template <Described Struct>
  std::string write(const Struct& value) {
    std::string text = "{";
    for_each_field<Struct>([&](const auto& field) {
      if (!is_absent(value.*field.member, field.absent)) add_field(text, field.name, write(value.*field.member));
    });
    return text + '}';
  }

  static void add_field(std::string& object, std::string_view name, std::string_view value) {
    object.append(object.size() > 1 ? ",\"" : "\"").append(name).append("\":").append(value);
  }

  template <class T>
  std::string write(const std::vector<T>& items) {
    return '[' + join(items, ",", [&](const T& item) { return write(item); }) + ']';
  }
  template <class T>
  std::string write(const Table<T>& items) {
    return "[\n" + join(items, ",\n", [&](const T& item) { return write(item); }) + ']';
  }
  template <class T>
  std::string write(const std::map<Target, T>& items) {
    std::string text = "{";
    for (const auto& [target, item] : items) add_field(text, word_for(target), write(item));
    return text + '}';
  }
  template <class T>
  std::string write(const std::optional<T>& value) {
    return write(*value);
  }
  template <class T>
  std::string write(const std::shared_ptr<const T>& value) {
    return write(*value);
  }
  template <class Enum>
    requires std::is_enum_v<Enum>
  static std::string write(Enum value) {
    return as_string(std::string(word_for(value)));
  }
  template <std::integral Integer>
  static std::string write(Integer value) {
    return fmt::format("{}", value);
  }
  static std::string write(const std::string& text) { return as_string(text); }
  static std::string write(Symbol symbol) { return as_string(symbol.str()); }
  static std::string write(const std::vector<std::byte>& bytes) { return as_hex(bytes); }

  std::string write(DType dtype) {
    if (!dtype) return "null";
    if (dtype.kind() != DType::Kind::record) return as_string(dtype.str());
    const auto described = [](const DType::Field& field) { return RecordField{field.name.str(), field.type}; };
    return write(Record{dtype.str(), map_to_vector(dtype.fields(), described)});
  }

  std::string write(const Number& number) {
    if (const auto* whole = std::get_if<std::int64_t>(&number)) return write(*whole);
    const std::complex<double> parts = as_complex(number);
    return write(Inexact{fmt::format("{}", parts.real()),
                         std::holds_alternative<double>(number) ? "" : fmt::format("{}", parts.imag())});
  }

  std::string write(const poly::Affine& value) {
    return write(Sum{{value.terms().begin(), value.terms().end()}, value.constant()});
  }
  std::string write(const poly::Set& set) {
    return sets_.number_of(set.identity(), [&] { return write(set.pieces()); });
  }
  std::string write(const Expr& expr) {
    return expr ? expressions_.number_of(&*expr, [&] { return write(*expr); }) : "null";
  }
  std::string write(const std::shared_ptr<const Source>& source) {
    return sources_.number_of(source.get(), [&] { return write(*source); });
  }

  TextOptions options_;
  Parts sources_, sets_, expressions_;
};

}  // namespace

std::string write_body(const KernelData& kernel, const TextOptions& options) { return Writer(options).body(kernel); }

}  // namespace loopwright::ir::text
