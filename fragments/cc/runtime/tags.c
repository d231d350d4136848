/* The tag manager, under the names that GCC's `spu_mfcio.h` calls it by. */

#include <spu_mfcio.h>

unsigned __mfc_tag_reserve(void) { return mfc_tag_reserve(); }
unsigned __mfc_tag_release(unsigned tag) { return mfc_tag_release(tag); }
unsigned __mfc_multi_tag_reserve(unsigned count) { return mfc_multi_tag_reserve(count); }
unsigned __mfc_multi_tag_release(unsigned first, unsigned count) { return mfc_multi_tag_release(first, count); }
