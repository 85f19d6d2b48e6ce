version: 1
description: A board that extends none
architecture: {use: ethos-u65, macs: 512}
clock: 0.8 GHz
memory:
  mode: dedicated-sram
  sram_size: 256k
  axi0: {kind: sram}
  axi1: {kind: dram, clock_scale: 0.5, burst_bytes: 128, read_latency: 300, write_latency: 200, max_reads: 8, max_writes: 4}
