/* The inline functions of fenv.h, for code that declares them itself. */

#define __SPU_FENV_LINKAGE
#include <fenv.h>

const fenv_t __fe_default = 0;
