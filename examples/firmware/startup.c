// From reset to main.
#include <stdint.h>
#include <string.h>

enum { SYSTEM_VECTORS = 16, NPU_INTERRUPT = 56 };

extern uint8_t data_start[], data_end[], data_image[], bss_start[], bss_end[], stack_top[];
int main(void);
void npu_interrupt(void);

static void halt(void) {
    for (;;) {
    }
}

void start(void) {
    *(volatile uint32_t*)0xE000ED88 |= 0xFu << 20; // CPACR: floating point and Helium.
    __asm__ volatile("dsb\n\tisb" ::: "memory");
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    ((volatile uint32_t*)0xE000E100)[NPU_INTERRUPT / 32] = 1u << NPU_INTERRUPT % 32; // NVIC_ISER
    main();
    halt();
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))stack_top, start, halt, halt, [SYSTEM_VECTORS + NPU_INTERRUPT] = npu_interrupt};
