// The specification part of a unit.

#include <map>
#include <utility>

#include "fortran/characters.hpp"
#include "fortran/expressions.hpp"
#include "fortran/program.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::fortran {
namespace {

using Role = Entity::Role;

constexpr std::size_t most_axes = 15;
constexpr std::int64_t most_values = std::int64_t{1} << 20U;

/// The kinds that the standard modules name.
const std::map<std::string, std::map<std::string, int>> standard_modules = {
    {"iso_fortran_env", {{"int8", 1}, {"int16", 2}, {"int32", 4}, {"int64", 8}, {"real32", 4}, {"real64", 8}}},
    {"iso_c_binding",
     {{"c_bool", 1},
      {"c_short", 2},
      {"c_int", 4},
      {"c_long", 8},
      {"c_long_long", 8},
      {"c_size_t", 8},
      {"c_int8_t", 1},
      {"c_int16_t", 2},
      {"c_int32_t", 4},
      {"c_int64_t", 8},
      {"c_float", 4},
      {"c_double", 8},
      {"c_float_complex", 4},
      {"c_double_complex", 8}}}};

struct Attributes {
  DType dtype;
  std::optional<Scanner> shape;
  bool is_parameter = false, is_by_value = false, is_intent_in = false, is_external = false;
};

class Reader {
 public:
  explicit Reader(Scope& scope) : scope_(scope) {}

  void run() {
    const std::vector<const Line*>& lines = scope_.unit.lines;
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (lines[at]->kind != Line::Kind::statement) continue;
      Scanner scanner(*lines[at]);
      if (scanner.is_assignment() || !read_statement(scanner)) break;
      scanner.expect_end();
      scope_.first_executable = at + 1;
    }
    if (std::optional<Scanner> heading = scope_.unit.result_type)
      scope_.declare(scope_.unit.result).dtype = *read_type(*heading);
    for (Entity& entity : scope_.entities()) {
      if (entity.role != Role::undeclared) scope_.settle_type(entity);
    }
    for (auto& [entity, scanner] : shapes_) read_shape(*entity, scanner);
    for (const auto& [entity, values] : initial_values_) fill_array(*entity, values);
  }

 private:
  struct Values {
    Exprs list;
    bool fills_all = false;  ///< its one value stands for each element
  };

  bool read_statement(Scanner& scanner) {
    Attributes attributes;
    if (scanner.accept_word("implicit")) {
      read_implicit(scanner);
    } else if (scanner.accept_word("use")) {
      read_use(scanner);
    } else if (scanner.accept_word("parameter")) {
      read_parameters(scanner);
    } else if (scanner.accept_word("data")) {
      read_data(scanner);
    } else if (any_of(std::array{"intrinsic", "public", "private", "format"},
                      [&](const char* word) { return scanner.accept_word(word); })) {
      scanner.advance(scanner.rest().size());
    } else if (const std::optional<DType> dtype = read_type(scanner)) {
      attributes.dtype = *dtype;
      while (scanner.accept(",")) {
        if (!read_attribute(scanner, attributes)) throw scanner.unexpected("an attribute");
      }
      read_entities(scanner, attributes);
    } else if (scanner.accept_word("dimension") || read_attribute(scanner, attributes)) {
      if (!scanner.at_end()) read_entities(scanner, attributes);
    } else {
      return false;
    }
    return true;
  }

  /// In `implicit real (a-h)`, the last brackets hold letters and no kind.
  std::optional<DType> read_type(Scanner& scanner, bool precedes_letters = false) {
    const std::size_t start = scanner.position();
    const std::optional<std::string_view> word = accept_type_word(scanner);
    if (!word) return std::nullopt;
    if (*word == "character") throw error(scanner.span_from(start), "a kernel has no strings");
    if (*word == "double precision") return DType::float64();
    if (*word == "double complex") return DType::complex_of(DType::float64());
    const DType dtype = *word == "integer"   ? DType::int32()
                        : *word == "logical" ? DType::boolean()
                        : *word == "real"    ? DType::float32()
                                             : DType::complex_of(DType::float32());
    if (scanner.accept("*")) {
      const std::optional<int> bytes = scanner.accept_digits();
      if (!bytes || (dtype.is_complex() && *bytes % 2 != 0))
        throw error(scanner.span_from(start), "expected a size in bytes after '*'");
      return with_kind(dtype, ir::integer(dtype.is_complex() ? *bytes / 2 : *bytes).at(scanner.span_from(start)));
    }
    if (Scanner ahead = scanner; !ahead.skip_brackets() || (precedes_letters && !ahead.is_next("("))) return dtype;
    scanner.expect("(");
    if (const auto keyword = scanner.accept_keyword(); keyword && keyword->key != "kind")
      throw error(keyword->span, "expected 'kind'");
    const Expr kind = read_integer(scanner, scope_);
    scanner.expect(")");
    return with_kind(dtype, kind);
  }

