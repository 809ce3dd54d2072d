#include "loopwright/ir/kernel_text.hpp"

#include <charconv>

#include "loopwright/support/format.hpp"
#include "loopwright/support/stable_hash.hpp"
#include "loopwright/support/text.hpp"
#include "text/body.hpp"

namespace loopwright {
namespace {

constexpr std::string_view opening = "loopwright kernel ";
/// A new field needs no new version. A change of meaning does, and the reader then goes on reading the old ones.
constexpr int version = 1;

std::string bare_body(const Kernel& kernel) { return ir::text::write_body(*kernel, {.positions = false}); }

/// It survives a change of line endings.
std::string checksum_of(std::string_view body) {
  std::string plain(trim(body));
  std::erase(plain, '\r');
  return fmt::format("{:016x}", stable_hash(plain));
}

}  // namespace

std::string to_text(const Kernel& kernel, const TextOptions& options) {
  const std::string body = ir::text::write_body(*kernel, options);
  return fmt::format("{}{} {}\n{}\n", opening, version, checksum_of(body), body);
}

Kernel kernel_from_text(std::string_view text) {
  if (!text.starts_with(opening)) {
    throw error({}, "this is not the text of a kernel, which starts with '{}'", trim(opening));
  }
  text.remove_prefix(opening.size());
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view body = text.substr(line.size());
  int stated = 0;
  const char* const rest = std::from_chars(line.data(), line.data() + line.size(), stated).ptr;
  if (stated < 1) throw error({}, "the kernel's text is damaged: its first line has no version");
  if (stated > version) {
    throw error({}, "the kernel's text has version {}, but this release reads up to version {}", stated, version)
        .help("read it with a newer release of Loopwright");
  }
  if (trim({rest, line.data() + line.size()}) != checksum_of(body)) {
    throw error({}, "the kernel's text is damaged: it does not match the checksum in its first line");
  }
  return ir::text::read_body(body);
}

bool operator==(const Kernel& one, const Kernel& other) {
  return &*one == &*other || (one->name == other->name && bare_body(one) == bare_body(other));
}

std::uint64_t stable_hash(const Kernel& kernel) { return stable_hash(bare_body(kernel)); }

}  // namespace loopwright
