#include "loopwright/count/count.hpp"

#include "loopwright/count/costs.hpp"
#include "loopwright/poly/count.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright {
namespace {

template <class Field>
bool agrees(const Field& field, const Field& pattern) {
  return pattern == Field() || field == pattern;
}

bool agrees(const MemAccess::Strides& strides, const MemAccess::Strides& pattern) {
  return std::includes(strides.begin(), strides.end(), pattern.begin(), pattern.end());
}

std::string words(const std::vector<std::string>& parts) {
  const std::string text = join(filtered(parts, [](const std::string& part) { return !part.empty(); }), " ");
  return text.empty() ? "all" : text;
}

}  // namespace

Count::Count() : Count({}, Precision::exact) {}

Count::Count(poly::Formula formula, Precision precision, std::shared_ptr<const poly::Set> usual_sizes)
    : formula_(std::make_shared<const poly::Formula>(std::move(formula))),
      precision_(precision),
      usual_sizes_(std::move(usual_sizes)) {}

std::vector<std::string> Count::sizes() const {
  Symbols names = formula_->symbols();
  std::sort(names.begin(), names.end());
  return map_to_vector(names, [](Symbol name) { return name.str(); });
}

std::int64_t Count::eval_with_dict(const SizeValues& sizes, const CallSite& call) const {
  if (precision_ == Precision::unknown)
    throw error(call, "the count is unknown: a loop runs for as long as the data say");
  const auto missing = filtered(this->sizes(), [&](const std::string& name) { return !sizes.contains(name); });
  if (!missing.empty()) throw error(call, "the count depends on {}, for which no value is given", quote_each(missing));
  poly::Point point;
  for (const auto& [name, value] : sizes) point.emplace(name, value);
  return formula_->evaluate(point);
}

std::string Count::str() const {
  if (precision_ == Precision::unknown) return "unknown";
  return (is_exact() ? "" : "at most ") + (usual_sizes_ ? formula_->gist(*usual_sizes_) : *formula_).str();
}

Count operator+(const Count& left, const Count& right) {
  poly::Formula sum = *left.formula_;
  sum.add(*right.formula_);
  return {std::move(sum), std::max(left.precision_, right.precision_),
          left.usual_sizes_ ? left.usual_sizes_ : right.usual_sizes_};
}

Count operator*(const Count& count, std::int64_t factor) {
  poly::Formula product;
  product.add(*count.formula_, factor);
  return {std::move(product), count.precision_, count.usual_sizes_};
}

bool Operation::fits(const Operation& pattern) const {
  return agrees(dtype, pattern.dtype) && agrees(name, pattern.name);
}

std::string Operation::str() const { return words({dtype ? dtype.str() : "", name}); }

bool MemAccess::fits(const MemAccess& pattern) const {
  return agrees(mtype, pattern.mtype) && agrees(dtype, pattern.dtype) && agrees(direction, pattern.direction) &&
         agrees(variable, pattern.variable) && agrees(variable_tag, pattern.variable_tag) &&
         agrees(lid_strides, pattern.lid_strides) && agrees(gid_strides, pattern.gid_strides);
}

bool MemAccess::is_once_per_subgroup() const {
  const auto stride = lid_strides.find(0);
  return mtype == "local" || stride == lid_strides.end() || stride->second == "0";
}

std::int64_t MemAccess::bytes(const Span& where) const {
  if (!dtype) {
    throw error(where, "cannot turn '{}' into bytes, since it has no dtype", str())
        .help("call to_bytes() before group_by()");
  }
  return static_cast<std::int64_t>(dtype.size());
}

std::string MemAccess::str() const {
  std::vector<std::string> strides;
  for (const auto& [axis, stride] : lid_strides) strides.push_back(fmt::format("l.{}: {}", axis, stride));
  for (const auto& [axis, stride] : gid_strides) strides.push_back(fmt::format("g.{}: {}", axis, stride));
  return words({mtype, direction, variable_tag.empty() ? variable : variable + "$" + variable_tag,
                dtype ? dtype.str() : "", strides.empty() ? "" : "(" + join(strides) + ")"});
}

bool Synchronization::fits(const Synchronization& pattern) const { return agrees(kind, pattern.kind); }

}  // namespace loopwright
