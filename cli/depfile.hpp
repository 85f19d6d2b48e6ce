// Tells a build system which files a command has read.
#pragma once

#include "host/files.hpp"

namespace carina::cli {

/// A rule for Make or Ninja: `outputs` depend on the program and on every file read so far.
std::string depfile_text(const std::vector<FileToWrite>& outputs);

} // namespace carina::cli
