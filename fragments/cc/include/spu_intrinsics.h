/* The SPU's intrinsics. The compiler itself knows `si_` with any instruction's name, `si_from_` and
   `si_to_`, and the `spu_` ones that take many types; this header adds the rest. */
#ifndef _SPU_INTRINSICS_H
#define _SPU_INTRINSICS_H

/* Channels. */
#define SPU_RdEventStat 0
#define SPU_WrEventMask 1
#define SPU_WrEventAck 2
#define SPU_RdSigNotify1 3
#define SPU_RdSigNotify2 4
#define SPU_WrDec 7
#define SPU_RdDec 8
#define MFC_WrMSSyncReq 9
#define SPU_RdEventMask 11
#define SPU_RdEventStatMask SPU_RdEventMask
#define MFC_RdTagMask 12
#define SPU_RdMachStat 13
#define SPU_WrSRR0 14
#define SPU_RdSRR0 15
#define MFC_LSA 16
#define MFC_EAH 17
#define MFC_EAL 18
#define MFC_Size 19
#define MFC_TagID 20
#define MFC_Cmd 21
#define MFC_WrTagMask 22
#define MFC_WrTagUpdate 23
#define MFC_RdTagStat 24
#define MFC_RdListStallStat 25
#define MFC_WrListStallAck 26
#define MFC_RdAtomicStat 27
#define SPU_WrOutMbox 28
#define SPU_RdInMbox 29
#define SPU_WrOutIntrMbox 30

#ifndef __ASSEMBLER__

#include <vec_types.h>

/* The channel, register and code of these must be constants. */
#define spu_readch(channel) si_to_uint(si_rdch(channel))
#define spu_readchqw(channel) ((vec_uint4)si_rdch(channel))
#define spu_readchcnt(channel) si_to_uint(si_rchcnt(channel))
#define spu_writech(channel, value) si_wrch(channel, si_from_uint(value))
#define spu_writechqw(channel, ...) si_wrch(channel, (qword)(__VA_ARGS__))
#define spu_mfspr(number) si_to_uint(si_mfspr(number))
#define spu_mtspr(number, value) si_mtspr(number, si_from_uint(value))
#define spu_stop(code) si_stop(code)

#define spu_mffpscr() ((vec_uint4)si_fscrrd())
#define spu_mtfpscr(...) si_fscrwr((qword)(__VA_ARGS__))

#define si_syncc() ({ __asm__("syncc"); })
#define spu_sync() si_sync()
#define spu_sync_c() si_syncc()
#define spu_dsync() si_dsync()

/* Assembly that loads the address so many bytes after its own last instruction. */
#ifdef __PIC__
#define __spu_ahead(to, bytes) "brsl " to ", .+4\n\tai " to ", " to ", " #bytes "\n\t"
#else
#define __spu_ahead(to, bytes) "ila " to ", .+" #bytes "\n\t"
#endif

/* Interrupts are switched by a branch, which here goes to the next instruction. */
#define __spu_switch_interrupts(branch) \
    ({ unsigned __next; __asm__(__spu_ahead("%0", 8) branch " %0" : "=r"(__next)); })
#define spu_idisable() __spu_switch_interrupts("bid")
#define spu_ienable() __spu_switch_interrupts("bie")

/* Calls the handler if an enabled event is pending. The branch only decides, and the call is C's,
   so that the compiler saves its registers. */
#define __spu_bisled(branch, handler) ({                                                  \
        void (*__handler)(void) = (void (*)(void))(handler);                              \
        unsigned __skipped, __scratch;                                                    \
        __asm__("il %0, 0\n\t" __spu_ahead("%1", 12) branch " %1, %1\n\til %0, 1"         \
                : "=r"(__skipped), "=r"(__scratch));                                      \
        if (!__skipped)                                                                   \
            __handler();                                                                  \
    })
#define spu_bisled(handler) __spu_bisled("bisled", handler)
#define spu_bisled_d(handler) __spu_bisled("bisledd", handler)
#define spu_bisled_e(handler) __spu_bisled("bislede", handler)
#define si_bisled(handler) spu_bisled(si_to_ptr(handler))
#define si_bisledd(handler) spu_bisled_d(si_to_ptr(handler))
#define si_bislede(handler) spu_bisled_e(si_to_ptr(handler))

#define spu_hcmpeq(a, b) si_heq(si_from_int(a), si_from_int(b))
#define spu_hcmpgt(a, b)                                                      \
    ((__typeof__(+(a)))-1 < 0 ? si_hgt(si_from_int(a), si_from_int(b))        \
                              : si_hlgt(si_from_uint(a), si_from_uint(b)))

#define spu_maskb(bits) ((vec_uchar16)si_fsmb(si_from_uint(bits)))
#define spu_maskh(bits) ((vec_ushort8)si_fsmh(si_from_uint(bits)))
#define spu_maskw(bits) ((vec_uint4)si_fsm(si_from_uint(bits)))

#define __align_hint(pointer, base, offset) ((void)0)

/* The classes of doubles, for `spu_testsv`. */
#define SPU_SV_NEG_DENORM 0x01
#define SPU_SV_POS_DENORM 0x02
#define SPU_SV_NEG_ZERO 0x04
#define SPU_SV_POS_ZERO 0x08
#define SPU_SV_NEG_INFINITY 0x10
#define SPU_SV_POS_INFINITY 0x20
#define SPU_SV_NAN 0x40

static __inline__ unsigned long long __spu_testsv(double x, int classes) {
    int found = __builtin_fpclassify(SPU_SV_NAN, SPU_SV_POS_INFINITY, 0, SPU_SV_POS_DENORM, SPU_SV_POS_ZERO, x);
    return classes & (found == SPU_SV_NAN ? found : found >> __builtin_signbit(x)) ? ~0ULL : 0;
}

__SPU_INLINE vec_ullong2 spu_testsv(vec_double2 v, int classes) {
    return (vec_ullong2){ __spu_testsv(v[0], classes), __spu_testsv(v[1], classes) };
}

/* These are functions so that all arguments are evaluated before the first channel is written. */
__SPU_INLINE void __spu_mfc_issue(unsigned ea_low, unsigned size, unsigned tag, unsigned command) {
    spu_writech(MFC_EAL, ea_low);
    spu_writech(MFC_Size, size);
    spu_writech(MFC_TagID, tag);
    spu_writech(MFC_Cmd, command);
}

__SPU_INLINE void spu_mfcdma32(const volatile void *ls, unsigned ea, unsigned size, unsigned tag,
                               unsigned command) {
    si_wrch(MFC_LSA, si_from_ptr(ls));
    __spu_mfc_issue(ea, size, tag, command);
}

__SPU_INLINE void spu_mfcdma64(const volatile void *ls, unsigned ea_high, unsigned ea_low,
                               unsigned size, unsigned tag, unsigned command) {
    si_wrch(MFC_LSA, si_from_ptr(ls));
    spu_writech(MFC_EAH, ea_high);
    __spu_mfc_issue(ea_low, size, tag, command);
}

#define spu_mfcstat(mode) (spu_writech(MFC_WrTagUpdate, mode), spu_readch(MFC_RdTagStat))

#endif
#endif
