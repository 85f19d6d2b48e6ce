# The timing figures are from alifsemi/alif_ml-embedded-evaluation-kit, ensemble_vela.ini.
version: 1
description: Alif Ensemble E7, high-efficiency core
architecture: {use: ethos-u55, macs: 128}
clock: 160 MHz
memory:
  mode: shared-sram
  sram_size: 4 MiB
  axi0:
    kind: sram
    clock_scale: 1.0
    burst_bytes: 8
    read_latency: 13
    write_latency: 13
  axi1:
    kind: off-chip-flash
    clock_scale: 0.303
    burst_bytes: 16
    read_latency: 24
    write_latency: 24
