/* Lists: a different number of items for each instance.

   A fragment is given an instance's list as a `NAME_list_t *`, which has `items`, `count` and `capacity`.
   If the list is written, its first `count` items go back to main memory after the update. */
#ifndef SPU_LIST_H
#define SPU_LIST_H

#include <spu_fragment.h>

/* Adds an item and gives 1, or gives 0 if the list is full. */
#define list_push(list, ...)                                          \
    ({                                                                \
        __typeof__(*(list)) *push_list_ = (list);                     \
        const int push_fits_ = push_list_->count < push_list_->capacity; \
        if (push_fits_) {                                             \
            push_list_->items[push_list_->count] = (__VA_ARGS__);     \
            push_list_->count++;                                      \
        }                                                             \
        push_fits_;                                                   \
    })

/* Takes out the item at an index. Those after it move up. */
#define list_remove(list, index)                                                      \
    ({                                                                                \
        __typeof__(*(list)) *remove_list_ = (list);                                   \
        list_remove_(remove_list_->items, remove_list_->count, sizeof *remove_list_->items, index); \
        (void)remove_list_->count--;                                                  \
    })

void list_remove_(void *items, u32 count, u32 size, u32 index);

/* The list helper. It goes through the stream helper's batches a few instances at a time, and fetches
   the lists of the next few meanwhile:

       streams_begin(&batches, info, instance_streams, work_buffer, buf_size, tags);
       list_batches_t *lists = lists_begin(&batches, info);
       while (lists_next(lists))
           for (u32 i = 0; i < lists->count; i++)
               update(lists->elements[0][i], lists->elements[1][i]);

   The loop must run to its end. The helper uses tags 22 and 23. FOR_EACH_INSTANCE writes all of this. */
typedef struct list_batches_t {
    u32 first; /* the current batch's first instance, counting from the job's */
    u32 count;
    u32 start_, end_; /* the local store that its lists lie in */
    /* For each stream, the batch's elements or lists. One is null if its followed address is. */
    void **elements[STREAMS_MAX];
} __attribute__((aligned(16))) list_batches_t;

list_batches_t *lists_begin(stream_batches_t *batches, const update_set_info_t *info);
int lists_next(list_batches_t *lists);

#endif
