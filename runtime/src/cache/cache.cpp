#include "loopwright/runtime/cache.hpp"

#include <filesystem>

#include "cache/folder.hpp"
#include "cache/settings.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

using runtime::CacheFolder;
using runtime::CacheSettings;

bool is_absent(const std::string& folder) {
  std::error_code failure;
  return !std::filesystem::exists(folder, failure) && !failure;
}

}  // namespace

CacheInfo cache_info() {
  const CacheSettings settings = CacheSettings::current();
  CacheInfo info{.folder = settings.folder, .limit_bytes = settings.limit_bytes};
  if (settings.folder.empty()) info.problem = "none of LOOPWRIGHT_CACHE_DIR, XDG_CACHE_HOME and HOME names a folder";
  if (settings.limit_bytes == 0) info.problem = "LOOPWRIGHT_CACHE_SIZE is 0";
  if (info.problem.empty()) {
    CacheFolder::create(settings.folder);  // as only trying tells whether a build could
  } else if (is_absent(settings.folder)) {
    return info;
  }
  try {
    const CacheFolder folder(settings.folder);
    for (const CacheFolder::File& file : folder.files()) {
      info.entries += file.is_draft ? 0 : 1;
      info.bytes += file.bytes;
    }
    if (!folder.is_writable()) info.problem = fmt::format("'{}' is read-only", settings.folder);
  } catch (const Error& fault) {
    info.problem = fault.diagnostic().message;
  }
  return info;
}

void clear_cache() {
  const std::string path = CacheSettings::current().folder;
  if (is_absent(path)) return;
  const CacheFolder folder(path);
  for (const CacheFolder::File& file : folder.files()) {
    if (!folder.remove(file)) throw error({}, "cannot remove '{}' from '{}'", file.name, path);
  }
}

}  // namespace loopwright
