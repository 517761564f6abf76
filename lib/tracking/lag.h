/* How much later one view's clock starts than another's, from the movement that both show. */
#ifndef REACH_TRACKING_LAG_H
#define REACH_TRACKING_LAG_H

#include "tracking/rig.h"

enum { MAX_MOVERS = 8, MAX_LAG_S = 5 };

/* The keypoints that move the most. */
typedef struct movers {
    size_t count, keypoints[MAX_MOVERS];
} movers;

typedef struct lag {
    double lag_s, sd_s; /* the SD is infinite if the movement does not tell */
    double pace;        /* 1, unless the second view's time passes faster by this factor */
    double slip_s;      /* 0, unless the lag differs by this much between parts of the trial */
    bool conflict;      /* they show different movements, at any lag */
} lag;

/* Add the lag to the second view's start to bring it into step with the first. */
reach_status reach_find_lag(const rig *r, const rig_view *first, const rig_view *second,
                            const movers *moving, lag *found, reach_error *error);

#endif
