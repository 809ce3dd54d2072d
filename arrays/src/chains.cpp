#include "chains.hpp"

#include <algorithm>
#include <atomic>

#include "axes.hpp"
#include "loopwright/runtime/storage.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "nest.hpp"

namespace loopwright::arrays {

class Link final : public runtime::Recipe {
 public:
  Link(Operation deferred, int total_weight, bool has_costly_link)
      : Recipe(arrays_among(deferred.operands)),
        operation(std::move(deferred)),
        weight(total_weight),
        is_costly(has_costly_link) {}

  void compute(const Array& result) const override {
    Formula formula(result.size());
    const std::string value = was_taken_in ? formula.add_again(operation) : formula.add(operation);
    run_map(result, formula, "$out = " + value);
  }

  const Operation operation;
  const int weight;  ///< the operations and loads in the text of the chain that ends here
  const bool is_costly;
  mutable std::atomic<bool> was_taken_in = false;
};

namespace {

/// It bounds a kernel's text and arguments, and the memory that a loop such as `x = x + 1` keeps alive.
constexpr int heaviest_chain = 40;

std::shared_ptr<const Link> link_of(const Operand& operand) {
  const Array* array = std::get_if<Array>(&operand);
  return array != nullptr ? std::dynamic_pointer_cast<const Link>(array->storage().recipe_of(*array)) : nullptr;
}

/// What one operand adds to the operation's weight.
int weight_of(const Operation& operation, std::size_t at) {
  if (std::holds_alternative<Scalar>(operation.operands[at])) return 0;
  const std::shared_ptr<const Link> link = link_of(operation.operands[at]);
  int uses = 0;
  for (std::size_t from = 0; (from = operation.text.find(placeholder(at), from)) != std::string::npos; ++from) ++uses;
  return uses * (link ? link->weight : 1);
}

int weight_of(const Operation& operation) {
  int weight = 1;
  for (std::size_t at = 0; at < operation.operands.size(); ++at) weight += weight_of(operation, at);
  return weight;
}

/// Computes operands, the heaviest first, until the rest of the chain is light enough.
void lighten(const Operation& operation) {
  if (weight_of(operation) <= heaviest_chain) return;
  Axes order = all_axes(static_cast<int>(operation.operands.size()));
  const std::vector<int> weights = map_to_vector(order, [&](int at) { return weight_of(operation, at); });
  std::ranges::stable_sort(order, std::greater(), [&](int at) { return weights[at]; });
  for (const int at : order) {
    const Array* array = std::get_if<Array>(&operation.operands[at]);
    if (array != nullptr && weight_of(operation) > heaviest_chain) evaluate(*array);
  }
}

}  // namespace

Array defer(const Device& device, Operation operation, Layout layout) {
  lighten(operation);
  const auto is_costly = [](const Operand& operand) {
    const std::shared_ptr<const Link> link = link_of(operand);
    return link && link->is_costly;
  };
  const DType dtype = operation.dtype;
  const int weight = weight_of(operation);
  const bool costly = operation.is_costly || any_of(operation.operands, is_costly);
  return runtime::Storage::defer(device, dtype, std::move(layout),
                                 std::make_shared<Link>(std::move(operation), weight, costly));
}

bool is_same_view(const Array& operand, const Array& target) {
  return &operand.storage() == &target.storage() && stretched(operand.layout(), target.shape()) == target.layout();
}

std::string Formula::add(const Operand& operand) {
  if (const Scalar* scalar = std::get_if<Scalar>(&operand)) {
    scalars_.push_back(*scalar);
    return fmt::format("s{}", scalars_.size() - 1);
  }
  const auto& array = std::get<Array>(operand);
  const std::shared_ptr<const Link> link = link_of(operand);
  return link && takes_in(link, array) ? add(link->operation) : add_leaf(array);
}

std::string Formula::add(const Operation& operation) {
  std::string text = operation.text;
  for (std::size_t at = 0; at < operation.operands.size(); ++at) {
    text = replaced(std::move(text), placeholder(at), add(operation.operands[at]));
  }
  return text;
}

std::string Formula::add_again(const Operation& operation) {
  is_repeat_ = true;
  return add(operation);
}

/// A link is better computed and stored if a second kernel wants it, or if each of its values is wanted many times.
bool Formula::takes_in(const std::shared_ptr<const Link>& link, const Array& array) {
  constexpr std::int64_t many = 16;
  if (contains(links_, link)) return true;
  if (link->is_costly && array.size() <= size_ / many) return false;
  if (link->was_taken_in.exchange(true) && !is_repeat_) return false;
  links_.push_back(link);
  return true;
}

std::string Formula::add_leaf(const Array& array) {
  if (target_ != nullptr && is_same_view(array, *target_)) return "$out";
  const auto found = std::ranges::find_if(arrays_, [&](const Array& other) {
    return &other.storage() == &array.storage() && other.layout() == array.layout();
  });
  const auto number = found - arrays_.begin();
  if (found == arrays_.end()) arrays_.push_back(array);
  return fmt::format("x{}[@]", number);
}

}  // namespace loopwright::arrays
