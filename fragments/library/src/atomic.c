/* The reservation behind spu_atomic.h. */

#include <private/checks.h>
#include <private/services.h>
#include <spu_atomic.h>
#include <spu_mfcio.h>

enum { LINE = 128 };

static char atomic_line[LINE] __attribute__((aligned(LINE)));
/* The address that was reserved last, or 0 once that is over. */
static uint32_t reserved;

__UNCHECKED void *__spu_atomic_reserve(uint32_t ea, uint32_t size, uint32_t align) {
    const uint32_t offset = ea % LINE;
    if (__builtin_expect(ea & (align - 1), 0))
        __spu_fail("an atomic value at %#x is not aligned to %u bytes", ea, align);
    if (__builtin_expect(offset + size > LINE, 0))
        __spu_fail("an atomic value of %u bytes at %#x does not lie within one 128-byte line", size, ea);
    reserved = ea;
    mfc_getllar(atomic_line, ea - offset, 0, 0);
    mfc_read_atomic_status();
    return atomic_line + offset;
}

__UNCHECKED int __spu_atomic_end(uint32_t ea, int stores) {
    if (__builtin_expect(ea != reserved, 0))
        __spu_fail("atomic_commit of %#x does not follow its atomic_reserve, or another atomic came between them", ea);
    reserved = 0;
    if (!stores)
        return 1;
    mfc_putllc(atomic_line, ea - ea % LINE, 0, 0);
    return !(mfc_read_atomic_status() & MFC_PUTLLC_STATUS);
}
