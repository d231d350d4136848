/* printf under its name in Sony's SDK. */
#ifndef _SPU_PRINTF_H
#define _SPU_PRINTF_H

int spu_printf(const char *, ...) __attribute__((format(printf, 1, 2)));

#endif
