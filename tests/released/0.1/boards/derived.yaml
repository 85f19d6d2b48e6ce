version: 1
extends: corstone-300
architecture: {macs: 32}
clock: 200 MHz
memory:
  sram_size: 512 KiB
  axi1: {kind: off-chip-flash, clock_scale: 0.05, read_latency: 100}
