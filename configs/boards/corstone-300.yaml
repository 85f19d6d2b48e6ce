# The timing figures are from Arm's system configuration Ethos_U55_High_End_Embedded.
version: 1
description: Arm Corstone-300 reference system
architecture: {use: ethos-u55, macs: 128}
clock: 500 MHz
memory:
  mode: shared-sram
  sram_size: 2 MiB
  axi0:
    kind: sram
    clock_scale: 1.0
    burst_bytes: 32
    read_latency: 32
    write_latency: 32
    max_reads: 8
    max_writes: 8
  axi1:
    kind: off-chip-flash
    clock_scale: 0.125
    burst_bytes: 128
    read_latency: 64
    write_latency: 0
    max_reads: 2
    max_writes: 0
