#include "threads/threads.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>
#include <vector>

#ifdef CARINA_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace carina {
namespace {

/// An order that oneTBB guarantees inside its library, where ThreadSanitizer cannot see it.
struct Handover {
#ifdef CARINA_THREAD_SANITIZER
    void give() {
        __tsan_release(this);
    }
    void take() {
        __tsan_acquire(this);
    }
#else
    void give() {}
    void take() {}
#endif
};

thread_local std::optional<tbb::task_arena> limited;

} // namespace

void set_thread_limit(size_t most) {
    limited.reset();
    if (most < static_cast<size_t>(tbb::info::default_concurrency())) {
        limited.emplace(static_cast<int>(most));
    }
}

void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work) {
    std::vector<std::exception_ptr> errors(count);
    Handover start;
    Handover end;
    const auto run = [&](size_t index) {
        start.take();
        try {
            // A thread that waits inside one piece of work must not take up another.
            tbb::this_task_arena::isolate([&] { work(index); });
        } catch (...) {
            errors[index] = std::current_exception();
        }
        end.give();
    };
    const auto run_all = [&] {
        tbb::parallel_for(size_t{0}, count, run, tbb::simple_partitioner());
    };
    start.give();
    limited ? limited->execute(run_all) : run_all();
    end.take();
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
}

} // namespace carina
