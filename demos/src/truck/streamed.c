/* Slide 36's answer: trucks and mobys are two streams, so both addresses are known in advance and the
   stream helper can fetch whole batches ahead. */
#include "truck_update.h"

FOR_EACH_INSTANCE(update_truck)
