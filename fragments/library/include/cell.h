/* What there is here of Sony's SDK. */
#ifndef _CELL_H
#define _CELL_H

#include <cell/atomic.h>
#include <cell/dma.h>
#include <cell/error.h>
#include <spu_printf.h>
#include <sys/spu_event.h>
#include <sys/spu_thread.h>

#endif
