#include "loopwright/support/error.hpp"

#include <algorithm>

#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/text.hpp"
#include "loopwright/support/unicode.hpp"
#include "place.hpp"

namespace loopwright {
namespace {

// Generated kernels have lines of many thousand characters.
constexpr std::size_t longest_part = 100;

std::string tail_of(std::string_view text) {
  if (text.size() <= longest_part) return std::string(text);
  std::size_t start = text.size() - longest_part;
  while (start < text.size() && continues_character(text[start])) ++start;
  return "..." + std::string(text.substr(start));
}

/// Tabs would misplace the caret, and other control characters could command the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7F; }, ' ');
  return text;
}

std::string quote(const Span& span) {
  if (!span || span.source->line > 0) return {};
  const Place place = place_of(span);
  const std::string before = tail_of(place.before);
  const std::string inside = shortened(place.inside, longest_part);
  const std::string after = place.inside.size() > longest_part ? "" : shortened(place.after, longest_part);
  return fmt::format("{:5} | {}{}{}\n      | {}^{}\n", place.line, before, inside, after,
                     std::string(count_characters(before), ' '),
                     std::string(std::max<std::size_t>(count_characters(inside), 1) - 1, '~'));
}

std::string entry(const Span& span, std::string_view severity, std::string_view text) {
  return fmt::format("{}{}{}: {}\n{}", span.location(), span ? ": " : "", severity, text, quote(span));
}

/// A name that is refused may look right, and hold a pasted character.
std::string lookalike_note(std::string_view message) {
  if (message.find("(U+") != std::string_view::npos) return {};
  for (std::size_t at = 0; at < message.size(); ++at) {
    if (const std::optional<unicode::Lookalike> found = unicode::lookalike_at(message.substr(at)))
      return entry({}, "note", fmt::format("that text has the {}; {}", found->description, found->advice));
  }
  return {};
}

}  // namespace

std::string Diagnostic::render() const {
  std::string text = warning_name.empty() ? entry(span, "error", message)
                                          : entry(span, "warning", fmt::format("{} [{}]", message, warning_name));
  for (Span inner = span; inner && inner.source->given_at; inner = inner.source->given_at) {
    text += entry(inner.source->given_at, "note", "in the text given here");
  }
  for (const Note& note : notes) text += entry(note.span, "note", note.text);
  text += lookalike_note(message);
  if (!help.empty()) text += fmt::format("help: {}\n", help);
  text.pop_back();
  return printable(std::move(text));
}

Error::Error(Diagnostic diagnostic) : diagnostic_(std::move(diagnostic)), rendered_(diagnostic_.render()) {}

Error::Error(Span span, std::string message)
    : Error(Diagnostic{.span = std::move(span), .message = std::move(message)}) {}

Error Error::note(Span span, std::string text) const {
  Diagnostic changed = diagnostic_;
  changed.notes.push_back({std::move(span), std::move(text)});
  return Error(std::move(changed));
}

Error Error::help(std::string text) const {
  Diagnostic changed = diagnostic_;
  changed.help = std::move(text);
  return Error(std::move(changed));
}

Error Error::because(Cause cause) const {
  Error changed = *this;
  changed.diagnostic_.cause = cause;
  return changed;
}

Error Error::or_at(const Span& span) const {
  Diagnostic changed = diagnostic_;
  if (!changed.span) changed.span = span;
  return Error(std::move(changed));
}

Error internal_error(std::string_view what) {
  return error({}, "internal error: {}", what)
      .help("this is a fault in Loopwright; please report it with the kernel")
      .because(Cause::internal);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Error unknown_name(const Span& span, std::string_view kind, std::string_view name, const Symbols& known) {
  constexpr std::size_t longest_list = 12;
  Error refusal = error(span, "there is no {} named '{}'", kind, name);
  if (const Symbol nearest = nearest_name(name, known)) return refusal.help(fmt::format("did you mean '{}'?", nearest));
  if (known.empty() || known.size() > longest_list) return refusal;
  return refusal.help("choose from " + quote_each(known));
}

}  // namespace loopwright
