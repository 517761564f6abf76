/* Choosing a task and a span on the command line. */
#include "measures.h"

static const struct {
    const char *name, *phases[REACH_MAX_PHASES + 1];
} tasks[] = {
    [REACH_TASK_REACH] = {"reach", {"reach", "hold", "return"}},
    [REACH_TASK_DRINK] = {"drink",
                          {"reach", "forward_transport", "drink", "back_transport", "return"}},
    [REACH_TASK_WHOLE] = {"whole", {NULL}},
};

const char *task_name(reach_task task) {
    return tasks[task].name;
}

const char *const *phase_names(reach_task task) {
    return tasks[task].phases;
}

reach_status option_selection(const invocation *call, reach_selection *selection,
                              reach_error *error) {
    const char *const choices[] = {tasks[REACH_TASK_REACH].name, tasks[REACH_TASK_DRINK].name,
                                   NULL};
    int task = option(call, "whole") ? REACH_TASK_WHOLE : REACH_TASK_REACH;
    if (option(call, "whole") && option(call, "task"))
        return USAGE_ERROR(error, "--whole finds no repetitions, so it takes no --task");
    TRY(option_choice(call, "task", choices, &task, error));
    *selection = (reach_selection){.task = (reach_task)task};
    TRY(option_numbers(call, "from", &selection->from_s, &(size_t){1}, error));
    TRY(option_positive(call, "to", &selection->to_s, error));
    return option(call, "to") && selection->to_s <= selection->from_s
               ? USAGE_ERROR(error, "--to must be after --from")
               : REACH_OK;
}
