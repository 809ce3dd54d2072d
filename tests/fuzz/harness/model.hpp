#pragma once

// A random kernel and its schedule, in a form that owes nothing to the compiler's IR.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loopwright/script/catalog.hpp"

namespace loopwright::fuzz {

/// Sizes, inames or the parameters of a rule, with their values.
using Bindings = std::map<std::string, std::int64_t>;

/// All values are 32-bit integers that wrap around, so every answer is exact and sums may be taken in any order.
struct Term {
  enum class Kind : std::uint8_t {
    constant,  ///< `value`
    name,      ///< a size, an iname or a parameter
    load,      ///< an element of `word`; the operands are its subscripts
    binary,    ///< `word` is + - * % < == min or max
    select,    ///< a condition and two arms
    reduce,    ///< `word` is sum or max; the operands are the iname, its first value, its end and what is reduced
    invoke,    ///< the rule `word`
  };
  Kind kind = Kind::constant;
  std::string word;
  std::vector<Term> operands;
  std::int64_t value = 0;
};

Term constant(std::int64_t value);
Term name(std::string word);
Term binary(std::string op, Term left, Term right);
/// Leaves out a zero.
Term plus(Term left, std::int64_t right);
bool reads_data(const Term& term);

/// A loop over `first <= name < end`, or the statement `target = value` with the id `name`.
struct Node {
  std::string name;
  bool is_loop = false;
  Term first, end;
  std::vector<Node> body;
  Term target, value;
  std::optional<Term> condition;
  /// The loop is written as a call of a function. Its one statement has only loads whose last subscript walks with it.
  bool is_call = false;
  /// This nest and those after it are written as a second kernel, which is fused with the first.
  bool starts_kernel = false;
};

inline std::string function_of(const Node& call) { return call.body.front().name + "_function"; }
inline std::string inner_iname_of(const Node& call) { return call.body.front().name + "_inside"; }

/// Every write of this argument is an atomic update.
constexpr std::string_view atomic_array = "tally";

struct Rule {
  std::string name, parameter;
  Term body;
};

/// A call of the catalog, without the kernel.
struct Step {
  std::string function;
  script::Values positional;
  std::vector<std::pair<std::string, script::Value>> keywords;

  std::string str() const;
};

struct Chain {
  std::uint64_t seed = 0;
  std::map<std::string, std::vector<Term>> arrays;  ///< the arguments and their extents; all else is temporary
  std::vector<Rule> rules;
  std::vector<Node> body;
  /// Each statement waits for the one before it, and not only for those whose variables it shares.
  bool is_totally_ordered = false;
  std::vector<Step> steps;
  std::vector<Bindings> sizes;  ///< one for each run
};

/// The chain as an `.lpy` file.
std::string to_lpy(const Chain& chain);

/// How many nests the first of two fused kernels has; 0 if there is just one kernel.
std::size_t fusion_point(const Chain& chain);

/// The statements in the order of the text.
std::vector<const Node*> statements_in(const std::vector<Node>& body);

}  // namespace loopwright::fuzz
