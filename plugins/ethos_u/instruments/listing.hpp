// The parts of a disassembly that look alike on every chip.
#pragma once

#include "ethos_u/instruments/commands.hpp"
#include "ethos_u/instruments/operands.hpp"

namespace carina::ethos_u::decoded {

std::string heading(std::string_view accelerator, const Wrapping& wrapping);
/// One line a command, whatever the stream holds.
std::string list_words(const CommandTable& table, std::span<const uint8_t> stream);

/// An indented line of an operation's entry.
std::string detail(std::string_view label, std::string_view text);

std::string text_of(const Extent& extent);
std::string text_of(Scaling scaling);
std::string text_of(const FeatureMap& map);
std::string text_of(const Window& window);
std::string text_of(const WaitOperation& wait);

} // namespace carina::ethos_u::decoded
