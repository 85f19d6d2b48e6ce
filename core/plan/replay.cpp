// The invariant: whenever a step reads a byte of a buffer, an earlier step has written that byte,
// and nothing else has been put at its address since.
//
// The steps are run on labels. Each stretch of memory is owned by one row of one buffer, or by one
// staged constant, and each row notes which of its bytes have been written. A write takes the
// row's stretch from whoever had it; a row that has lost any of its stretch has lost everything.
// Nothing here uses the planner's lifetimes, rings or extents: only the steps and the addresses.
#include "plan/replay.hpp"

#include <carina/byte_range.hpp>
#include <carina/error.hpp>

#include <fmt/core.h>

#include <map>

namespace carina {
namespace {

/// Calls `visit` with each word that the bits [begin, end) touch, and their mask in it.
template <class Visit> void for_words(int64_t begin, int64_t end, Visit visit) {
    for (int64_t word = begin / 64; word * 64 < end; ++word) {
        const int64_t low = std::max<int64_t>(begin - word * 64, 0);
        const int64_t high = std::min<int64_t>(end - word * 64, 64);
        visit(static_cast<size_t>(word), ~uint64_t{0} >> (64 - (high - low)) << low);
    }
}

/// Calls `visit` with each stretch of consecutive bytes of a view.
template <class Visit> void for_runs(View view, Visit visit) {
    int64_t run = int64_t{view.shape.c} * size_of(view.type);
    for (const auto& [count, stride] :
         {std::pair{&view.shape.w, view.stride_x}, {&view.shape.h, view.stride_y}}) {
        if (*count > 1 && (stride <= 0 || stride > run)) {
            break;
        }
        run += (*count - 1) * stride;
        *count = 1;
    }
    for (int n = 0; n < view.shape.n; ++n) {
        for (int y = 0; y < view.shape.h; ++y) {
            for (int x = 0; x < view.shape.w; ++x) {
                const int64_t at =
                    view.offset + n * view.stride_n + y * view.stride_y + x * view.stride_x;
                visit(ByteRange{at, at + run});
            }
        }
    }
}

class Replay {
public:
    Replay(const Workload& workload, const Program& program, const Chip& chip)
        : workload_(workload), program_(program), chip_(chip), contents_(workload.buffers.size()) {
        for (const StoredConstant& constant : program.constants) {
            resident_region_ = std::max(resident_region_, constant.region);
        }
    }

    void run(const Limits& limits) {
        for_whole_buffers({BufferRole::Input, BufferRole::State}, [&](const View& v) { write(v); });
        for_whole_buffers({BufferRole::Input, BufferRole::State}, [&](const View& v) { read(v); });
        for (const Step& step : program_.steps) {
            step_ = &step;
            if (step.kind == StepKind::Transfer) {
                take({step.constants[0].memory, step.constants[0].region},
                     bytes_of(step.constants[0]), {.constant = step.constants[0].constant});
            } else {
                run_step(step);
            }
        }
        step_ = nullptr;
        const BufferRole also = limits.keep_inputs ? BufferRole::Input : BufferRole::Output;
        for_whole_buffers({BufferRole::Output, BufferRole::State, also},
                          [&](const View& view) { read(view); });
    }

private:
    using Where = std::pair<Memory, int>; ///< With a region of it.
    struct Owner {
        std::optional<ConstantId> constant;
        BufferId buffer{};
        int row = 0;
        int64_t end = 0;
    };
    struct Contents {
        std::vector<bool> row_owned;
        int64_t owned_count = 0;       ///< How many of those rows are owned.
        std::vector<uint64_t> written; ///< One bit a byte of the whole, dense buffer.
    };

    template <class Visit>
    void for_whole_buffers(std::initializer_list<BufferRole> roles, Visit visit) {
        for (const BufferId id : workload_.buffers.ids()) {
            if (const Buffer& buffer = workload_.buffers[id];
                std::ranges::count(roles, buffer.role) != 0) {
                visit(dense_view(id, buffer.type, buffer.shape));
            }
        }
    }

