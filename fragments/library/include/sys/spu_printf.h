/* printf under its name in Sony's SDK. */
#ifndef _SYS_SPU_PRINTF_H
#define _SYS_SPU_PRINTF_H

#include <spu_printf.h>

#endif
