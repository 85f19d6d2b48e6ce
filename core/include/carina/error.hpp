#pragma once

#include <cstdint>
#include <stdexcept>

namespace carina {

/// A fault that the user can mend. The message says where, what was found, what was expected and
/// what to do. Exceptions may cross the plugin boundary; the host adds the plugin and the stage.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The model does not fit the SRAM budget, or passes another of the user's limits.
class __attribute__((visibility("default"))) BudgetError : public Error {
public:
    using Error::Error;
    BudgetError(const std::string& message, int64_t needed)
        : Error(message), needed_bytes(needed) {}

    int64_t needed_bytes = 0; ///< The least SRAM budget that would do; 0 if that is not the cause.
};

/// A Schedule breaks a rule, which the message names.
class __attribute__((visibility("default"))) ScheduleError : public Error {
public:
    using Error::Error;
};

} // namespace carina
