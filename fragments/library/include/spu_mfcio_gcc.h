/* spu_mfcio.h, under its name in Sony's SDK. */
#ifndef _SPU_MFCIO_GCC_H
#define _SPU_MFCIO_GCC_H

#include <spu_mfcio.h>

#endif
