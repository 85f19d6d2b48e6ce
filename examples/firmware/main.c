// Runs the model's self-test, and then one inference on a frame that the application owns.
#include "ethosu_driver.h"
#include "net_carina.h"

#include <string.h>

#define NPU ((void*)0x58102000)
#define UART ((volatile uint32_t*)0x59303000)
enum { UART_DATA, UART_STATE, UART_CONTROL, UART_DIVIDER = 4 };

static struct ethosu_driver driver;
static uint8_t frame[NET_CARINA_INPUTS_BYTES] __attribute__((aligned(NET_CARINA_ALIGNMENT))) IN_SRAM;
static uint8_t results[NET_CARINA_OUTPUTS_BYTES] __attribute__((aligned(NET_CARINA_ALIGNMENT))) IN_SRAM;

void npu_interrupt(void) {
    ethosu_irq_handler(&driver);
}

static void print(const char* text) {
    for (; *text; ++text) {
        while (UART[UART_STATE] & 1) {
        }
        UART[UART_DATA] = (uint8_t)*text;
    }
}

int main(void) {
    UART[UART_DIVIDER] = 217; // 115,200 baud at 25 MHz.
    UART[UART_CONTROL] = 1;
    print("starting the NPU\n");
    if (ethosu_init(&driver, NPU, NULL, 0, 1, 1) != 0) {
        print("no NPU\n");
        return 1;
    }
    net_carina_init();
    print(net_carina_self_test(frame, results) == 0 ? "self-test passed\n" : "self-test FAILED\n");

    memset(frame, 0, sizeof frame); // A camera would write here.
    print(net_carina_invoke(frame, results) == CARINA_OK ? "inference done\n" : "inference FAILED\n");
    return 0;
}
