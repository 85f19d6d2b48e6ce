# The timing figures are from alifsemi/alif_ml-embedded-evaluation-kit, ensemble_vela.ini.
version: 1
description: Alif Ensemble E7, high-performance core
architecture: {use: ethos-u55, macs: 256}
clock: 400 MHz
memory:
  mode: shared-sram
  sram_size: 4 MiB
  axi0:
    kind: sram
    clock_scale: 0.762
    burst_bytes: 8
    read_latency: 29
    write_latency: 29
  axi1:
    kind: off-chip-flash
    clock_scale: 0.121
    burst_bytes: 16
    read_latency: 60
    write_latency: 60
