/* Written by `carina calibrate --probes`. It defines the driver's two hooks, to count the cycles in
 * which the NPU is active, so leave any other definition of them out of the build. */
#include "probes.h"

#include "ethosu_driver.h"
#include "pmu_ethosu.h"
#include "probes_carina.h"

static uint32_t active_cycles;

/* The driver resets the NPU before each inference, and the counters with it. */
void ethosu_inference_begin(struct ethosu_driver* driver, void* unused) {
    (void)unused;
    ETHOSU_PMU_Enable(driver);
    ETHOSU_PMU_Set_EVTYPER(driver, 0, ETHOSU_PMU_NPU_ACTIVE);
    ETHOSU_PMU_EVCNTR_ALL_Reset(driver);
    ETHOSU_PMU_CNTR_Enable(driver, ETHOSU_PMU_CNT1_Msk);
}

void ethosu_inference_end(struct ethosu_driver* driver, void* unused) {
    (void)unused;
    active_cycles += ETHOSU_PMU_Get_EVCNTR(driver, 0);
    ETHOSU_PMU_Disable(driver);
}

/* A failed probe's time means nothing, so it is left out. */
static int finish_row(void (*print)(const char*), int failed) {
    char digits[11];
    char* first = digits + sizeof digits - 1;
    *first = 0;
    for (uint32_t rest = failed ? 0 : active_cycles; rest != 0; rest /= 10) {
        *--first = (char)('0' + rest % 10);
    }
    print(first);
    print(failed ? ",fail\n" : ",pass\n");
    return failed;
}

int carina_run_probes(void (*print)(const char* text)) {
    int failures = 0;
    print("network,technique,cycles,result\n");
#define PROBE(name, technique)                                                                     \
    print(#name "," technique ",");                                                                \
    name##_init();                                                                                 \
    active_cycles = 0;                                                                             \
    failures += finish_row(print, name##_self_test() != 0);
#include "probes.inc"
    return failures;
}
