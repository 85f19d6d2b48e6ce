# The timing figures are from OpenNuvoton/ML_YOLO, yolo_fastest_v1.1/vela.
version: 1
description: Nuvoton NuMicro M55M1
architecture: {use: ethos-u55, macs: 256}
clock: 200 MHz
memory:
  mode: shared-sram
  sram_size: 1344 KiB
  axi0:
    kind: sram
    clock_scale: 1.0
    burst_bytes: 32
    read_latency: 32
    write_latency: 32
  axi1:
    kind: off-chip-flash
    clock_scale: 0.125
    burst_bytes: 128
    read_latency: 64
    write_latency: 64
