// Where Carina's own files are. All are found from the program, so its tree can be moved.
#pragma once

#include <string>

namespace carina {

std::string program_path();
/// The path of a file such as "lib/carina/index.tsv", in the build's or the installed tree.
std::string installed(const std::string& relative_path);

} // namespace carina
