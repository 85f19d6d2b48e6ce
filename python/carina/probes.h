/* Times Carina's probe networks on this board, and checks their results. */
#ifndef CARINA_PROBES_H
#define CARINA_PROBES_H

#ifdef __cplusplus
extern "C" {
#endif

/* Call this after ethosu_init. It prints a CSV file for `carina calibrate --measured`, and returns
 * how many probes failed. If the NPU hangs, the last name that was printed is the culprit's. */
int carina_run_probes(void (*print)(const char* text));

#ifdef __cplusplus
}
#endif

#endif
