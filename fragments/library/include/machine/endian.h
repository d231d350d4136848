/* The order of bytes. */
#ifndef _MACHINE_ENDIAN_H
#define _MACHINE_ENDIAN_H

#define LITTLE_ENDIAN 1234
#define BIG_ENDIAN 4321
#define PDP_ENDIAN 3412
#define BYTE_ORDER BIG_ENDIAN

#endif
