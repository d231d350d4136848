/* The arrays that all the instances of a group share.

   A fragment is given a `table` as a pointer to its elements, which are in the local store already. A
   `large_table` and `atomics` stay in main memory. They are given as a `const NAME_table_t *` and a
   `const NAME_atomics_t *`, each of which has a `count`. */
#ifndef SPU_ARRAYS_H
#define SPU_ARRAYS_H

#include <spu_atomic.h>
#include <spu_fragment.h>

/* The common block of any of the three. */
typedef struct array_info_t {
    u32 m_count;
    u32 m_address; /* for a table in the local store, and otherwise in main memory */
    u32 m_size;    /* of an element */
    u8 *m_cache;   /* of a large table */
} __attribute__((aligned(16))) array_info_t;

/* The number of elements of a `table`, such as `table_count(self, kinds)`. */
#define table_count(self, name) (((const array_info_t *)(self)->info->m_common_blocks[COMMON_##name].m_data)->m_count)

/* A copy of one element of a large table, through the job's cache of it. */
#define table_at(table, index)                                                                           \
    (({                                                                                                  \
        const __typeof__(*(table)) *at_table_ = (table);                                                 \
        enum { AT_PLACES_ = sizeof at_table_->cache_->places / sizeof at_table_->cache_->places[0] };    \
        enum { AT_SETS_ = sizeof at_table_->cache_->lines / sizeof(u32) };                               \
        const u32 at_index_ = (index);                                                                   \
        table_load_((const array_info_t *)at_table_, at_table_->cache_->lines, at_index_,                \
                    AT_PLACES_ / AT_SETS_, AT_SETS_);                                                    \
        __typeof__(at_table_->cache_->places[0]) at_ = at_table_->cache_->places[at_index_ % AT_PLACES_]; \
        at_;                                                                                             \
    }).element)

/* Starts to get `count` elements of a large table, from `first` on: wait for the tag. */
#define table_get(table, dest, first, count, tag)                              \
    ({                                                                         \
        __typeof__(&(table)->cache_->places[0].element) get_dest_ = (dest);    \
        table_get_((const array_info_t *)(table), get_dest_, first, count, tag); \
    })

/* The functions of spu_atomic.h for the element at an index. All but the store give its old value. */
#define atomics_load(atomics, index) ATOMICS_CALL_(atomic_load_, atomics, index)
#define atomics_store(atomics, index, value) ATOMICS_CALL_(atomic_store_, atomics, index, value)
#define atomics_exchange(atomics, index, value) ATOMICS_CALL_(atomic_exchange_, atomics, index, value)
#define atomics_add(atomics, index, value) ATOMICS_CALL_(atomic_add_, atomics, index, value)
#define atomics_sub(atomics, index, value) ATOMICS_CALL_(atomic_sub_, atomics, index, value)
#define atomics_and(atomics, index, value) ATOMICS_CALL_(atomic_and_, atomics, index, value)
#define atomics_or(atomics, index, value) ATOMICS_CALL_(atomic_or_, atomics, index, value)
#define atomics_xor(atomics, index, value) ATOMICS_CALL_(atomic_xor_, atomics, index, value)
#define atomics_min(atomics, index, value) ATOMICS_CALL_(atomic_min_, atomics, index, value)
#define atomics_max(atomics, index, value) ATOMICS_CALL_(atomic_max_, atomics, index, value)
#define atomics_compare_exchange(atomics, index, expected, value) \
    ATOMICS_CALL_(atomic_compare_exchange_, atomics, index, expected, value)

#define ATOMICS_CALL_(stem, atomics, index, ...)                                                   \
    _Generic(*(atomics)->type_, u32: stem##u32, i32: stem##i32, u64: stem##u64, i64: stem##i64)(   \
        array_address_((const array_info_t *)(atomics), index), ##__VA_ARGS__)

u32 array_address_(const array_info_t *array, u32 index);
void table_get_(const array_info_t *table, void *dest, u32 first, u32 count, u32 tag);
void table_miss_(const array_info_t *table, u32 *lines, u32 index, u32 line_length, u32 sets);

/* The cache is direct-mapped. For each of its sets, `lines` has one more than the number of the line
   that is there, or 0. */
static inline __attribute__((always_inline)) void table_load_(const array_info_t *table, u32 *lines, u32 index,
                                                              u32 line_length, u32 sets) {
    const u32 line = index / line_length;
    if (__builtin_expect((index >= table->m_count) | (lines[line % sets] != line + 1), 0))
        table_miss_(table, lines, index, line_length, sets);
}

#endif
