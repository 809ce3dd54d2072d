#include "loopwright/support/span.hpp"

#include <algorithm>

#include "loopwright/support/format.hpp"
#include "place.hpp"

namespace loopwright {

Span Span::of(std::string name, std::string text, const Span& given_at) {
  const auto length = static_cast<std::uint32_t>(text.size());
  return {std::make_shared<const Source>(Source{std::move(name), std::move(text), given_at}), 0, length};
}

std::string_view Span::text() const {
  return source ? std::string_view(source->text).substr(begin, end - begin) : std::string_view();
}

Span Span::slice(std::size_t offset, std::size_t length) const {
  const std::size_t first = std::min<std::size_t>(begin + offset, end);
  return {source, static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(first + std::min(length, end - first))};
}

Span Span::through(const Span& last) const {
  if (!source) return last;
  return last.source == source ? Span{source, begin, std::max(end, last.end)} : *this;
}

std::string Span::location() const {
  if (!source) return {};
  if (source->line > 0) return fmt::format("{}:{}", source->name, source->line);
  const Place place = place_of(*this);
  return fmt::format("{}:{}:{}", source->name, place.line, count_characters(place.before) + 1);
}

CallSite::CallSite(const char* file, int line) : span_{std::make_shared<const Source>(Source{file, {}, {}, line})} {}

Place place_of(const Span& span) {
  const std::string_view text = span.source->text;
  const std::size_t begin = std::min<std::size_t>(span.begin, text.size());
  const std::size_t start = text.substr(0, begin).rfind('\n') + 1;
  const std::size_t stop = std::min(text.find_first_of("\r\n", begin), text.size());
  const std::size_t end = std::clamp<std::size_t>(span.end, begin, stop);
  std::string_view before = text.substr(start, begin - start);
  if (start == 0 && before.starts_with("\xEF\xBB\xBF")) before.remove_prefix(3);
  return {1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, start), '\n')), before,
          text.substr(begin, end - begin), text.substr(end, stop - end)};
}

std::size_t count_characters(std::string_view utf8) {
  return static_cast<std::size_t>(std::ranges::count_if(utf8, [](char byte) { return !continues_character(byte); }));
}

}  // namespace loopwright
