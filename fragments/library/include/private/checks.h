/* How library code tells the memory checker what it does. spu_isa::checks::Effect describes each. They
   make no instructions. Nor do __ELEMENT and __COMMON, which tell the optimiser what does not overlap:
   see spu_codegen::ir::Region. */
#ifndef _PRIVATE_CHECKS_H
#define _PRIVATE_CHECKS_H

#if defined __SPU_CC__ || defined __SPU_CLANG__
#define __UNCHECKED __attribute__((no_sanitize_address))
#define __CHECK __builtin_check
#define __INSTANCE __builtin_instance
#define __ELEMENT __builtin_element
#define __COMMON __builtin_common
#else
#define __UNCHECKED
#define __CHECK(...) ((void)0)
#define __INSTANCE(pointer) (pointer)
#define __ELEMENT(pointer, index, is_fetched) (pointer)
#define __COMMON(pointer) (pointer)
#endif

#define __COPIES(to, from, size) __CHECK(0, to, from, size)
#define __FILLS(to, size) __CHECK(1, to, size)
#define __SENDS(pointer) __CHECK(2, pointer)
#define __ALLOCATES(address, size, kept) __CHECK(3, address, size, kept)
#define __FREES(address) __CHECK(4, address)
#define __ARRANGES(description) __CHECK(6, description)
#define __READS(from, size) __CHECK(7, from, size)

#endif
