# The timing figures are from HimaxWiseEyePlus/YOLOv8_on_WE2, vela/himax_vela.ini.
version: 1
description: Himax WiseEye2, as on the Grove Vision AI V2
architecture: {use: ethos-u55, macs: 64}
clock: 400 MHz
runtime: tflite-micro-2209          # The default of Himax's SDK, which also has a later one
memory:
  mode: shared-sram
  sram_size: 1924 KiB
  axi0:
    kind: sram
    clock_scale: 1.0
    burst_bytes: 32
    read_latency: 16
    write_latency: 16
  axi1:
    kind: off-chip-flash
    clock_scale: 0.015625
    burst_bytes: 32
    read_latency: 64
    write_latency: 64
