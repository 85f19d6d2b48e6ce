// Messages for the user, on standard error. Results go to standard output instead.
#pragma once

#include <string_view>

namespace carina::log {

enum class Verbosity { Quiet, Normal, Verbose };
void set_verbosity(Verbosity verbosity);

void error(std::string_view message);
/// Not shown with `Quiet`.
void warning(std::string_view message);
void info(std::string_view message);
/// Like `info` on a terminal, and like `debug` elsewhere.
void progress(std::string_view message);
/// Shown only with `Verbose`.
void debug(std::string_view message);

} // namespace carina::log
