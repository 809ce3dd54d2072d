// Sums of products over labelled axes. `dot` and `matmul` are such sums too.

#include <algorithm>
#include <map>

#include "axes.hpp"
#include "loopwright/arrays/creation.hpp"
#include "loopwright/arrays/elementwise.hpp"
#include "loopwright/arrays/linalg.hpp"
#include "loopwright/arrays/reductions.hpp"
#include "loopwright/arrays/views.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright {
namespace {

/// A letter, or for an axis that an ellipsis stands for, its negative number from the end of those.
using Labels = std::vector<int>;
using Lengths = std::map<int, std::int64_t>;

struct Tensor {
  Array array;
  Labels labels;  ///< one for each axis
};

Labels joined(Labels labels, const Labels& more) {
  add_each_unique(labels, more);
  return labels;
}

Labels unnamed_labels(int count) {
  return map_to_vector(arrays::all_axes(count), [&](int axis) { return axis - count; });
}

Shape shape_of(const Labels& labels, const Lengths& lengths) {
  return map_to_vector(labels, [&](int label) { return lengths.at(label); });
}

std::int64_t size_of(const Labels& labels, const Lengths& lengths) { return Layout{shape_of(labels, lengths)}.size(); }

/// With one axis for each of `labels`. A label that the tensor repeats walks its diagonal.
Array spread(const Tensor& tensor, const Labels& labels, const Lengths& lengths) {
  Layout layout{shape_of(labels, lengths), std::vector<std::int64_t>(labels.size()), tensor.array.offset()};
  for (std::size_t axis = 0; axis < tensor.labels.size(); ++axis) {
    const auto place = std::ranges::find(labels, tensor.labels[axis]) - labels.begin();
    if (tensor.array.shape()[axis] != 1) layout.strides[place] += tensor.array.strides()[axis];
  }
  return tensor.array.view(std::move(layout));
}

/// Keeps the first `kept` axes.
Array sum_the_rest(const Array& array, std::size_t kept, DType dtype) {
  const arrays::Axes axes = without(arrays::all_axes(array.ndim()), arrays::all_axes(static_cast<int>(kept)));
  return axes.empty() ? astype(array, dtype) : sum(array, {.axis = axes, .dtype = dtype});
}

/// By `gemm`, if the pair is a stack of matrix products that are large enough for its tiles.
std::optional<Tensor> multiply_matrices(const Tensor& a, const Tensor& b, const Labels& kept, const Lengths& lengths,
                                        DType dtype) {
  const Labels shared = common(joined({}, a.labels), b.labels), stacked = common(shared, kept);
  const Labels terms = without(shared, kept), rows = without(joined({}, a.labels), shared);
  const Labels columns = without(joined({}, b.labels), shared);
  const std::int64_t count = size_of(stacked, lengths), n = size_of(rows, lengths), m = size_of(columns, lengths);
  const std::int64_t l = size_of(terms, lengths);
  const bool is_large = std::min({n, m, l}) >= 16 && (count == 1 || std::min({n, m, l}) >= 256);
  if (!is_large || dtype == DType::boolean() || !without(joined(rows, columns), kept).empty()) return std::nullopt;

  const Array left = reshape(spread(a, joined(joined(stacked, rows), terms), lengths), {count, n, l});
  const Array right = reshape(spread(b, joined(joined(stacked, terms), columns), lengths), {count, l, m});
  const Array out = empty(left.device(), {count, n, m}, dtype);
  for (std::int64_t at = 0; at < count; ++at)
    gemm("N", "N", 1, slice(left, {at}), slice(right, {at}), 0, slice(out, {at}));
  const Labels labels = joined(joined(stacked, rows), columns);
  return Tensor{reshape(out, shape_of(labels, lengths)), labels};
}

/// Sums the product over all labels but the wanted ones.
Tensor contract_pair(const Tensor& a, const Tensor& b, const Labels& wanted, const Lengths& lengths, DType dtype) {
  const Labels all = joined(joined({}, a.labels), b.labels), kept = common(wanted, all);
  if (std::optional<Tensor> product = multiply_matrices(a, b, kept, lengths, dtype)) return *std::move(product);
  const auto factor = [&](const Tensor& tensor) {
    const Array array = spread(tensor, joined(kept, all), lengths);
    return array.dtype() == dtype ? array : astype(array, dtype);
  };
  return {sum_the_rest(factor(a) * factor(b), kept.size(), dtype), kept};
}

/// An axis of length 1 is stretched to the length that others give its label.
Lengths lengths_in(std::string_view function, const std::vector<Tensor>& tensors) {
  Lengths lengths;
  for (const Tensor& tensor : tensors) {
    Lengths own;
    for (std::size_t axis = 0; axis < tensor.labels.size(); ++axis) {
      const int label = tensor.labels[axis];
      const std::int64_t length = tensor.array.shape()[axis];
      std::int64_t& known = lengths.emplace(label, length).first->second;
      if (known == 1 && !own.contains(label)) known = length;
      if (own.emplace(label, length).first->second == length && (length == known || length == 1)) continue;
      throw error({}, "in {}, axis {} of the array of shape {} should have length {}", function, axis,
                  tensor.array.shape(), known)
          .because(Cause::wrong_value);
    }
  }
  return lengths;
}

Array contract(std::string_view function, const std::vector<Tensor>& tensors, const Labels& result) {
  const std::vector<Array> operands = map_to_vector(tensors, [](const Tensor& tensor) { return tensor.array; });
  arrays::common_device(function, operands);
  const Lengths lengths = lengths_in(function, tensors);
  const DType dtype = result_type({operands.begin(), operands.end()});
  Tensor product = tensors.front();
  if (tensors.size() == 1)
    return sum_the_rest(spread(product, joined(result, product.labels), lengths), result.size(), dtype);
  for (auto next = tensors.begin() + 1; next != tensors.end(); ++next) {
    Labels wanted = result;
    for (auto later = next + 1; later != tensors.end(); ++later) add_each_unique(wanted, later->labels);
    product = contract_pair(product, *next, wanted, lengths, dtype);
  }
  return spread(product, result, lengths);
}

class Subscripts {
 public:
  explicit Subscripts(std::string_view text) : whole_(text), text_(text) { std::erase(text_, ' '); }

