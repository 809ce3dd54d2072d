#include "testing/catch.hpp"

#include "loopwright/support/cause.hpp"

namespace loopwright::testing {

Diagnostic refusal_of(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& failure) {
    if (failure.diagnostic().cause == Cause::internal) throw;
    return failure.diagnostic();
  }
  FAIL("it was not refused");
  return {};
}

std::string words_of(const Diagnostic& diagnostic) {
  std::string words = diagnostic.message;
  for (const Diagnostic::Note& note : diagnostic.notes) words += "\n" + note.text;
  return words + "\n" + diagnostic.help;
}

void check_contains(std::string_view text, std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases) {
    INFO("looking for \"" << phrase << "\" in:\n" << text);
    const bool is_found = text.find(phrase) != std::string_view::npos;
    CHECK(is_found);
  }
}

}  // namespace loopwright::testing
