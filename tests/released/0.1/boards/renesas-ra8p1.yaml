# The timing figures are from a Renesas configuration file whose origin is not confirmed.
version: 1
description: Renesas RA8P1 (figures not confirmed)
architecture: {use: ethos-u55, macs: 256}
clock: 500 MHz
memory:
  mode: sram-only
  sram_size: 1664 KiB
  axi0:
    kind: sram
    clock_scale: 0.5
    burst_bytes: 128
    read_latency: 8
    write_latency: 8
  axi1:
    kind: on-chip-flash
    clock_scale: 0.5
    burst_bytes: 128
    read_latency: 8
    write_latency: 8