  std::vector<Tensor> label(const std::vector<Array>& operands) {
    const std::string inputs = text_.substr(0, text_.find("->"));
    if (std::ranges::count(inputs, ',') + 1 != std::ssize(operands)) {
      throw refusal(fmt::format("they are not for {} operands", operands.size()));
    }
    std::vector<Tensor> tensors;
    std::size_t start = 0;
    for (const Array& operand : operands) {
      const std::string term = inputs.substr(start, inputs.find(',', start) - start);
      const int unnamed = operand.ndim() - static_cast<int>(parse(term, 0).size());
      tensors.push_back({operand, parse(term, std::max(unnamed, 0))});
      if (std::ssize(tensors.back().labels) != operand.ndim()) {
        throw refusal(fmt::format("'{}' does not suit an array of shape {}", term, operand.shape()));
      }
      unnamed_ = std::max(unnamed_, unnamed);
      append(seen_, tensors.back().labels);
      start += term.size() + 1;
    }
    return tensors;
  }

  /// With no arrow, the labels that stand once, in the order of the alphabet.
  Labels result() const {
    const std::size_t arrow = text_.find("->");
    if (arrow == std::string::npos) {
      Labels once =
          filtered(joined({}, seen_), [&](int label) { return label < 0 || std::ranges::count(seen_, label) == 1; });
      std::ranges::sort(once);
      return once;
    }
    Labels labels = parse(text_.substr(arrow + 2), unnamed_);
    if (joined({}, labels) != labels) throw refusal("the result repeats a letter");
    if (!without(labels, seen_).empty()) throw refusal("the result has a letter that no operand has");
    if (unnamed_ > 0 && !contains(labels, -1)) throw refusal("the result lacks the '...' of the operands");
    return labels;
  }

 private:
  Error refusal(const std::string& why) const {
    return error({}, "einsum cannot use the subscripts \"{}\": {}", whole_, why).because(Cause::wrong_value);
  }

  Labels parse(std::string_view term, int unnamed) const {
    Labels labels;
    const std::size_t dots = term.find("...");
    for (std::size_t at = 0; at < term.size(); ++at) {
      if (at == dots) {
        append(labels, unnamed_labels(unnamed));
        at += 2;
      } else if ((term[at] >= 'a' && term[at] <= 'z') || (term[at] >= 'A' && term[at] <= 'Z')) {
        labels.push_back(term[at]);
      } else {
        throw refusal(fmt::format("'{}' may hold only letters and one '...'", term));
      }
    }
    return labels;
  }

  std::string_view whole_;
  std::string text_;
  Labels seen_;
  int unnamed_ = 0;
};

/// Refuses a stretched sum, which `einsum` would allow.
void require_meeting(std::string_view function, const Array& a, const Array& b) {
  if (a.ndim() > 0 && b.ndim() > 0 && a.shape().back() == b.shape()[std::max(b.ndim() - 2, 0)]) return;
  throw error({}, "{} cannot multiply the shapes {} and {}", function, a.shape(), b.shape())
      .because(Cause::wrong_value);
}

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands) {
  Subscripts parsed(subscripts);
  const std::vector<Tensor> tensors = parsed.label(operands);
  return contract("einsum", tensors, parsed.result());
}

Array dot(const Array& a, const Array& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  require_meeting("dot", a, b);
  const int summed = a.ndim() - 1;
  const Labels left = arrays::all_axes(a.ndim());
  Labels right = unnamed_labels(b.ndim());
  right[std::max(b.ndim() - 2, 0)] = summed;
  return contract("dot", {{a, left}, {b, right}}, without(joined(left, right), {summed}));
}

Array vdot(const Array& a, const Array& b) {
  if (a.size() != b.size()) {
    throw error({}, "vdot cannot multiply the shapes {} and {}", a.shape(), b.shape()).because(Cause::wrong_value);
  }
  const Array products = (a.dtype().is_complex() ? conj(a) : a) * reshape(b, a.shape());
  return sum(products, {.dtype = products.dtype()});
}

Array matmul(const Array& a, const Array& b) {
  require_meeting("matmul", a, b);
  const auto labels = [](const Array& array, const Labels& last_two) {
    return array.ndim() == 1 ? Labels{'k'} : joined(unnamed_labels(array.ndim() - 2), last_two);
  };
  const Labels left = labels(a, {'i', 'k'}), right = labels(b, {'k', 'j'});
  Labels result = without(joined(left, right), {'k'});
  std::ranges::sort(result);
  return contract("matmul", {{a, left}, {b, right}}, result);
}

}  // namespace loopwright
