# The timing figures are from alifsemi/sdk-alif, ensemble_vela.ini.
# The SRAM is the two adjacent banks of 4 MiB, SRAM0 and SRAM1.
version: 1
description: Alif Ensemble E4 and E8, with the weights in MRAM
architecture: {use: ethos-u85, macs: 256}
clock: 400 MHz
memory:
  mode: shared-sram
  sram_size: 8 MiB
  axi0:
    kind: sram
    clock_scale: 2.0
    count: 2
    burst_bytes: 32
    read_latency: 2
    write_latency: 2
    max_reads: 2
    max_writes: 2
  axi1:
    kind: off-chip-flash
    clock_scale: 0.121
    burst_bytes: 256
    read_latency: 15
    write_latency: 0
    max_reads: 1
