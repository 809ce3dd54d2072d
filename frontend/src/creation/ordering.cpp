// The order of the text means nothing, except with `seq_dependencies`, in a `while` loop, and across a `break`.

#include <map>

#include "creation/draft.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/dependencies.hpp"
#include "loopwright/frontend/match.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright::frontend {
namespace {

bool is_pattern(const Selector& selector) {
  return selector.is_query || selector.text.view().find_first_of("*?[") != std::string_view::npos;
}

class Orderer {
 public:
  explicit Orderer(Draft& draft) : draft_(draft), kernel_(draft.kernel), edges_(kernel_.statements.size()) {}

  void run_requested() {
    for (const DraftStatement& drafted : draft_.statements) add_requested(drafted);
    commit();
  }

  void run() {
    for (const DraftStatement& drafted : draft_.statements) add_requested(drafted);
    if (draft_.options.seq_dependencies) {
      chain(0, edges_.size());
    } else {
      for (const WhileLoop& loop : draft_.while_loops) keep_in_place(loop);
      order_across_exits();
    }
    commit();
    const ir::Table<ir::Statement> before = kernel_.statements;
    analysis::add_single_writer_dependencies(kernel_);
    if (!exits_.empty()) drop_against_the_text(before);
  }

 private:
  Symbols find(const Selector& selector) const {
    const Text& text = selector.text;
    if (selector.is_query) return Match::parse(text).find(kernel_);
    if (!is_pattern(selector)) return {kernel_.require_statement(text.view(), text.span()).name};
    return filtered(kernel_.statements.names(), [&](Symbol id) { return glob_matches(text.view(), id.str()); });
  }

  const Symbols& select(const Selector& selector) {
    const auto [entry, is_new] = selections_.try_emplace({selector.text.str(), selector.is_query});
    if (is_new) entry->second = find(selector);
    return entry->second;
  }

  void add_requested(const DraftStatement& drafted) {
    const LineOptions& options = drafted.options;
    const Symbol own = drafted.id;
    const std::size_t at = kernel_.statements.position_of(own);
    for (const Selector& selector : options.dependencies) {
      const Symbols ids = without(select(selector), {own});
      if (ids.empty() && !is_pattern(selector)) throw error(selector.text.span(), "'{}' cannot wait for itself", own);
      if (ids.empty()) throw error(selector.text.span(), "'{}' matches no other statement", selector.text);
      for (const Symbol id : ids) edges_[at].push_back(kernel_.statements.position_of(id));
    }
    for (const LineOptions::NoSync& request : options.no_sync) {
      const Symbols& ids = select(request.statements);
      if (ids.empty())
        throw error(request.statements.text.span(), "'{}' matches no statement", request.statements.text);
      kernel_.statements.edit(own, [&](ir::Statement& statement) {
        for (const Symbol id : ids) statement.no_sync.push_back({id, request.scope});
      });
    }
  }

  void chain(std::size_t first, std::size_t end) {
    for (std::size_t at = first + 1; at < end; ++at) edges_[at].push_back(at - 1);
  }

  /// The loop runs in the order of its text, and between the statements before and after it that share its data.
  void keep_in_place(const WhileLoop& loop) {
    chain(loop.head, loop.last + 1);
    std::unordered_set<Symbol> read, written;
    for (std::size_t at = loop.head; at <= loop.last; ++at) {
      for (const Symbol variable : analysis::variables_read(kernel_, kernel_.statements[at])) read.insert(variable);
      for (const Symbol variable : analysis::variables_written(kernel_.statements[at])) written.insert(variable);
    }
    const auto is_written = [&](Symbol variable) { return written.contains(variable); };
    const auto is_touched = [&](Symbol variable) { return is_written(variable) || read.contains(variable); };
    const auto shares_data = [&](const ir::Statement& other) {
      return any_of(analysis::variables_written(other), is_touched) ||
             any_of(analysis::variables_read(kernel_, other), is_written);
    };
    for (std::size_t at = 0; at < edges_.size(); ++at) {
      if (at < loop.head && shares_data(kernel_.statements[at])) edges_[loop.head].push_back(at);
      if (at > loop.last && shares_data(kernel_.statements[at])) edges_[at].push_back(loop.last);
    }
  }

  /// In a loop, what the text has before an exit runs before it, and what it has after runs after.
  void order_across_exits() {
    for (std::size_t at = 0; at < edges_.size(); ++at) {
      if (const Symbol loop = kernel_.statements[at].exits) exits_[loop].push_back(at);
    }
    for (std::size_t at = 0; at < edges_.size() && !exits_.empty(); ++at) {
      for (const Symbol iname : kernel_.statements[at].loops.inames) {
        const auto exits = exits_.find(iname);
        if (exits == exits_.end() || draft_.domains.is_endless(iname)) continue;
        const auto next = std::ranges::lower_bound(exits->second, at);
        if (next != exits->second.begin()) edges_[at].push_back(*std::prev(next));
        if (next != exits->second.end() && *next != at) edges_[*next].push_back(at);
      }
    }
  }

  void commit() {
    for (std::size_t at = 0; at < edges_.size(); ++at) {
      std::vector<std::size_t>& earlier = edges_[at];
      if (earlier.empty() && !draft_.options.seq_dependencies) continue;
      std::ranges::sort(earlier);
      earlier.erase(std::unique(earlier.begin(), earlier.end()), earlier.end());
      kernel_.statements.edit(kernel_.statements[at].name, [&](ir::Statement& statement) {
        statement.dependencies =
            map_to_vector(earlier, [&](std::size_t other) { return kernel_.statements[other].name; });
        statement.dependencies_are_final |= draft_.options.seq_dependencies;
      });
    }
  }

  bool text_puts_first(std::size_t one, std::size_t other) const {
    if (one > other) return false;
    if (any_of(draft_.while_loops, [&](const WhileLoop& loop) { return loop.holds(one) || loop.holds(other); }))
      return true;
    return any_of(common(kernel_.statements[one].loops.inames, kernel_.statements[other].loops.inames),
                  [&](Symbol iname) {
                    const auto exits = exits_.find(iname);
                    return exits != exits_.end() &&
                           any_of(exits->second, [&](std::size_t exit) { return one <= exit && exit < other; });
                  });
  }

  /// A reader that the text puts before its single writer reads the value of the iteration before.
  void drop_against_the_text(const ir::Table<ir::Statement>& before) {
    for (std::size_t at = 0; at < before.size(); ++at) {
      const Symbols added = without(kernel_.statements[at].dependencies, before[at].dependencies);
      const Symbols unwanted =
          filtered(added, [&](Symbol writer) { return text_puts_first(at, before.position_of(writer)); });
      if (unwanted.empty()) continue;
      kernel_.statements.edit(before[at].name, [&](ir::Statement& reader) {
        reader.dependencies = without(reader.dependencies, unwanted);
        reader.dependencies_are_final = true;
      });
    }
  }

  Draft& draft_;
  ir::KernelData& kernel_;
  std::vector<std::vector<std::size_t>> edges_;  ///< for each statement, those that it waits for
  std::map<std::pair<std::string, bool>, Symbols> selections_;
  std::unordered_map<Symbol, std::vector<std::size_t>> exits_;  ///< of each loop that has any
};

}  // namespace

void add_requested_order(Draft& draft) { Orderer(draft).run_requested(); }
void order_statements(Draft& draft) { Orderer(draft).run(); }

}  // namespace loopwright::frontend
