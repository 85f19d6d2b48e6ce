#include "ethos_u/timing/platform.hpp"

namespace carina::ethos_u::timing {

TransferProfile Platform::profile(const Transfer& transfer) const {
    const auto bytes = static_cast<double>(transfer.size_bytes);
    const auto demand = [&](const Direction& direction) {
        constexpr int64_t longest_piece = 1 << 16; // A longer one streams.
        const int64_t piece = transfer.piece_bytes;
        return piece == 0 || piece > longest_piece
                   ? direction.streamed_byte * bytes
                   : direction.run(static_cast<int>(piece)) * (bytes / static_cast<double>(piece));
    };
    const Direction& source = reads(transfer.from, transfer.from_region);
    const Demand read = demand(source);
    TransferProfile result{.setup = transfer_setup_cycles + source.round_trip,
                           .finish = round_trip_cycles};
    result.load[port(transfer.from)].add_read(read);
    if (transfer.to != Memory::Internal) {
        const Direction& destination = writes(transfer.to, transfer.to_region);
        result.load[port(transfer.to)].add_write(demand(destination));
        result.finish = destination.round_trip;
    }
    result.stream = std::max({result.load[0].cycles(), result.load[1].cycles(),
                              std::max(read.bytes - transfer_ahead_bytes, 0.0) * source.round_trip /
                                  transfer_ahead_bytes});
    return result;
}

Cost Platform::cost(const Transfer& transfer) const {
    const TransferProfile alone = profile(transfer);
    return {.cycles = alone.setup + alone.stream + alone.finish,
            .cause = Cause::TransferWait,
            .port_cycles = {alone.load[0].cycles(), alone.load[1].cycles()}};
}

} // namespace carina::ethos_u::timing
