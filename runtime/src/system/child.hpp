#pragma once

// A process that we exchange lines with, and that may crash or hang.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

namespace loopwright::runtime {

/// One end of a socket that carries lines. It does not own the descriptor.
class LineChannel {
 public:
  enum class Wait : bool { never, for_a_line };

  explicit LineChannel(int descriptor) : descriptor_(descriptor) {}

  /// The line holds no newline. It is lost if the other end has gone.
  void send(std::string_view line) const;
  std::optional<std::string> receive(Wait wait);
  /// Whether `receive` has found that the other end has gone.
  bool is_closed() const { return is_closed_; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::string received_;
  bool is_closed_ = false;
};

/// Returns when one of them has something to receive, when a signal arrives, or when the time is up.
void wait_for_any(const std::vector<const LineChannel*>& channels, std::chrono::milliseconds longest);

/// A program whose standard input is the other end of `channel()`. It leads a process group, so that the terminal's
/// signals pass it by, and so that whatever it has started dies with it.
class Child {
 public:
  /// `settings` are NAME=VALUE, and override the environment. `log` takes both output streams.
  Child(const std::vector<std::string>& command, const std::vector<std::string>& settings, const std::string& log);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  LineChannel& channel() { return channel_; }
  void kill() const;  ///< without waiting
  /// Kills it if need be, and says how it ended: "Segmentation fault", "exit status 3".
  std::string end();

 private:
  LineChannel channel_{-1};
  pid_t id_ = 0;
};

/// For the child's side: its end of the channel. From now on, it dies as soon as the parent does, and dumps no core.
LineChannel attach_to_parent();

}  // namespace loopwright::runtime
