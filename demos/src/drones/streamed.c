/* The stream helper makes DMA lists of all three streams, whatever their addressing modes. */
#include "drone.h"

FOR_EACH_INSTANCE(update_drone)