    void run_step(const Step& step) {
        const Task& task = workload_.tasks[step.task];
        const bool job = step.kind == StepKind::Job;
        const auto input = [&](size_t i) { return job ? input_of(task, i, step) : task.inputs[i]; };
        for (size_t i = 0; i < task.inputs.size(); ++i) {
            read(input(i));
        }
        for (const View& output : task.outputs) {
            write(job ? output_of(task, step) : output);
        }
        // A step reads and writes at once, so its inputs must survive its writes.
        for (size_t i = 0; i < task.inputs.size(); ++i) {
            if (!allows_in_place(task) || !(job ? coincide(input(i), output_of(task, step))
                                                : trails(task.output(), input(i)))) {
                read(input(i));
            }
        }
        for (const ConstantAddress& address : step.constants) {
            read(address);
        }
        for (auto& [where, owners] : owners_) {
            while (!job && where.first == Memory::Cache && !owners.empty()) {
                evict(owners, owners.begin());
            }
        }
    }

    /// Whether each element of the one view has the address of that element of the other. Addresses
    /// are linear along columns and within a brick, so the ends of those stretches decide.
    [[nodiscard]] bool coincide(const View& a, const View& b) const {
        const auto address = [&](const View& view, Shape4 at) {
            return address_of(workload_.buffers[view.buffer], program_.buffers[view.buffer],
                              chip_.brick_depth, sub_view(view, at, {}).offset);
        };
        const Placement &p = program_.buffers[a.buffer], &q = program_.buffers[b.buffer];
        bool same = p.rows > 0 && p.memory == q.memory && p.region == q.region &&
                    a.shape == b.shape && size_of(a.type) == size_of(b.type);
        const int last_x = a.shape.w - 1, last_c = a.shape.c - 1;
        for (int y = 0; y < a.shape.h && same; ++y) {
            for (const int x : {0, std::min(1, last_x), last_x}) {
                for (const int c : {0, std::min(chip_.brick_depth, last_c), last_c}) {
                    same = same && address(a, {0, y, x, c}) == address(b, {0, y, x, c});
                }
            }
        }
        return same;
    }

    /// Whether each element of a whole output ends no later than that of the input.
    [[nodiscard]] bool trails(const View& output, const View& input) const {
        const Placement &p = program_.buffers[output.buffer], &q = program_.buffers[input.buffer];
        const auto holds_after = [&](int64_t count) {
            return p.offset + count * size_of(output.type) <=
                   q.offset + count * size_of(input.type);
        };
        return p.memory == q.memory && p.region == q.region && holds_after(1) &&
               holds_after(output.shape.elements());
    }

    [[nodiscard]] ByteRange bytes_of(const ConstantAddress& address) const {
        const size_t size = program_.constants[address.constant].packed.bytes.size();
        return {address.offset, address.offset + static_cast<int64_t>(size)};
    }

    [[nodiscard]] Error failure(const std::string& what) const {
        const std::string when =
            step_ == nullptr ? "at the start or the end"
                             : fmt::format("at step {} (task {})", step_ - program_.steps.data(),
                                           workload_.tasks[step_->task].id);
        return Error{fmt::format("the replay check failed {}: {}", when, what)};
    }

    using Owners = std::map<int64_t, Owner>;

    Owners::iterator evict(Owners& owners, Owners::iterator at) {
        if (const Owner& owner = at->second; !owner.constant) {
            Contents& contents = contents_[owner.buffer];
            const int64_t row = workload_.buffers[owner.buffer].row_bytes();
            contents.row_owned[static_cast<size_t>(owner.row)] = false;
            for_words(owner.row * row, (owner.row + 1) * row,
                      [&](size_t word, uint64_t mask) { contents.written[word] &= ~mask; });
            if (--contents.owned_count == 0) {
                contents = {}; // Memory then follows the arena, not the sum of all buffers.
            }
        }
        return owners.erase(at);
    }

