#include "shrink.hpp"

#include <algorithm>
#include <utility>

namespace loopwright::fuzz {
namespace {

using Kind = Term::Kind;

/// Edits one chain in place, and takes back each edit after which it no longer fails.
class Shrinker {
 public:
  Shrinker(Chain chain, FunctionRef<bool(const Chain&)> fails) : chain_(std::move(chain)), fails_(fails) {}

  Chain run() {
    do {
      has_shrunk_ = false;
      thin_out(chain_.steps);
      for (Step& step : chain_.steps) thin_out(step.keywords);
      shrink(chain_.body);
      if (!is_used(chain_.body, "f")) thin_out(chain_.rules);
      if (chain_.sizes.size() > 1) thin_out(chain_.sizes);
    } while (has_shrunk_);
    for (Bindings& sizes : chain_.sizes) {
      for (auto& [size, value] : sizes) {
        while (value > 0 && attempt(value, value - 1)) continue;
      }
    }
    auto arrays = chain_.arrays;
    std::erase_if(arrays, [&](const auto& entry) { return !is_used(chain_.body, entry.first); });
    if (chain_.rules.empty()) attempt(chain_.arrays, std::move(arrays));
    return std::move(chain_);
  }

 private:
  template <class T>
  bool attempt(T& part, T smaller) {
    std::swap(part, smaller);
    if (!chain_.sizes.empty() && fails_(chain_)) return has_shrunk_ = true;
    std::swap(part, smaller);
    return false;
  }

  template <class T>
  void thin_out(std::vector<T>& items) {
    for (std::size_t at = items.size(); at-- > 0;) {
      std::vector<T> fewer = items;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(at));
      attempt(items, std::move(fewer));
    }
  }

  static bool is_used(const Term& term, const std::string& word) {
    return term.word == word || std::any_of(term.operands.begin(), term.operands.end(),
                                            [&](const Term& part) { return is_used(part, word); });
  }

  static bool is_used(const std::vector<Node>& body, const std::string& word) {
    return std::any_of(body.begin(), body.end(), [&](const Node& node) {
      return is_used(node.body, word) || is_used(node.target, word) || is_used(node.value, word) ||
             (node.condition && is_used(*node.condition, word));
    });
  }

  void shrink(std::vector<Node>& body) {
    thin_out(body);
    for (Node& node : body) {
      if (node.starts_kernel) attempt(node.starts_kernel, false);
      if (node.is_call) attempt(node.is_call, false);
      if (node.is_loop) {
        shrink(node.body);
        continue;
      }
      if (node.condition) attempt(node.condition, {});
      shrink(node.value);
    }
  }

  void shrink(Term& term) {
    if (term.kind == Kind::constant || attempt(term, constant(1)) || term.kind == Kind::load ||
        term.kind == Kind::invoke)
      return;
    // A reduction's range and a selection's condition stay as they are.
    const std::size_t first = term.kind == Kind::reduce ? 3 : term.kind == Kind::select ? 1 : 0;
    for (std::size_t at = first; at < term.operands.size(); ++at) {
      if (term.kind != Kind::reduce && attempt(term, term.operands[at])) return;
      shrink(term.operands[at]);
    }
  }

  Chain chain_;
  FunctionRef<bool(const Chain&)> fails_;
  bool has_shrunk_ = false;
};

}  // namespace

Chain shrink(Chain chain, FunctionRef<bool(const Chain&)> fails) { return Shrinker(std::move(chain), fails).run(); }

}  // namespace loopwright::fuzz
