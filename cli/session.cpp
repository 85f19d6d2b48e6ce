#include "cli/session.hpp"

#include "host/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace carina::cli {
namespace {

enum class Request : uint8_t {
    /// Reply: a line for each finding, of its severity, offset, rule and message, between tabs.
    Check,
    /// Given: a word for each job and transfer, its layer. Reply: a word for their number, a word
    /// for the bytes that each stores, and for each such byte whether it is handed on.
    Follow,
    /// Given: the arena. Reply: the arena afterwards and, once followed, the bytes that were
    /// stored.
    Run,
    /// Given: the arena. Reply: each `ChannelConstants` of a run from it, as six 8-byte numbers.
    Constants,
};

using Message = std::vector<uint8_t>;

constexpr size_t word_bytes = sizeof(int32_t);

void append_word(Message& message, size_t value) {
    for (size_t byte = 0; byte < word_bytes; ++byte) {
        message.push_back(static_cast<uint8_t>(value >> 8 * byte));
    }
}

bool receive(void* place, size_t size_bytes) {
    return size_bytes == 0 || std::fread(place, size_bytes, 1, stdin) == 1;
}

void send(const Message& message) {
    const uint64_t size_bytes = message.size();
    if (std::fwrite(&size_bytes, sizeof size_bytes, 1, stdout) != 1 ||
        (!message.empty() && std::fwrite(message.data(), message.size(), 1, stdout) != 1) ||
        std::fflush(stdout) != 0) {
        throw Error(fmt::format("cannot write a reply: {}", std::strerror(errno)));
    }
}

class Session {
public:
    Session(const CompiledFile& file, const Simulator& simulator)
        : file_(file), simulator_(simulator) {}

    Message answer(int32_t request, const Call& call, Message given) {
        switch (request) {
        case static_cast<int32_t>(Request::Check): return check(call);
        case static_cast<int32_t>(Request::Follow): return follow(call, given);
        case static_cast<int32_t>(Request::Run): return run(call, std::move(given));
        case static_cast<int32_t>(Request::Constants): return constants(call, std::move(given));
        default: throw Error(fmt::format("a session has no request {}", request));
        }
    }

private:
    [[nodiscard]] Message check(const Call& call) const {
        std::string lines;
        for (const Finding& finding : file_.decoder->check(call, true)) {
            lines += fmt::format("{}\t{}\t{}\t{}\n", finding.doubtful ? "warning" : "error",
                                 finding.offset, finding.rule, finding.message);
        }
        return {lines.begin(), lines.end()};
    }

    Message follow(const Call& call, const Message& given) {
        std::vector<int32_t> layers(given.size() / word_bytes);
        std::copy_n(given.begin(), layers.size() * word_bytes,
                    reinterpret_cast<uint8_t*>(layers.data()));
        const std::vector<JobStores> jobs = simulator_.follow_stores(call, layers);
        std::vector<int>& widths = element_bytes_[call.npu_operator] = {};
        Message reply;
        append_word(reply, jobs.size());
        for (const JobStores& job : jobs) {
            append_word(reply, job.handed_on.size());
            widths.push_back(job.element_bytes);
        }
        for (const JobStores& job : jobs) {
            reply.insert(reply.end(), job.handed_on.begin(), job.handed_on.end());
        }
        return reply;
    }

    [[nodiscard]] Message constants(const Call& call, Message arena) const {
        static_assert(sizeof(ChannelConstants) == 6 * sizeof(int64_t));
        const std::vector<ChannelConstants> channels = simulator_.read_constants(call, arena);
        const auto* bytes = reinterpret_cast<const uint8_t*>(channels.data());
        return {bytes, bytes + std::span(channels).size_bytes()};
    }

    Message run(const Call& call, Message arena) {
        const std::vector<int>& widths = element_bytes_[call.npu_operator];
        if (widths.empty()) {
            simulator_.run(call, arena);
            return arena;
        }
        const std::vector<std::vector<int32_t>> jobs = simulator_.run_observed(call, arena);
        Message reply = std::move(arena);
        for (size_t job = 0; job < jobs.size(); ++job) {
            const int width = widths.at(job);
            size_t place = reply.size();
            reply.resize(place + jobs[job].size() * width);
            for (const int32_t value : jobs[job]) {
                for (int byte = 0; byte < width; ++byte) {
                    reply[place++] = static_cast<uint8_t>(value >> 8 * byte);
                }
            }
        }
        return reply;
    }

    const CompiledFile& file_;
    const Simulator& simulator_;
    /// For each operator that has been followed, the size of each job's values.
    std::map<OperatorId, std::vector<int>> element_bytes_;
};

} // namespace

const Call& call_of_operator(const CompiledFile& file, int64_t index) {
    const auto call = std::ranges::find_if(file.calls, [&](const Call& each) {
        return !each.body && static_cast<int64_t>(index_of(each.npu_operator)) == index;
    });
    if (call == file.calls.end()) {
        throw Error(fmt::format("operator {} is not one of the NPU's; `carina inspect --model` "
                                "lists the operators",
                                index));
    }
    return *call;
}

void serve_session(const CompiledFile& file, const Simulator& simulator) {
    Session session(file, simulator);
    for (uint64_t size_bytes = 0; receive(&size_bytes, sizeof size_bytes);) {
        std::array<int32_t, 2> head{};
        if (size_bytes < sizeof head || size_bytes - sizeof head > largest_file_bytes) {
            throw Error(fmt::format("a request cannot have {} bytes", size_bytes));
        }
        Message given(size_bytes - sizeof head);
        if (!receive(head.data(), sizeof head) || !receive(given.data(), given.size())) {
            throw Error("a request is cut short");
        }
        send(session.answer(head[0], call_of_operator(file, head[1]), std::move(given)));
    }
}

} // namespace carina::cli
