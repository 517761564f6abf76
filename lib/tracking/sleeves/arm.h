/* The stages of finding an arm in one frame. None allocates or fails.
 *
 * Part k runs from joint k to joint k + 1. The upper arm and the forearm are rods with round ends,
 * and the hand is a ball around its joint. */
#ifndef REACH_TRACKING_ARM_H
#define REACH_TRACKING_ARM_H

#include "base/image.h"
#include "kernels/colour.h"
#include "tracking/sleeves/regions.h"

#define SHOULDER_TRAVEL_M 0.25 /* that a seated person makes with ease */

typedef struct arm_shape {
    double length_m[REACH_PARTS], radius_m[REACH_PARTS];
    reach_point shoulder; /* roughly, when it was labelled */
    bool measured;        /* in 3D; until then it is a guess from the labels */
} arm_shape;

typedef struct arm_pose {
    reach_point joints[REACH_JOINTS];
    double radius_m[REACH_PARTS];
} arm_pose;

/* A camera at the size that the tracker works at. */
typedef struct viewpoint {
    reach_camera camera;
    reach_point position;
    double pixels_per_m; /* at the arm */
    colour_model colours;
} viewpoint;

typedef struct picture {
    const viewpoint *from;
    reach_image image; /* with packed rows; no pixels if the camera has no frame */
    part_map map;
} picture;

/* labels.c */

/* A first guess at the shape, and how large the arm is to each camera. */
reach_status reach_guess_shape(const reach_trial *trial, arm_shape *shape, double *pixels_per_m,
                               reach_error *error);
/* NaN for a part that is not labelled. */
void reach_find_label_centres(const reach_image *labels, reach_pixel centres[REACH_PARTS]);
/* Fills a map, whose size is set, from a picture of labels. */
void reach_map_labels(const reach_image *labels, const part_map *map);

/* colour.c */

/* Learns each viewpoint's colours from pictures whose maps are labels. This one allocates. */
reach_status reach_learn_colours(const reach_context *context, const picture *labelled,
                                 size_t count, viewpoint *viewpoints, reach_error *error);

/* chain.c */

/* The most likely arm in one picture. A part or a joint that is missing is NaN. */
typedef struct arm_chain {
    reach_ellipse parts[REACH_PARTS];
    reach_pixel joints[REACH_JOINTS];
    double likelihood; /* 1 at best, and 0 if nothing was found */
} arm_chain;

arm_chain reach_find_chain(const picture *p, const arm_shape *shape, pixel_run *runs, size_t room);

/* outline.c */

enum { MAX_EDGES_A_VIEW = 64 };

/* Where a part's outline was seen: direction . (the point `along` its axis) + radius = offset_m. */
typedef struct edge {
    reach_point direction;
    double along, offset_m, pixels_per_m;
    uint8_t part, view;
} edge;

typedef struct arm_fit {
    arm_pose pose;
    double support;              /* edges that lie on the outline */
    uint32_t views[REACH_PARTS]; /* that bear the part out */
    uint32_t clear[REACH_PARTS]; /* that show most of its outline */
} arm_fit;

/* How much of the pose's inside has the right colours, summed over parts and pictures. */
double reach_coverage(const picture *pictures, size_t count, const arm_pose *pose);
/* Moves the pose until its outline lies on the edges in all the pictures. */
arm_fit reach_fit_outline(const picture *pictures, size_t count, const arm_shape *shape,
                          arm_pose pose, edge *edges);

/* pose.c */

/* The arm that the chains point to. If it is not borne out, its joints are unseen. */
arm_fit reach_find_pose(const picture *pictures, const arm_chain *chains, size_t count,
                        const arm_shape *shape, edge *edges);

#endif
