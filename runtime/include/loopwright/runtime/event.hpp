#pragma once

#include <memory>

namespace loopwright {

namespace runtime {
class Marker;
}

/// Some work in a queue, or a point between two pieces of work. `Device::record` makes one.
class Event {
 public:
  /// Makes the host wait. `Device::wait_for` makes a queue wait.
  void wait() const;
  bool is_done() const;

  /// How long the work took, by the device's clock. These two wait for it.
  double seconds() const;
  /// From the end of an event of the same device to the end of this one.
  double seconds_since(const Event& earlier) const;

  /// Its cl_event or CUevent, which lives as long as this. Null on the C target.
  void* native() const;

  /// The runtime's own view. `loopwright::runtime` is no stable interface.
  explicit Event(std::shared_ptr<const runtime::Marker> marker) : marker_(std::move(marker)) {}
  const runtime::Marker& marker() const { return *marker_; }

 private:
  std::shared_ptr<const runtime::Marker> marker_;
};

}  // namespace loopwright