  static bool read_attribute(Scanner& scanner, Attributes& attributes) {
    const std::size_t start = scanner.position();
    const auto accept = [&](const char* word) { return scanner.accept_word(word); };
    if (any_of(std::array{"pointer", "allocatable", "optional", "volatile", "common", "equivalence", "type", "class",
                          "procedure", "namelist", "enum"},
               accept)) {
      throw error(scanner.span_from(start), "'{}' is not supported", scanner.span_from(start).text())
          .help("a kernel has arguments, constants and local variables, which hold numbers or logical values");
    }
    if (accept("dimension")) {
      attributes.shape = scanner;
      if (!scanner.skip_brackets()) throw scanner.unexpected("'('");
    } else if (accept("intent")) {
      scanner.expect("(");
      attributes.is_intent_in = !accept("in out") && !accept("out") && accept("in");
      scanner.expect(")");
    } else if (accept("parameter")) {
      attributes.is_parameter = true;
    } else if (accept("value")) {
      attributes.is_by_value = true;
    } else if (accept("external")) {
      attributes.is_external = true;
    } else {
      // A saved variable that is read before it is assigned is refused as any other.
      return any_of(std::array{"save", "target", "contiguous", "public", "private", "intrinsic"}, accept);
    }
    return true;
  }

  void read_entities(Scanner& scanner, const Attributes& attributes) {
    scanner.accept("::");
    do {
      const Name name = scanner.name();
      Entity& entity = scope_.declare(name);
      if (attributes.dtype) set_type(entity, attributes.dtype, name.span);
      entity.is_by_value |= attributes.is_by_value;
      entity.is_intent_in |= attributes.is_intent_in;
      entity.is_external |= attributes.is_external;
      if (entity.is_external && entity.role == Role::dummy) throw error(name.span, "a kernel cannot take a procedure");
      if (const Scanner own = scanner; scanner.skip_brackets()) {
        add_shape(entity, own);
      } else if (attributes.shape) {
        add_shape(entity, *attributes.shape);
      }
      if (scanner.accept("=")) {
        initialize(entity, read_initializer(scanner));
      } else if (scanner.is_next("/")) {
        initialize(entity, {read_data_values(scanner)});
      } else if (attributes.is_parameter) {
        throw scanner.unexpected("'=' and the parameter's value");
      }
    } while (scanner.accept(","));
  }

  static void set_type(Entity& entity, DType dtype, const Span& where) {
    if (entity.dtype)
      throw error(where, "'{}' has a type already", entity.name).note(entity.name.span, "it gets one here");
    entity.dtype = dtype;
    entity.name.span = where;
  }

  void add_shape(Entity& entity, const Scanner& shape) {
    if (!entity.axes.empty()) throw error(shape.span_from(shape.position()), "'{}' has a shape already", entity.name);
    if (entity.is_by_value) throw error(entity.name.span, "an array cannot be passed by value");
    // Its bounds may use names whose declarations follow, so until then it has one axis with no end.
    entity.axes = {{ir::integer(1), {}}};
    shapes_.emplace_back(&entity, shape);
  }

  void read_implicit(Scanner& scanner) {
    if (scanner.accept_word("none")) {
      scanner.skip_brackets();
      return scope_.implicit_types.fill({});
    }
    const auto letter = [&] {
      const Name name = scanner.name();
      if (name.key.size() != 1) throw error(name.span, "expected one letter");
      return static_cast<std::size_t>(name.key[0] - 'a');
    };
    do {
      const std::optional<DType> dtype = read_type(scanner, true);
      if (!dtype) throw scanner.unexpected("a type or 'none'");
      scanner.expect("(");
      do {
        const std::size_t first = letter(), last = scanner.accept("-") ? letter() : first;
        for (std::size_t at = first; at <= last; ++at) scope_.implicit_types[at] = *dtype;
      } while (scanner.accept(","));
      scanner.expect(")");
    } while (scanner.accept(","));
  }

