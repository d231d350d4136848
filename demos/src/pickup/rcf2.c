/* The part of the game's SPU API that is SPU code. `parents` is its common data.
   It is built when the API is published, so --watch does not reload it. */
#include "rcf2_library.h"

u32 derived_from(Class update_class, Class base_class) {
    while (update_class != base_class && update_class != Class_Moby)
        update_class = (*parents)[update_class];
    return update_class == base_class;
}
