# The timing figures are from a user's copy of Infineon's configuration file.
version: 1
description: Infineon PSOC Edge E84 (figures second hand)
architecture: {use: ethos-u55, macs: 128}
clock: 400 MHz
memory:
  mode: sram-only
  sram_size: 5120 KiB
  axi0:
    kind: sram
    clock_scale: 0.47
    burst_bytes: 64
    read_latency: 12
    write_latency: 12
  axi1:
    kind: off-chip-flash
    clock_scale: 0.025
    burst_bytes: 128
    read_latency: 100
    write_latency: 100
