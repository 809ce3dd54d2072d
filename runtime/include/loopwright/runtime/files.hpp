#pragma once

#include "loopwright/support/files.hpp"

namespace loopwright::runtime {

using loopwright::read_file;
using loopwright::write_file;

}  // namespace loopwright::runtime
