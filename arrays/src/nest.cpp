#include "nest.hpp"

#include <algorithm>
#include <cstdlib>

#include "kernel_cache.hpp"
#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "tilings.hpp"

namespace loopwright::arrays {
namespace {

/// Axes that are walked as one.
struct Walk {
  Axes axes;
  std::int64_t length = 1;
  std::vector<std::int64_t> strides;  ///< one for each array
};

std::vector<Layout> stretch_each(const std::vector<Array>& arrays, const Shape& shape) {
  return map_to_vector(arrays, [&](const Array& array) { return stretched(array.layout(), shape); });
}

/// `axes` come slowest first, and so do the walks. Axes of length 1 need none.
std::vector<Walk> walks_along(const Axes& axes, const Shape& shape, const std::vector<Layout>& layouts) {
  std::vector<Walk> walks;
  for (const int axis : axes) {
    if (shape[axis] == 1) continue;
    const auto strides = map_to_vector(layouts, [&](const Layout& layout) { return layout.strides[axis]; });
    const auto spans = [&](std::int64_t outer, std::int64_t inner) { return outer == inner * shape[axis]; };
    if (walks.empty() || !std::ranges::equal(walks.back().strides, strides, spans)) walks.emplace_back();
    walks.back().axes.push_back(axis);
    walks.back().length *= shape[axis];
    walks.back().strides = strides;
  }
  return walks;
}

/// Unlike `min` and `max` in kernels, these let a NaN win.
ReductionOperator extremum(const char* name, const char* beats, const char* neutral) {
  return {name, "kept", "next", fmt::format("kept if kept {} next or kept != kept else next", beats), neutral, true};
}

enum class Form : std::uint8_t { map, reduction, scan };

/// Its loops are `row`, over all the outer walks together; `i`, over the innermost one; and `k`, over the terms of a
/// reduction or a scan. Each may be missing. Array 0 is the result.
class Nest {
 public:
  Nest(Form form, const Array& out, const Formula& formula, const Shape& shape, const Axes& term_axes)
      : form_(form), arrays_{out}, scalars_(formula.scalars()) {
    append(arrays_, formula.arrays());
    const std::vector<Layout> layouts = stretch_each(arrays_, shape);
    const Walk single{.strides = std::vector<std::int64_t>(arrays_.size(), 1)};
    walks_ = walks_along(without(memory_order(shape, {out}), term_axes), shape, layouts);
    if (walks_.empty() && form != Form::reduction) walks_.push_back(single);
    outer_walks_ = walks_.size();
    if (form != Form::map) {
      const std::vector<Walk> terms = walks_along(term_axes, shape, layouts);
      walks_.push_back(terms.empty() ? single : terms.front());
    }
    count_loops();
  }

  /// `first` comes before the loop `k` of a scan.
  void run(const std::string& statements, const std::string& first = {}) const {
    const Device& device = arrays_[0].device();
    const Tiling tiling = choose_tiling(loops_, device.info());
    const auto make = [&] { return apply_tiling(kernel(statements, first), tiling, device.info()); };
    const Executor executor = cached_executor(device, key(tiling) + first + statements, make);

    const std::vector<std::string> all_names = names();
    std::vector<NamedValue> arguments;
    arguments.reserve(all_names.size());
    const auto pass = [&](ArgumentValue value) {
      arguments.push_back({all_names[arguments.size()], std::move(value)});
    };
    for (std::size_t array = 0; array < arrays_.size(); ++array) pass(view_of(array));
    for (const Scalar& scalar : scalars_) pass(scalar);
    if (is_decoded()) pass(*loops_.rows);
    executor(std::span<const NamedValue>(arguments), Caller(Span()));
  }

 private:
  /// Whether the largest input has its terms closer together than its columns.
  bool has_close_terms() const {
    if (outer_walks_ == 0) return true;
    const auto largest = std::ranges::max_element(arrays_.begin() + 1, arrays_.end(), {}, [](const Array& array) {
      const auto [low, high] = array.layout().footprint();
      return high - low;
    });
    if (largest == arrays_.end()) return true;
    const auto step = [&](const Walk& walk) { return std::abs(walk.strides[largest - arrays_.begin()]); };
    return step(walks_.back()) < step(walks_[outer_walks_ - 1]);
  }

  void count_loops() {
    row_walks_ = outer_walks_;
    if (form_ != Form::map) {
      loops_.terms = walks_.back().length;
      loops_.has_close_terms = has_close_terms();
      loops_.keeps_order = form_ == Form::scan;
    }
    if (outer_walks_ > 0 && has_columns(loops_, walks_[outer_walks_ - 1].length)) {
      loops_.columns = walks_[--row_walks_].length;
    }
    if (row_walks_ > 0) loops_.rows = 1;
    for (std::size_t walk = 0; walk < row_walks_; ++walk) *loops_.rows *= walks_[walk].length;
  }

  bool is_decoded() const { return row_walks_ > 1; }
  bool is_wide() const {
    return std::max({loops_.rows.value_or(0), loops_.columns.value_or(0), loops_.terms.value_or(0)}) > INT32_MAX / 2;
  }
  std::size_t rank_of(std::size_t array) const {
    return array == 0 && form_ == Form::reduction ? outer_walks_ : walks_.size();
  }

  /// A stride of 0 or 1 along an inner loop is worth a kernel of its own, in which it is a constant.
  std::optional<std::int64_t> fixed_stride(std::size_t array, std::size_t walk) const {
    const std::int64_t stride = walks_[walk].strides[array];
    return walk >= row_walks_ && (stride == 0 || stride == 1) ? std::optional(stride) : std::nullopt;
  }

