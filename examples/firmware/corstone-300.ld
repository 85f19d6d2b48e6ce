/* The secure aliases of the Corstone-300's memories. The NPU reaches the SRAM through its first
   port, and the DDR, which stands for flash here, through its second. */
MEMORY {
  ITCM (rx) : ORIGIN = 0x10000000, LENGTH = 512K
  DTCM (rw) : ORIGIN = 0x30000000, LENGTH = 512K
  SRAM (rw) : ORIGIN = 0x31000000, LENGTH = 2M
  DDR (r)   : ORIGIN = 0x70000000, LENGTH = 32M
}
ENTRY(start)
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) } > ITCM
  .ARM.exidx : { *(.ARM.exidx*) } > ITCM
  .data : { data_start = .; *(.data*) data_end = .; } > DTCM AT > ITCM
  data_image = LOADADDR(.data);
  .bss (NOLOAD) : { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(8); bss_end = .; end = .; } > DTCM
  stack_top = ORIGIN(DTCM) + LENGTH(DTCM);
  .sram (NOLOAD) : { *(.sram) } > SRAM
  .rodata : { *(.model) *(.rodata*) } > DDR
}
