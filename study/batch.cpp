#include "study/batch.hpp"

#include "host/loader.hpp"
#include "host/log.hpp"
#include "threads/threads.hpp"

#include <fmt/core.h>

#include <mutex>

namespace carina::study {

std::vector<std::string> run_batch(const std::vector<std::string>& labels,
                                   const std::function<void(size_t)>& work) {
    std::vector<std::string> errors(labels.size());
    std::mutex progress;
    size_t done = 0;
    const auto run = [&](size_t index) {
        try {
            work(index);
        } catch (...) {
            const std::string message = current_exception_message();
            errors[index] = message.empty() ? "failed without a message" : message;
        }
        const std::lock_guard lock(progress);
        log::progress(fmt::format("[{}/{}] {}{}", ++done, labels.size(), labels[index],
                                  errors[index].empty() ? "" : ": failed"));
    };
    for_each_in_parallel(labels.size(), run);
    return errors;
}

} // namespace carina::study
