/* Matches the people that several cameras found in one frame, and puts them in 3D. */
#ifndef REACH_TRACKING_PEOPLE_H
#define REACH_TRACKING_PEOPLE_H

#include "tracking/recording.h"

enum { MAX_BODIES = MAX_PEOPLE, MAX_MATCHES = 256 };

/* A person in one view. */
typedef struct sighting {
    ray rays[MAX_KEYPOINTS];
    /* The spread of the keypoints, as a part of the picture's diagonal. It counts half in a corner.
     */
    double size;
} sighting;

typedef struct camera_sightings {
    sighting people[MAX_PEOPLE];
    size_t count;
} camera_sightings;

typedef struct body {
    reach_point keypoints[MAX_KEYPOINTS];
    uint32_t views;
    double prominence; /* confidence times size, summed over the views */
} body;

sighting reach_sighting_of(const reach_camera *camera, const person *p, size_t keypoint_count);

/* Returns the number of people whom at least two cameras agree on. */
size_t reach_match_people(const camera_sightings *views, size_t view_count, size_t keypoint_count,
                          body bodies[MAX_BODIES]);

#endif