    void take(Where where, ByteRange bytes, Owner owner) {
        const auto [memory, region] = where;
        const bool read_only =
            memory == Memory::Constants || (region != 0 && region == resident_region_);
        const int64_t size = read_only ? 0 : program_.bytes_in(memory, region);
        if (bytes.begin < 0 || bytes.end > size) {
            throw failure(fmt::format("bytes {} to {} are written in a memory of {}", bytes.begin,
                                      bytes.end, size));
        }
        Owners& owners = owners_[where];
        auto at = owners.upper_bound(bytes.begin);
        if (at != owners.begin() && std::prev(at)->second.end > bytes.begin) {
            --at;
        }
        while (at != owners.end() && at->first < bytes.end) {
            at = evict(owners, at);
        }
        owner.end = bytes.end;
        owners.emplace_hint(at, bytes.begin, owner);
    }

    void write(const View& view) {
        const Buffer& buffer = workload_.buffers[view.buffer];
        const Placement& placement = program_.buffers[view.buffer];
        if (placement.rows == 0 || placement.offset % chip_.alignment_bytes != 0 ||
            placement.row_bytes < buffer.row_bytes()) {
            throw failure(fmt::format("buffer '{}' has no proper place", buffer.name));
        }
        Contents& contents = contents_[view.buffer];
        contents.row_owned.resize(static_cast<size_t>(buffer.rows()));
        contents.written.resize(static_cast<size_t>(divide_up(buffer.size_bytes(), 64)));
        const int64_t row_bytes = buffer.row_bytes();
        for_runs(view, [&](ByteRange run) {
            for (int64_t row = run.begin / row_bytes; row * row_bytes < run.end; ++row) {
                if (!contents.row_owned[static_cast<size_t>(row)]) {
                    const int64_t at =
                        placement.offset + row % placement.rows * placement.row_bytes;
                    ++contents.owned_count; // First, since a ring evicts its own rows.
                    take({placement.memory, placement.region}, {at, at + placement.row_bytes},
                         {.buffer = view.buffer, .row = static_cast<int>(row)});
                    contents.row_owned[static_cast<size_t>(row)] = true;
                }
            }
            if (run.size() > placement.rows * row_bytes) {
                throw failure(fmt::format("the ring of '{}' is too short", buffer.name));
            }
            for_words(run.begin, run.end,
                      [&](size_t word, uint64_t mask) { contents.written[word] |= mask; });
        });
    }

    void read(const View& view) const {
        const Buffer& buffer = workload_.buffers[view.buffer];
        if (buffer.role == BufferRole::Constant) {
            return;
        }
        const std::vector<uint64_t>& written = contents_[view.buffer].written;
        for_runs(view, [&](ByteRange run) {
            uint64_t missing = written.empty() ? 1 : 0;
            for_words(run.begin, written.empty() ? 0 : run.end,
                      [&](size_t word, uint64_t mask) { missing |= mask & ~written[word]; });
            if (missing != 0) {
                throw failure(fmt::format("bytes {} to {} of buffer '{}' were never written, or "
                                          "have been overwritten",
                                          run.begin, run.end, buffer.name));
            }
        });
    }

    void read(const ConstantAddress& address) {
        const Owners& owners = owners_[{address.memory, address.region}];
        const auto at = owners.find(address.offset);
        const StoredConstant& stored = program_.constants[address.constant];
        if (address.memory == Memory::Constants || stored.region != 0
                ? address.offset != stored.offset || address.region != stored.region
                : at == owners.end() || at->second.constant != address.constant) {
            throw failure(fmt::format("a constant is not at offset {}", address.offset));
        }
    }

    const Workload& workload_;
    const Program& program_;
    const Chip& chip_;
    const Step* step_ = nullptr;
    int resident_region_ = 0;
    std::map<Where, Owners> owners_; ///< By the offset at which the stretch begins.
    IdVector<BufferId, Contents> contents_;
};

} // namespace

void replay(const Workload& workload, const Program& program, const Chip& chip,
            const Limits& limits) {
    Replay(workload, program, chip).run(limits);
}

} // namespace carina