  void read_use(Scanner& scanner) {
    if (scanner.accept(",")) scanner.name();
    scanner.accept("::");
    const Name module = scanner.name();
    const Unit* unit = scope_.program.find(module.key);
    const auto standard = standard_modules.find(module.key);
    const bool is_ours = unit != nullptr && unit->kind == Unit::Kind::module;
    if (!is_ours && standard == standard_modules.end()) {
      throw error(module.span, "the module '{}' is not in this source", module).help("#include its file above");
    }
    const Scope* lender = is_ours ? &scope_.program.require(*unit, module.span) : nullptr;
    const auto borrow = [&](const Name& local, const std::string& key) {
      if (const Entity* entity = is_ours ? lender->find_visible(key) : nullptr) scope_.use(local, *entity);
      if (!is_ours && standard->second.contains(key)) define_kind(local, standard->second.at(key));
    };
    bool has_list = scanner.accept(",");
    if (Scanner ahead = scanner; has_list && ahead.accept_word("only") && ahead.accept(":")) {
      scanner = ahead;
    } else if (is_ours) {
      scope_.use(*lender);
    } else {
      for (const auto& [key, kind] : standard->second) define_kind({Symbol(key), key, module.span}, kind);
    }
    for (; has_list && !scanner.at_end(); has_list = scanner.accept(",")) {
      const Name local = scanner.name();
      borrow(local, scanner.accept("=>") ? scanner.name().key : local.key);
    }
  }

  void define_kind(const Name& name, int kind) {
    Entity& entity = scope_.declare(name);
    entity.dtype = DType::int32();
    entity.values = {ir::integer(kind)};
  }

  void read_parameters(Scanner& scanner) {
    scanner.expect("(");
    do {
      Entity& entity = scope_.declare(scanner.name());
      scanner.expect("=");
      initialize(entity, read_initializer(scanner));
    } while (scanner.accept(","));
    scanner.expect(")");
  }

  Values read_initializer(Scanner& scanner) {
    if (Scanner ahead = scanner; ahead.accept_word("reshape") && ahead.accept("(")) {
      scanner = ahead;
      Values values{read_list(scanner)};
      scanner.expect(",");
      // The shape can only be the variable's own.
      if (!scanner.accept_word("shape") || !scanner.skip_brackets()) read_list(scanner);
      scanner.expect(")");
      return values;
    }
    if (scanner.is_next("[") || scanner.is_next("(/")) return {read_list(scanner)};
    return {{read_scalar(scanner, scope_)}, true};
  }

  Exprs read_list(Scanner& scanner) {
    const bool is_square = scanner.accept("[");
    if (!is_square) scanner.expect("(/");
    Exprs list;
    do {
      list.push_back(read_scalar(scanner, scope_));
    } while (scanner.accept(","));
    scanner.expect(is_square ? "]" : "/)");
    return list;
  }

  /// `/1.0, 3*0.0/`
  Exprs read_data_values(Scanner& scanner) {
    Exprs list;
    scanner.expect("/");
    do {
      const Expr first = read_signed_operand(scanner, scope_);
      const bool repeats = scanner.accept("*");
      const std::int64_t count = repeats ? first.as_integer().value_or(-1) : 1;
      if (count < 0 || count > most_values - std::ssize(list))
        throw error(first->span, "expected a count of at most {}", most_values);
      list.insert(list.end(), static_cast<std::size_t>(count), repeats ? read_signed_operand(scanner, scope_) : first);
    } while (scanner.accept(","));
    if (list.empty()) throw scanner.unexpected("a value");
    scanner.expect("/");
    return list;
  }

  /// Lists scalars, of which only the last may be an array instead.
  void read_data(Scanner& scanner) {
    do {
      std::vector<Name> names{scanner.name()};
      while (scanner.accept(",")) names.push_back(scanner.name());
      const Exprs values = read_data_values(scanner);
      if (values.size() < names.size()) throw error(names[values.size()].span, "'data' gives this no value");
      auto next = values.begin();
      for (const Name& name : names) {
        const auto first = std::exchange(next, &name == &names.back() ? values.end() : next + 1);
        initialize(scope_.declare(name), {{first, next}});
      }
      scanner.accept(",");
    } while (!scanner.at_end());
  }

