/* The inline functions of math.h, for code that declares them itself. */

#define __SPU_MATH_LINKAGE
#include <math.h>
