#include "effort.hpp"

#include <utility>

#include "loopwright/poly/set.hpp"

namespace loopwright::poly {
namespace {

// About a second of work. Ordinary operations take some thousand steps.
constexpr std::size_t most_steps = 200'000'000;

struct Account {
  int open_operations = 0;
  std::size_t steps = 0;
  bool has_asked_isl = false;
};

thread_local Account account;

}  // namespace

Effort::Effort() { ++account.open_operations; }

Effort::~Effort() {
  if (--account.open_operations == 0) account = {};
}

bool Effort::is_new_to_isl() { return account.open_operations == 0 || !std::exchange(account.has_asked_isl, true); }

void spend(std::size_t steps) {
  if (account.open_operations > 0 && (account.steps += steps) > most_steps) throw TooHard();
}

}  // namespace loopwright::poly