  void initialize(Entity& entity, Values values) {
    if (entity.role == Role::dummy || !entity.values.empty())
      throw error(values.list[0]->span, "'{}' cannot be given a value here", entity.name);
    scope_.settle_type(entity);
    for (Expr& value : values.list) {
      const std::optional<Expr> constant =
          as_constant(converted(require_assignable(value, entity.dtype), entity.dtype));
      if (!constant) throw error(value->span, "the value of '{}' must be a constant", entity.name);
      value = *constant;
    }
    entity.values = values.list;
    initial_values_.emplace_back(&entity, std::move(values));
  }

  static void fill_array(Entity& entity, const Values& values) {
    const std::int64_t given = std::ssize(values.list);
    if (entity.axes.size() == 1 && !entity.axes[0].upper && !values.fills_all)
      entity.axes[0].upper = index_sum(entity.axes[0].lower, 1, ir::integer(given - 1));
    std::int64_t size = 1;
    for (const Bounds& bounds : entity.axes) {
      const std::int64_t length = bounds.length().as_integer().value_or(0);
      if (length < 1 || length > most_values / size)
        throw error(entity.name.span, "an array with values needs a constant size, from 1 to {}", most_values);
      size *= length;
    }
    if (!entity.axes.empty()) entity.values = map_to_vector(values.list, as_literal);
    if (values.fills_all) return entity.values.resize(static_cast<std::size_t>(size), Expr(entity.values[0]));
    if (size != given)
      throw error(values.list[0]->span, "'{}' takes {} values, but is given {}", entity.name, size, given);
  }

  void read_shape(Entity& entity, Scanner& scanner) {
    const std::size_t start = scanner.position();
    std::vector<Bounds> axes;
    scanner.expect("(");
    do {
      if (axes.size() == most_axes || (!axes.empty() && !axes.back().upper))
        throw scanner.unexpected("no further axis");
      axes.push_back(read_bounds(entity, scanner, axes.size()));
    } while (scanner.accept(","));
    scanner.expect(")");
    const bool is_open = entity.has_assumed_shape || (!axes.back().upper && entity.values.empty());
    if (is_open && entity.role != Role::dummy)
      throw error(scanner.span_from(start), "only an argument may leave its shape open");
    entity.axes = std::move(axes);
  }

  Bounds read_bounds(Entity& entity, Scanner& scanner, std::size_t axis) {
    Bounds bounds{ir::integer(1), {}};
    if (scanner.accept("*")) return bounds;
    if (!scanner.is_next(":")) bounds.upper = read_bound(scanner);
    if (!scanner.accept(":")) return bounds;
    if (bounds.upper) bounds.lower = std::exchange(bounds.upper, {});
    if (scanner.accept("*")) return bounds;
    if (!scanner.is_next(",") && !scanner.is_next(")")) return {bounds.lower, read_bound(scanner)};
    Entity& extent =
        scope_.add_variable(fmt::format("{}_size{}", entity.name, axis + 1), DType::int32(), entity.name.span);
    extent.role = Role::extent;
    entity.has_assumed_shape = true;
    return {bounds.lower, index_sum(extent.as_name(entity.name.span), 1, index_sum(bounds.lower, -1, ir::integer(1)))};
  }

  /// It must be known when the kernel is called.
  Expr read_bound(Scanner& scanner) {
    const Expr written = read_integer(scanner, scope_);
    if (written.holds(ir::Kind::load) || !scope_.prelude.empty())
      throw error(written->span, "an array's bounds may use only constants and scalar arguments");
    ir::visit(written, ir::Kind::name, [&](const Expr& name) {
      if (scope_.at(name->symbol).role == Role::local)
        throw error(name->span, "'{}' bounds an array, but is neither a constant nor an argument", name->symbol);
    });
    return as_constant(written).value_or(written);
  }

  Scope& scope_;
  std::vector<std::pair<Entity*, Scanner>> shapes_;
  std::vector<std::pair<Entity*, Values>> initial_values_;
};

}  // namespace

void read_declarations(Scope& scope) { Reader(scope).run(); }

}  // namespace loopwright::fortran
