/* All of libreach. Video files need media.h too. */
#ifndef REACH_H
#define REACH_H

#include "agreement.h"
#include "assess.h"
#include "blocks.h"
#include "clip.h"
#include "context.h"
#include "exercises.h"
#include "file.h"
#include "flow.h"
#include "graph.h"
#include "image.h"
#include "kinematics.h"
#include "model.h"
#include "motion.h"
#include "plan.h"
#include "provenance.h"
#include "repetitions.h"
#include "source.h"
#include "status.h"
#include "tensor.h"
#include "tracking.h"

#endif
