#include "host/log.hpp"

#include "host/system.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

namespace carina::log {
namespace {

spdlog::logger& logger() {
    static spdlog::logger instance = [] {
        const auto colour = std::getenv("NO_COLOR") != nullptr ? spdlog::color_mode::never
                                                               : spdlog::color_mode::automatic;
        spdlog::logger made("carina",
                            std::make_shared<spdlog::sinks::stderr_color_sink_mt>(colour));
        made.set_pattern("%^%l:%$ %v");
        return made;
    }();
    return instance;
}

/// Messages quote users' files, whose bytes must not steer the terminal.
void write(spdlog::level::level_enum level, std::string_view message) {
    std::string text(message);
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter != '\n' && std::iscntrl(letter) != 0; },
        '?');
    logger().log(level, spdlog::string_view_t(text));
}

} // namespace

void set_verbosity(Verbosity verbosity) {
    switch (verbosity) {
    case Verbosity::Quiet: logger().set_level(spdlog::level::err); break;
    case Verbosity::Normal: logger().set_level(spdlog::level::info); break;
    case Verbosity::Verbose:
        logger().set_level(spdlog::level::debug);
        logger().set_pattern("%T.%e %^%l:%$ %v");
        break;
    }
}

void error(std::string_view message) {
    std::fflush(stdout); // Where both go to one file, this must not land inside a line of results.
    write(spdlog::level::err, message);
}
void warning(std::string_view message) {
    write(spdlog::level::warn, message);
}
void info(std::string_view message) {
    write(spdlog::level::info, message);
}
void progress(std::string_view message) {
    write(system::error_stream_is_terminal() ? spdlog::level::info : spdlog::level::debug, message);
}
void debug(std::string_view message) {
    write(spdlog::level::debug, message);
}

} // namespace carina::log
