# The timing figures are from the defaults of nxp-imx/ethos-u-vela.
version: 1
description: NXP i.MX 93
architecture: {use: ethos-u65, macs: 256}
clock: 1 GHz
runtime: litert-delegate            # NXP's, on Linux
memory:
  mode: dedicated-sram
  sram_size: 384 KiB
  axi0:
    kind: sram
    clock_scale: 1.0
    burst_bytes: 32
    read_latency: 32
    write_latency: 32
    max_reads: 16
    max_writes: 16
  axi1:
    kind: dram
    clock_scale: 0.234375
    burst_bytes: 128
    read_latency: 500
    write_latency: 250
    max_reads: 24
    max_writes: 12