  std::string key(const Tiling& tiling) const {
    std::string key =
        fmt::format("{} {} {} {} {}:", tiling, static_cast<int>(form_), row_walks_, walks_.size(), is_wide());
    for (std::size_t array = 0; array < arrays_.size(); ++array) {
      for (std::size_t walk = row_walks_; walk < rank_of(array); ++walk)
        key += "01*"[fixed_stride(array, walk).value_or(2)];
    }
    return key;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names{"out"};
    for (std::size_t input = 0; input + 1 < arrays_.size(); ++input) names.push_back("x" + std::to_string(input));
    for (std::size_t scalar = 0; scalar < scalars_.size(); ++scalar) names.push_back("s" + std::to_string(scalar));
    if (is_decoded()) names.emplace_back("rows");
    return names;
  }

  Array view_of(std::size_t array) const {
    Layout layout{.offset = arrays_[array].offset()};
    for (std::size_t walk = 0; walk < rank_of(array); ++walk) {
      layout.shape.push_back(walks_[walk].length);
      layout.strides.push_back(walks_[walk].strides[array]);
    }
    return arrays_[array].view(std::move(layout));
  }

  std::string subscript(std::size_t walk) const {
    if (walk >= row_walks_) return walk < outer_walks_ ? "i" : "k";
    std::string text = "row";
    for (std::size_t inner = row_walks_ - 1; inner > walk; --inner) text = fmt::format("({} // n{})", text, inner);
    return walk == 0 ? text : fmt::format("{} % n{}", text, walk);
  }

  std::string subscripts(std::size_t rank) const {
    return join(all_axes(static_cast<int>(rank)), ", ", [&](int walk) { return subscript(walk); });
  }

  std::vector<Declaration> declarations() const {
    const DType size = is_wide() ? DType::int64() : DType::int32();
    const std::vector<std::string> all_names = names();
    std::vector<Declaration> declared;
    for (std::size_t array = 0; array < arrays_.size(); ++array) {
      std::vector<Expression> shape, strides;
      for (std::size_t walk = 0; walk < rank_of(array); ++walk) {
        shape.emplace_back(fmt::format("n{}", walk));
        strides.push_back(fixed_stride(array, walk) ? Expression(*fixed_stride(array, walk)) : Expression());
      }
      declared.push_back(GlobalArg(all_names[array], {}, shape, {.offset_from_call = true, .strides = strides}));
    }
    for (std::size_t at = 0; at < scalars_.size(); ++at) declared.push_back(ValueArg(all_names[arrays_.size() + at]));
    for (std::size_t walk = 0; walk < walks_.size(); ++walk)
      declared.push_back(ValueArg(fmt::format("n{}", walk), size));
    if (is_decoded()) declared.push_back(ValueArg("rows", size));
    return declared;
  }

  Kernel kernel(std::string statements, const std::string& first) const {
    std::vector<std::string> domains, outer;
    const auto add_loop = [&](const char* iname, const std::string& length) {
      domains.push_back(fmt::format("{{[{0}]: 0 <= {0} < {1}}}", iname, length));
    };
    if (loops_.rows) add_loop(outer.emplace_back("row").c_str(), is_decoded() ? "rows" : "n0");
    if (loops_.columns) add_loop(outer.emplace_back("i").c_str(), fmt::format("n{}", row_walks_));
    if (loops_.terms) add_loop("k", fmt::format("n{}", outer_walks_));

    if (form_ == Form::scan) statements = fmt::format("{}\nfor k\n{}\nend", first, statements);
    if (!outer.empty()) statements = fmt::format("for {}\n{}\nend", join(outer), statements);
    statements = replaced(std::move(statements), "@", subscripts(walks_.size()));
    statements =
        replaced(std::move(statements), "$out", rank_of(0) > 0 ? "out[" + subscripts(rank_of(0)) + "]" : "out");
    KernelOptions options{.kernel_data = declarations(),
                          .name = std::array{"array_map", "array_reduction", "array_scan"}[static_cast<int>(form_)],
                          .seq_dependencies = true,
                          .reductions = {extremum("lowest", "<", "INFINITY"), extremum("highest", ">", "-INFINITY")}};
    // The checks cannot follow a division by a size, though the subscripts are those of distinct elements.
    if (is_decoded()) options.silenced_warnings = {"*"};
    return make_kernel(domains, statements, options);
  }

  Form form_;
  std::vector<Array> arrays_;
  const std::vector<Scalar>& scalars_;
  std::vector<Walk> walks_;      // those of the rows, then of the columns, then of the terms
  std::size_t row_walks_ = 0;    // how many belong to the rows
  std::size_t outer_walks_ = 0;  // and to the rows and columns
  LoopLengths loops_;
};

}  // namespace

void run_map(const Array& out, const Formula& formula, const std::string& statements) {
  if (out.size() > 0) Nest(Form::map, out, formula, out.shape(), {}).run(statements);
}

void run_reduction(const Array& out, const Formula& formula, const std::string& statement, const Shape& shape,
                   const Axes& axes) {
  if (out.size() > 0) Nest(Form::reduction, out, formula, shape, axes).run(statement);
}

Axes walkable_together(const Formula& formula, const Shape& shape, const Axes& axes) {
  const std::vector<Walk> walks =
      walks_along(common(memory_order(shape, formula.arrays()), axes), shape, stretch_each(formula.arrays(), shape));
  return walks.empty() ? Axes() : std::ranges::max_element(walks, {}, &Walk::length)->axes;
}

void run_scan(const Array& out, const Formula& formula, const std::string& first, const std::string& step, int axis) {
  if (out.size() > 0) Nest(Form::scan, out, formula, out.shape(), {axis}).run(step, first);
}

}  // namespace loopwright::arrays
