#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "loopwright/ir/functions.hpp"
#include "loopwright/ir/kernel.hpp"
#include "loopwright/ir/statement.hpp"
#include "loopwright/ir/table.hpp"
#include "loopwright/ir/variable.hpp"

namespace loopwright::ir {

/// What a check does about a fault that it has proved.
enum class Enforcement : std::uint8_t { refuse, warn, ignore };

struct Options {
  bool write_code = false;  ///< print the source when it is built
  bool edit_code = false;   ///< open the source in an editor before it is built
  std::vector<std::string> build_options;
  std::vector<std::string> silenced_warnings;  ///< globs
  bool check_schedule = true;                  ///< off, order and races are the user's business
  bool check_bounds = false;                   ///< test at run time the subscripts that cannot be proved in range
  int resident_groups = 0;                     ///< groups that should fit on one multiprocessor; 0 leaves it open
  int group_band = 0;  ///< if above 1, a GPU starts its groups column by column in bands of this many along g.1
  Enforcement out_of_bounds = Enforcement::refuse, unordered_statements = Enforcement::refuse;
  bool insert_global_barriers = false;  ///< between dependent statements whose work-groups would race
  DType index_type;                     ///< of inames and of untyped sizes; int32 if unknown
};

/// Inames that nest in this order, outermost first, wherever a statement is in several of them.
struct Priority {
  Symbols inames;
  Step step;
};

/// Everything that a kernel is. Copies are cheap: a transformation copies one, edits the copy and returns it.
struct KernelData {
  Symbol name;
  Table<Iname> inames;
  Table<Variable> variables;    ///< the arguments, in their order, and the temporaries
  Table<Statement> statements;  ///< of those that are free to run, the earliest of the highest priority goes first
  Table<Rule> rules;
  poly::Set assumptions;  ///< on integer arguments
  /// The declared domains that hold an iname which no statement uses.
  std::vector<Loops> idle_loops;
  std::vector<Priority> priorities;
  /// Orders of written loops (`Origin::loop`) that are part of the kernel's meaning, where its blocks leave it open.
  std::vector<Symbols> written_priorities;

  bool is_entry_point = true;  ///< false for the result of `make_function`
  Table<Callee> callees;
  Table<CFunction> c_functions;
  Table<ReductionOperator> reduction_operators;
  std::vector<std::string> preambles;  ///< the user's C text, written before the kernels
  Options options;
  Span span;

  /// These refuse an unknown name at `where`, and suggest the nearest one.
  const Iname& require_iname(std::string_view iname, const Span& where) const;
  const Variable& require_variable(std::string_view variable, const Span& where) const;
  const Rule& require_rule(std::string_view rule, const Span& where) const;
  const Statement& require_statement(std::string_view id, const Span& where) const;

  Tag tag_of(Symbol iname) const;     ///< sequential for a name that is not in `inames`
  bool is_size(Symbol symbol) const;  ///< whether it is an argument passed by value
  /// Whether it is an array or a temporary. In a set, such a name is a bound that is read from data.
  bool is_data(Symbol symbol) const;
  Symbols sizes() const;  ///< all arguments passed by value

  bool is_taken(Symbol symbol) const;  ///< by an iname, a variable or a rule
  /// `wanted` if it is free, else with `_0`, `_1`, ...; a taken name that ends in a number counts on.
  Symbol fresh_name(std::string_view wanted) const;
  Symbol fresh_id(std::string_view wanted) const;
};

/// The numbering behind `fresh_name`, for other sets of names.
Symbol first_free_name(std::string_view wanted, const std::function<bool(Symbol)>& is_taken);

/// The kernel for a person to read: arguments, loops, rules and statements.
std::string to_string(const KernelData& kernel);

/// Throws an internal error if the kernel breaks an invariant of the IR.
void verify(const KernelData& kernel);

}  // namespace loopwright::ir
