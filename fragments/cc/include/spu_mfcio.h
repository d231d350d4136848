/* The memory flow controller: DMA commands, tags, mailboxes, signals and events. */
#ifndef __SPU_MFCIO_H__
#define __SPU_MFCIO_H__

#include <spu_intrinsics.h>

/* Opcodes, and the bits that vary them. */
#define MFC_BARRIER_ENABLE 0x01
#define MFC_FENCE_ENABLE 0x02
#define MFC_LIST_ENABLE 0x04
#define MFC_RESULT_ENABLE 0x10
#define MFC_PUT_CMD 0x20
#define MFC_PUTB_CMD 0x21
#define MFC_PUTF_CMD 0x22
#define MFC_PUTL_CMD 0x24
#define MFC_PUTLB_CMD 0x25
#define MFC_PUTLF_CMD 0x26
#define MFC_PUTR_CMD 0x30
#define MFC_PUTRB_CMD 0x31
#define MFC_PUTRF_CMD 0x32
#define MFC_PUTRL_CMD 0x34
#define MFC_PUTRLB_CMD 0x35
#define MFC_PUTRLF_CMD 0x36
#define MFC_GET_CMD 0x40
#define MFC_GETB_CMD 0x41
#define MFC_GETF_CMD 0x42
#define MFC_GETL_CMD 0x44
#define MFC_GETLB_CMD 0x45
#define MFC_GETLF_CMD 0x46
#define MFC_SNDSIG_CMD 0xA0
#define MFC_SNDSIGB_CMD 0xA1
#define MFC_SNDSIGF_CMD 0xA2
#define MFC_GETLLAR_CMD 0xD0
#define MFC_PUTLLC_CMD 0xB4
#define MFC_PUTLLUC_CMD 0xB0
#define MFC_PUTQLLUC_CMD 0xB8
#define MFC_BARRIER_CMD 0xC0
#define MFC_EIEIO_CMD 0xC8
#define MFC_SYNC_CMD 0xCC
#define MFC_SDCRT_CMD 0x80
#define MFC_SDCRTST_CMD 0x81
#define MFC_SDCRZ_CMD 0x89
#define MFC_SDCRST_CMD 0x8D
#define MFC_SDCRF_CMD 0x8F
#define MFC_CMD_WORD(tid, rid, opcode) ((tid) << 24 | (rid) << 16 | (opcode))

/* When a tag status is given, and the bits of an atomic command's status. */
#define MFC_TAG_UPDATE_IMMEDIATE 0
#define MFC_TAG_UPDATE_ANY 1
#define MFC_TAG_UPDATE_ALL 2
#define MFC_PUTLLC_STATUS 1 /* Set if it failed. */
#define MFC_PUTLLUC_STATUS 2
#define MFC_GETLLAR_STATUS 4

/* Limits. */
#define MFC_MIN_DMA_SIZE 16
#define MFC_MAX_DMA_SIZE 16384
#define MFC_MIN_DMA_SIZE_SHIFT 4
#define MFC_MAX_DMA_SIZE_SHIFT 14
#define MFC_MIN_DMA_SIZE_MASK 15
#define MFC_MAX_DMA_SIZE_MASK 16383
#define MFC_MIN_DMA_LIST_ELEMENTS 1
#define MFC_MAX_DMA_LIST_ELEMENTS 2048
#define MFC_MIN_DMA_LIST_SIZE 8
#define MFC_MAX_DMA_LIST_SIZE 16384

/* Events. */
#define MFC_TAG_STATUS_UPDATE_EVENT 0x0001
#define MFC_LIST_STALL_NOTIFY_EVENT 0x0002
#define MFC_COMMAND_QUEUE_AVAILABLE_EVENT 0x0008
#define MFC_IN_MBOX_AVAILABLE_EVENT 0x0010
#define MFC_DECREMENTER_EVENT 0x0020
#define MFC_OUT_INTR_MBOX_AVAILABLE_EVENT 0x0040
#define MFC_OUT_MBOX_AVAILABLE_EVENT 0x0080
#define MFC_SIGNAL_NOTIFY_2_EVENT 0x0100
#define MFC_SIGNAL_NOTIFY_1_EVENT 0x0200
#define MFC_LLR_LOST_EVENT 0x0400
#define MFC_PRIV_ATTN_EVENT 0x0800
#define MFC_MULTI_SRC_SYNC_EVENT 0x1000

#ifndef __ASSEMBLER__

#include <stdint.h>

typedef struct mfc_list_element {
    uint64_t notify : 1;
    uint64_t reserved : 16;
    uint64_t size : 15;
    uint64_t eal : 32;
} mfc_list_element_t;

#define mfc_ea2h(ea) ((unsigned)((unsigned long long)(ea) >> 32))
#define mfc_ea2l(ea) ((unsigned)(ea))
#define mfc_hl2ea(high, low) ((unsigned long long)(unsigned)(high) << 32 | (unsigned)(low))
#define mfc_ceil128(value) (((value) + 127) & ~127)

