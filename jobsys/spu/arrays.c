/* The arrays that stay in main memory: the large tables and the atomics of spu_arrays.h. */
#include <private/dma.h>
#include <spu_arrays.h>

#include "job_system.h"

static inline void check_range(const array_info_t *array, u32 first, u32 count) {
    if (__builtin_expect((first > array->m_count) | (count > array->m_count - first), 0))
        __job_call(JobCall_OutsideArray, array, first, count);
}

u32 array_address_(const array_info_t *array, u32 index) {
    check_range(array, index, 1);
    return array->m_address + index * array->m_size;
}

void table_get_(const array_info_t *table, void *dest, u32 first, u32 count, u32 tag) {
    check_range(table, first, count);
    __dma_get(dest, table->m_address + first * table->m_size, count * table->m_size, tag);
}

/* Both counts are powers of two. */
void table_miss_(const array_info_t *table, u32 *lines, u32 index, u32 line_length, u32 sets) {
    check_range(table, index, 1);
    const u32 first = index & -line_length, left = table->m_count - first;
    const u32 line = index >> __builtin_ctz(line_length);
    u8 *place = table->m_cache + (first & (sets * line_length - 1)) * table->m_size;
    table_get_(table, place, first, left < line_length ? left : line_length, SYSTEM_TAG);
    lines[line & (sets - 1)] = line + 1;
    __dma_wait(SYSTEM_TAG);
}
