// An encoder for the Ethos-U55 and U65 under which nothing runs beside anything else: every job and
// every transfer is followed by a wait for it. That is slow, but it rules out every race, so it
// tells a fault of timing on a board from one of arithmetic.
#include "stream.hpp"

#include <carina/ethos_u/model_builder.hpp>
#include <carina/plugin.hpp>

#include <algorithm>

using namespace carina;

namespace {

constexpr std::array<Npu, 6> npus{{{"ethos-u55-32", 0x00001005, false, 1, 1, 16, 4, 4},
                                   {"ethos-u55-64", 0x00001006, false, 1, 1, 16, 4, 8},
                                   {"ethos-u55-128", 0x00001807, false, 1, 1, 24, 8, 12},
                                   {"ethos-u55-256", 0x00003008, false, 1, 2, 48, 16, 20},
                                   {"ethos-u65-256", 0x10003008, true, 1, 2, 48, 16, 20},
                                   {"ethos-u65-512", 0x10006009, true, 2, 2, 48, 16, 20}}};

const Npu& npu_of(const Chip& chip) {
    const auto found = std::ranges::find(npus, chip.name, &Npu::name);
    if (found == npus.end()) {
        throw Error("the encoder 'serial' is for the Ethos-U55 and U65, not for the " + chip.name);
    }
    return *found;
}

void write_transfer(const Program& program, const ConstantAddress& from, int to_region,
                    int64_t to_offset, Stream& out) {
    out.set(Short::TransferFromRegion, region_of(from.memory));
    out.set(Short::TransferToRegion, to_region);
    out.set_bytes(Long::TransferFrom, from.offset);
    out.set_bytes(Long::TransferTo, to_offset);
    out.set_bytes(Long::TransferLength, std::ssize(program.constants[from.constant].packed.bytes));
    out.issue(Short::StartTransfer);
    out.issue(Short::WaitForTransfers);
}

/// Appends to `tasks` once for each job and each transfer, so that reports can name their layers.
void write_step(const Workload& workload, const Program& program, const Step& step, Stream& out,
                std::vector<TaskId>& tasks) {
    tasks.push_back(step.task);
    if (step.kind == StepKind::Transfer) {
        const ConstantAddress& copy = step.constants[0];
        const ConstantAddress stored{copy.constant, Memory::Constants,
                                     program.constants[copy.constant].offset};
        write_transfer(program, stored, region_of(copy.memory), copy.offset, out);
        return;
    }
    // A Program leaves tables to the encoder. This one loads a table anew for every job.
    if (const ConstantAddress* table = find_constant(program, step, ConstantRole::Table)) {
        constexpr int shram_of_all_cores = 0x103;
        write_transfer(program, *table, shram_of_all_cores, int64_t{out.npu.banks - 2} * 1024, out);
        tasks.push_back(step.task);
    }
    write_job(workload, program, step, out);
    out.issue(Short::WaitForJobs);
}

/// What the driver reads: "COP1", the chip that is expected, padding to 32 bytes, and the commands.
Bytes payload_of(const Stream& stream) {
    const auto count = static_cast<uint32_t>(stream.words.size());
    if (count > 1 << 22) {
        throw Error("the commands take over 16 MiB, which the driver refuses; allow more SRAM");
    }
    constexpr uint32_t magic = 0x31504F43, expect_chip = 0x00100001, version = 0x10066001, pad = 5;
    const uint32_t run_commands = 2 | count >> 16 << 8 | count << 16;
    std::vector<uint32_t> words{magic, expect_chip, stream.npu.config_word, version, pad, pad,
                                pad,   run_commands};
    words.insert(words.end(), stream.words.begin(), stream.words.end());
    std::vector<uint8_t> bytes;
    for (const uint32_t word : words) {
        for (int shift = 0; shift < 32; shift += 8) {
            bytes.push_back(static_cast<uint8_t>(word >> shift));
        }
    }
    return Bytes(std::move(bytes));
}

class Serial : public Encoder {
public:
    explicit Serial(const Settings& settings)
        : npu_(npu_of(settings.target.chip)), runtime_(settings.target.runtime),
          skip_unchanged_(settings.options.flag("skip_unchanged")) {}

    Binary encode(const Graph& graph, const Workload& workload,
                  const Program& program) const override {
        std::vector<Bytes> payloads;
        std::vector<std::vector<TaskId>> tasks;
        for (const std::span<const Step> call : ethos_u::npu_runs(graph, workload, program)) {
            Stream out(npu_, skip_unchanged_);
            if (npu_.is_u65) {
                out.set(Short::Cores, npu_.cores - 1);
            }
            tasks.emplace_back();
            for (const Step& step : call) {
                write_step(workload, program, step, out, tasks.back());
            }
            out.issue(Short::Stop, 0xFFFF);
            payloads.push_back(payload_of(out));
        }
        Binary binary = ethos_u::build_model(graph, workload, program, payloads);
        binary.tasks = std::move(tasks);
        if (!runtime_.shares_arena) {
            ethos_u::hide_lstms_from_delegate(binary.model);
        }
        return binary;
    }

private:
    const Npu& npu_;
    Runtime runtime_;
    bool skip_unchanged_;
};

} // namespace

CARINA_PLUGIN("custom_encoder", "1.0", registry) {
    registry.add<Encoder, Serial>(
        "serial", "Waits for each job and each transfer before it starts the next.",
        {{"skip_unchanged", true, "Write a register only when its value changes."}});
}