__SPU_INLINE void __mfc_command(const volatile void *ls, unsigned long long ea, unsigned size,
                                unsigned tag, unsigned command) {
    spu_mfcdma64(ls, mfc_ea2h(ea), mfc_ea2l(ea), size, tag, command);
}

#define __mfc_dma(NAME, ls, ea, size, tag, tid, rid) \
    __mfc_command(ls, (unsigned long long)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_##NAME##_CMD))
#define __mfc_list(NAME, ls, ea, list, size, tag, tid, rid) \
    spu_mfcdma64(ls, mfc_ea2h(ea), (unsigned)(list), size, tag, MFC_CMD_WORD(tid, rid, MFC_##NAME##_CMD))

/* Transfers. None waits for completion. */
#define mfc_get(ls, ea, size, tag, tid, rid) __mfc_dma(GET, ls, ea, size, tag, tid, rid)
#define mfc_getf(ls, ea, size, tag, tid, rid) __mfc_dma(GETF, ls, ea, size, tag, tid, rid)
#define mfc_getb(ls, ea, size, tag, tid, rid) __mfc_dma(GETB, ls, ea, size, tag, tid, rid)
#define mfc_put(ls, ea, size, tag, tid, rid) __mfc_dma(PUT, ls, ea, size, tag, tid, rid)
#define mfc_putf(ls, ea, size, tag, tid, rid) __mfc_dma(PUTF, ls, ea, size, tag, tid, rid)
#define mfc_putb(ls, ea, size, tag, tid, rid) __mfc_dma(PUTB, ls, ea, size, tag, tid, rid)

/* Lists. `size` is that of the list in bytes, and only the high half of `ea` counts. */
#define mfc_getl(ls, ea, list, size, tag, tid, rid) __mfc_list(GETL, ls, ea, list, size, tag, tid, rid)
#define mfc_getlf(ls, ea, list, size, tag, tid, rid) __mfc_list(GETLF, ls, ea, list, size, tag, tid, rid)
#define mfc_getlb(ls, ea, list, size, tag, tid, rid) __mfc_list(GETLB, ls, ea, list, size, tag, tid, rid)
#define mfc_putl(ls, ea, list, size, tag, tid, rid) __mfc_list(PUTL, ls, ea, list, size, tag, tid, rid)
#define mfc_putlf(ls, ea, list, size, tag, tid, rid) __mfc_list(PUTLF, ls, ea, list, size, tag, tid, rid)
#define mfc_putlb(ls, ea, list, size, tag, tid, rid) __mfc_list(PUTLB, ls, ea, list, size, tag, tid, rid)

/* Atomic commands, on one 128-byte line. Read the atomic status after each but the last. */
#define mfc_getllar(ls, ea, tid, rid) __mfc_dma(GETLLAR, ls, ea, 128, 0, tid, rid)
#define mfc_putllc(ls, ea, tid, rid) __mfc_dma(PUTLLC, ls, ea, 128, 0, tid, rid)
#define mfc_putlluc(ls, ea, tid, rid) __mfc_dma(PUTLLUC, ls, ea, 128, 0, tid, rid)
#define mfc_putqlluc(ls, ea, tag, tid, rid) __mfc_dma(PUTQLLUC, ls, ea, 128, tag, tid, rid)

/* Signals, ordering and cache control. */
#define mfc_sndsig(ls, ea, tag, tid, rid) __mfc_dma(SNDSIG, ls, ea, 4, tag, tid, rid)
#define mfc_sndsigf(ls, ea, tag, tid, rid) __mfc_dma(SNDSIGF, ls, ea, 4, tag, tid, rid)
#define mfc_sndsigb(ls, ea, tag, tid, rid) __mfc_dma(SNDSIGB, ls, ea, 4, tag, tid, rid)
#define mfc_barrier(tag) spu_mfcdma32(0, 0, 0, tag, MFC_BARRIER_CMD)
#define mfc_sync(tag) spu_mfcdma32(0, 0, 0, tag, MFC_SYNC_CMD)
#define mfc_eieio(tag, tid, rid) spu_mfcdma32(0, 0, 0, tag, MFC_CMD_WORD(tid, rid, MFC_EIEIO_CMD))
#define mfc_sdcrt(ea, size, tag, tid, rid) __mfc_dma(SDCRT, 0, ea, size, tag, tid, rid)
#define mfc_sdcrtst(ea, size, tag, tid, rid) __mfc_dma(SDCRTST, 0, ea, size, tag, tid, rid)
#define mfc_sdcrz(ea, size, tag, tid, rid) __mfc_dma(SDCRZ, 0, ea, size, tag, tid, rid)
#define mfc_sdcrst(ea, size, tag, tid, rid) __mfc_dma(SDCRST, 0, ea, size, tag, tid, rid)
#define mfc_sdcrf(ea, size, tag, tid, rid) __mfc_dma(SDCRF, 0, ea, size, tag, tid, rid)

/* The MFC's channels. */
#define mfc_read_tag_mask() spu_readch(MFC_RdTagMask)
#define mfc_read_tag_status() spu_readch(MFC_RdTagStat)
#define mfc_read_list_stall_status() spu_readch(MFC_RdListStallStat)
#define mfc_read_atomic_status() spu_readch(MFC_RdAtomicStat)
#define mfc_write_tag_mask(value) spu_writech(MFC_WrTagMask, value)
#define mfc_write_tag_update(value) spu_writech(MFC_WrTagUpdate, value)
#define mfc_write_list_stall_ack(value) spu_writech(MFC_WrListStallAck, value)
#define mfc_stat_cmd_queue() spu_readchcnt(MFC_Cmd)
#define mfc_stat_tag_update() spu_readchcnt(MFC_WrTagUpdate)
#define mfc_stat_tag_status() spu_readchcnt(MFC_RdTagStat)
#define mfc_stat_list_stall_status() spu_readchcnt(MFC_RdListStallStat)
#define mfc_stat_atomic_status() spu_readchcnt(MFC_RdAtomicStat)
#define mfc_stat_multi_src_sync_request() spu_readchcnt(MFC_WrMSSyncReq)
#define mfc_write_multi_src_sync_request() spu_writech(MFC_WrMSSyncReq, 0)
#define mfc_write_tag_update_immediate() mfc_write_tag_update(MFC_TAG_UPDATE_IMMEDIATE)
#define mfc_write_tag_update_any() mfc_write_tag_update(MFC_TAG_UPDATE_ANY)
#define mfc_write_tag_update_all() mfc_write_tag_update(MFC_TAG_UPDATE_ALL)
#define mfc_read_tag_status_immediate() spu_mfcstat(MFC_TAG_UPDATE_IMMEDIATE)
#define mfc_read_tag_status_any() spu_mfcstat(MFC_TAG_UPDATE_ANY)
#define mfc_read_tag_status_all() spu_mfcstat(MFC_TAG_UPDATE_ALL)

/* The SPU's channels. */
#define spu_read_event_status() spu_readch(SPU_RdEventStat)
#define spu_read_signal1() spu_readch(SPU_RdSigNotify1)
#define spu_read_signal2() spu_readch(SPU_RdSigNotify2)
#define spu_read_decrementer() spu_readch(SPU_RdDec)
#define spu_read_event_mask() spu_readch(SPU_RdEventMask)
#define spu_read_machine_status() spu_readch(SPU_RdMachStat)
#define spu_read_srr0() spu_readch(SPU_RdSRR0)
#define spu_read_in_mbox() spu_readch(SPU_RdInMbox)
#define spu_write_event_mask(value) spu_writech(SPU_WrEventMask, value)
#define spu_write_event_ack(value) spu_writech(SPU_WrEventAck, value)
#define spu_write_decrementer(value) spu_writech(SPU_WrDec, value)
#define spu_write_srr0(value) spu_writech(SPU_WrSRR0, value)
#define spu_write_out_mbox(value) spu_writech(SPU_WrOutMbox, value)
#define spu_write_out_intr_mbox(value) spu_writech(SPU_WrOutIntrMbox, value)
#define spu_stat_event_status() spu_readchcnt(SPU_RdEventStat)
#define spu_stat_signal1() spu_readchcnt(SPU_RdSigNotify1)
#define spu_stat_signal2() spu_readchcnt(SPU_RdSigNotify2)
#define spu_stat_out_mbox() spu_readchcnt(SPU_WrOutMbox)
#define spu_stat_in_mbox() spu_readchcnt(SPU_RdInMbox)
#define spu_stat_out_intr_mbox() spu_readchcnt(SPU_WrOutIntrMbox)

#ifdef SPU_MFCIO_INTERRUPT_SAFE
#define mfc_begin_critical_section() ({ unsigned __status = spu_read_machine_status(); spu_idisable(); __status; })
#define mfc_end_critical_section(status) ({ if ((status) & 1) spu_ienable(); })
#else
#define mfc_begin_critical_section() 0u
#define mfc_end_critical_section(status) ((void)(status))
#endif

/* The tag manager. All 32 tags are free at first. */
#define MFC_TAG_VALID 0u
#define MFC_TAG_INVALID 0xFFFFFFFFu

/* Bit n is set while tag n is reserved. It is weak, so that all files share one. */
unsigned __mfc_tags __attribute__((__weak__));

static __inline__ unsigned mfc_multi_tag_reserve(unsigned count) {
    for (unsigned first = 0; count - 1 < 32 - first; first++) {
        unsigned tags = ~0u >> (32 - count) << first;
        if (!(__mfc_tags & tags)) {
            __mfc_tags |= tags;
            return first;
        }
    }
    return MFC_TAG_INVALID;
}

static __inline__ unsigned mfc_multi_tag_release(unsigned first, unsigned count) {
    if (first >= 32 || count - 1 >= 32 - first)
        return MFC_TAG_INVALID;
    unsigned tags = ~0u >> (32 - count) << first;
    if (~__mfc_tags & tags)
        return MFC_TAG_INVALID;
    __mfc_tags &= ~tags;
    return MFC_TAG_VALID;
}

#define mfc_tag_reserve() mfc_multi_tag_reserve(1)
#define mfc_tag_release(tag) mfc_multi_tag_release(tag, 1)

#endif
#endif
