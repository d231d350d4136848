/* Where GCC keeps the si_ intrinsics. */
#ifndef _SPU_INTERNALS_H
#define _SPU_INTERNALS_H

#include <spu_intrinsics.h>

#endif
