/* `reach bench` measures into JSON, and its text and trace are read off that. */
#ifndef REACH_CLI_BENCH_H
#define REACH_CLI_BENCH_H

#include "../cli.h"

void print_bench(const json_t *report);

#endif
