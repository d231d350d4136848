/* Events from a PS3's SPU thread to the PPU, which travel through the mailboxes. */
#ifndef _SYS_SPU_EVENT_H
#define _SYS_SPU_EVENT_H

#include <spu_mfcio.h>

#define EVENT_DATA0_MASK 0x00FFFFFF
#define EVENT_PORT_SHIFT 24
#define EVENT_PORT_MAX_NUM 63

__SPU_INLINE void __spu_post_event(unsigned __code, uint32_t __data0, uint32_t __data1) {
    spu_write_out_mbox(__data1);
    spu_write_out_intr_mbox(__code << EVENT_PORT_SHIFT | (__data0 & EVENT_DATA0_MASK));
}

/* Waits for the PPU's answer, and returns it. */
__SPU_INLINE int spu_thread_send_event(uint8_t __port, uint32_t __data0, uint32_t __data1) {
    __spu_post_event(__port, __data0, __data1);
    return (int)spu_read_in_mbox();
}

/* Asks for no answer, which it says by adding 64 to the port. */
__SPU_INLINE int spu_thread_throw_event(uint8_t __port, uint32_t __data0, uint32_t __data1) {
    __spu_post_event(__port + 64u, __data0, __data1);
    return 0;
}

#define sys_spu_thread_send_event spu_thread_send_event
#define sys_spu_thread_throw_event spu_thread_throw_event

#endif
