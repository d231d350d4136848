/* newlib's way to call the PPU. */
#ifndef _SYS_SYSCALL_H
#define _SYS_SYSCALL_H

/* Stops with this code, before a word that has the function's number and the block's address. It gives
   the block's first word as the PPU leaves it, and sets errno to the fourth unless that is 0. */
int __send_to_ppe(unsigned __code, unsigned __function, void *__block);

#endif
