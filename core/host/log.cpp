#include "host/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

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
    logger().log(spdlog::level::err, spdlog::string_view_t(message));
}
void warning(std::string_view message) {
    logger().log(spdlog::level::warn, spdlog::string_view_t(message));
}
void info(std::string_view message) {
    logger().log(spdlog::level::info, spdlog::string_view_t(message));
}
void progress(std::string_view message) {
    logger().log(isatty(STDERR_FILENO) != 0 ? spdlog::level::info : spdlog::level::debug,
                 spdlog::string_view_t(message));
}
void debug(std::string_view message) {
    logger().log(spdlog::level::debug, spdlog::string_view_t(message));
}

} // namespace carina::log
