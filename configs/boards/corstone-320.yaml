# The timing figures are from Arm's ML embedded evaluation kit, default_vela.ini.
version: 1
description: Arm Corstone-320, with the evaluation kit's timing
architecture: {use: ethos-u85, macs: 256}
clock: 500 MHz
memory:
  mode: dedicated-sram
  sram_size: 384 KiB
  axi0:
    kind: sram
    clock_scale: 2.0
    count: 2
    burst_bytes: 64
    read_latency: 16
    write_latency: 16
    max_reads: 8
    max_writes: 8
  axi1:
    kind: dram
    clock_scale: 0.46875
    burst_bytes: 128
    read_latency: 500
    write_latency: 250
    max_reads: 24
    max_writes: 12
