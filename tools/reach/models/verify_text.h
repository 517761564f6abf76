#ifndef REACH_CLI_VERIFY_TEXT_H
#define REACH_CLI_VERIFY_TEXT_H

#include "../cli.h"

void print_verification(const json_t *report);

#endif
