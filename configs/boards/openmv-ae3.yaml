# The timing figures are from openmv/openmv, tools/vela.ini.
version: 1
description: OpenMV AE3, with the model in OSPI flash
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
    clock_scale: 0.052
    burst_bytes: 16
    read_latency: 108
    write_latency: 108
