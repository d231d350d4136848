/* Events and event flags between a PS3's SPU thread and the PPU, which travel through the mailboxes.
   Each function gives 0, or one of lv2's errors. */
#ifndef _SYS_SPU_EVENT_H
#define _SYS_SPU_EVENT_H

#include <spu_mfcio.h>

#define EVENT_DATA0_MASK 0x00FFFFFF
#define EVENT_PORT_SHIFT 24
#define EVENT_PORT_MAX_NUM 63
#define EVENT_PRINTF_PORT 1

#define __SPU_EINVAL ((int)0x80010002)
#define __SPU_EBUSY ((int)0x8001000A)

/* A call asks for no answer by adding 64 to its code. */
__SPU_INLINE int __spu_post(unsigned __code, uint32_t __data0, uint32_t __data1) {
    spu_write_out_mbox(__data1);
    spu_write_out_intr_mbox(__code << EVENT_PORT_SHIFT | (__data0 & EVENT_DATA0_MASK));
    return 0;
}

/* Mail that is there already would be taken for the answer. */
__SPU_INLINE int __spu_post_and_wait(unsigned __code, uint32_t __data0, uint32_t __data1) {
    if (spu_stat_in_mbox() != 0)
        return __SPU_EBUSY;
    __spu_post(__code, __data0, __data1);
    return (int)spu_read_in_mbox();
}

__SPU_INLINE int spu_thread_send_event(uint8_t __port, uint32_t __data0, uint32_t __data1) {
    return __port > EVENT_PORT_MAX_NUM ? __SPU_EINVAL : __spu_post_and_wait(__port, __data0, __data1);
}

__SPU_INLINE int spu_thread_throw_event(uint8_t __port, uint32_t __data0, uint32_t __data1) {
    return __port > EVENT_PORT_MAX_NUM ? __SPU_EINVAL : __spu_post(__port + 64u, __data0, __data1);
}

__SPU_INLINE int sys_event_flag_set_bit(uint32_t __flag, uint8_t __bit) {
    return __bit > 63 ? __SPU_EINVAL : __spu_post_and_wait(128, __bit, __flag);
}

__SPU_INLINE int sys_event_flag_set_bit_impatient(uint32_t __flag, uint8_t __bit) {
    return __bit > 63 ? __SPU_EINVAL : __spu_post(128 + 64, __bit, __flag);
}

__SPU_INLINE int __spu_receive(int __waits, uint32_t __queue, uint32_t *__a, uint32_t *__b, uint32_t *__c) {
    if (spu_stat_in_mbox() != 0)
        return __SPU_EBUSY;
    spu_write_out_mbox(__queue);
    if (__waits)
        spu_stop(0x110);
    else
        spu_stop(0x111);
    int __result = (int)spu_read_in_mbox();
    if (__result == 0) {
        *__a = spu_read_in_mbox();
        *__b = spu_read_in_mbox();
        *__c = spu_read_in_mbox();
    }
    return __result;
}

/* The thread's whole group waits with it. */
__SPU_INLINE int spu_thread_receive_event(uint32_t __queue, uint32_t *__a, uint32_t *__b, uint32_t *__c) {
    return __spu_receive(1, __queue, __a, __b, __c);
}

__SPU_INLINE int spu_thread_tryreceive_event(uint32_t __queue, uint32_t *__a, uint32_t *__b, uint32_t *__c) {
    return __spu_receive(0, __queue, __a, __b, __c);
}

#define sys_spu_thread_send_event spu_thread_send_event
#define sys_spu_thread_throw_event spu_thread_throw_event
#define sys_spu_thread_receive_event spu_thread_receive_event
#define sys_spu_thread_tryreceive_event spu_thread_tryreceive_event

#endif
