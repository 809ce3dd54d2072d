#include "backends/opencl/api.hpp"

#include <map>

#include "loopwright/support/format.hpp"

namespace loopwright::runtime::cl {
namespace {

/// OpenCL has no function for this. These are the errors of the calls that we make.
std::string name_of(Status status) {
  static const std::map<Status, std::string_view> names{
      // clang-format off
      {-1, "DEVICE_NOT_FOUND"}, {-2, "DEVICE_NOT_AVAILABLE"}, {-3, "COMPILER_NOT_AVAILABLE"},
      {-4, "MEM_OBJECT_ALLOCATION_FAILURE"}, {-5, "OUT_OF_RESOURCES"}, {-6, "OUT_OF_HOST_MEMORY"},
      {-7, "PROFILING_INFO_NOT_AVAILABLE"}, {-8, "MEM_COPY_OVERLAP"}, {-11, "BUILD_PROGRAM_FAILURE"},
      {-12, "MAP_FAILURE"}, {-13, "MISALIGNED_SUB_BUFFER_OFFSET"}, {-14, "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"},
      {-30, "INVALID_VALUE"}, {-32, "INVALID_PLATFORM"}, {-33, "INVALID_DEVICE"}, {-34, "INVALID_CONTEXT"},
      {-35, "INVALID_QUEUE_PROPERTIES"}, {-36, "INVALID_COMMAND_QUEUE"}, {-38, "INVALID_MEM_OBJECT"},
      {-42, "INVALID_BINARY"}, {-43, "INVALID_BUILD_OPTIONS"}, {-44, "INVALID_PROGRAM"},
      {-45, "INVALID_PROGRAM_EXECUTABLE"}, {-46, "INVALID_KERNEL_NAME"}, {-47, "INVALID_KERNEL_DEFINITION"},
      {-48, "INVALID_KERNEL"}, {-49, "INVALID_ARG_INDEX"}, {-50, "INVALID_ARG_VALUE"}, {-51, "INVALID_ARG_SIZE"},
      {-52, "INVALID_KERNEL_ARGS"}, {-53, "INVALID_WORK_DIMENSION"}, {-54, "INVALID_WORK_GROUP_SIZE"},
      {-55, "INVALID_WORK_ITEM_SIZE"}, {-57, "INVALID_EVENT_WAIT_LIST"}, {-58, "INVALID_EVENT"},
      {-59, "INVALID_OPERATION"}, {-61, "INVALID_BUFFER_SIZE"}, {-63, "INVALID_GLOBAL_WORK_SIZE"},
      // clang-format on
  };
  const auto found = names.find(status);
  return found == names.end() ? "a code of the driver's own" : fmt::format("CL_{}", found->second);
}

}  // namespace

/// Never destroyed, as a static array may be freed after it would be.
const Api& api() {
  static const auto* const instance = new Api();
  return *instance;
}

const SvmApi& svm() {
  static const SvmApi instance{api().library};
  return instance;
}

void check(Status status, std::string_view action) {
  if (status == success) return;
  throw error({}, "OpenCL failed to {} (error {}, {}{})", action, status, name_of(status),
              is_exhaustion(status) ? ": out of memory or other resources" : "");
}

}  // namespace loopwright::runtime::cl
