/* As job_mistakes.c, for tables, atomics and lists. `costs` has 5 elements, `map` 1000 and `gold` 2. Each `path` has 3
   items of 4, each `sights` 3, and each `none` has none. */
#include "update_type.h"
#include <spu_dma.h>
#include <string.h>

#define UPDATE                                                                                                    \
    static void update(const instance_t *self, const u32 *costs, const u32 *empty, const map_table_t *map,        \
                       const gold_atomics_t *gold, Crab *crab, path_list_t *path, const sights_list_t *sights,    \
                       const none_list_t *none)

//// bad-pointer: offset 20 of the table `costs`, which has 20 bytes
UPDATE {
    crab->legs = costs[crab->legs - WRONG(1, 2)];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: offset -4 of the table `costs`
UPDATE {
    crab->legs = costs[(i32)crab->legs - WRONG(7, 6)];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: offset 4000 of the table `costs`
UPDATE {
    crab->legs = costs[crab->legs + WRONG(994, -6)];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: of the table `empty`, which has 0 bytes
UPDATE {
    for (u32 i = 0; i < table_count(self, empty) + SIZE(1, 0); i++) crab->legs += empty[WRONG(i, i)];
}
FOR_EACH_INSTANCE(update)

//// read-only: the table `costs` is read-only, and this changes its byte 11
UPDATE {
    WRONG(((u32 *)costs)[2], crab->legs) = 9;
}
FOR_EACH_INSTANCE(update)

//// read-only: the table `costs` is read-only
UPDATE {
    memset(WRONG((void *)costs, self->work_buffer), 0, crab->legs);
}
FOR_EACH_INSTANCE(update)

//// read-only: the table `costs` is read-only
UPDATE {
    self->gt->dma_get(WRONG((void *)costs, self->work_buffer), map->address_, 16, self->tag);
    self->gt->dma_wait(self->tag);
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: element 1000 is outside the table `map`, of 1000 elements
UPDATE {
    crab->legs = table_at(map, 999) + table_at(map, crab->legs + WRONG(994, 993));
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: 4 elements from 997 on reach outside the table `map`
UPDATE {
    u32 four[4];
    table_get(map, four, WRONG(997, 996), 4, self->tag);
    dma_wait_tag(self->tag);
    crab->legs = four[3];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: of the local `four`
UPDATE {
    u32 four[4];
    table_get(map, four, 1, WRONG(5, 4), self->tag);
    dma_wait_tag(self->tag);
    crab->legs = four[3];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: element -1 is outside the atomics `gold`, of 2 elements
UPDATE {
    atomics_add(gold, crab->legs - WRONG(7, 6), 1);
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: offset 6 of the list `sights` of instance 0, which has 6 bytes
UPDATE {
    for (u32 i = 0; i < sights->count + SIZE(1, 0); i++) crab->legs += sights->items[WRONG(i, i)];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: offset 0 of the list `none` of instance 0, which has 0 bytes
UPDATE {
    crab->legs = WRONG(none, sights)->items[0];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: offset 16 of the list `path` of instance 37, which has 16 bytes
UPDATE {
    path->items[self->info->m_first + self->index == 37 ? WRONG(4, 3) : 0] = 1;
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: offset 32 of the list `path` of instance 0
UPDATE {
    path->items[crab->legs + WRONG(2, -4)] = 1;
}
FOR_EACH_INSTANCE(update)

//// read-only: the list `sights` of instance 0 is read-only
UPDATE {
    WRONG(((u16 *)sights->items), path->items)[1] = 77;
}
FOR_EACH_INSTANCE(update)

//// uninitialised: offset 12 of the list `path` of instance 0
UPDATE {
    crab->legs = path->items[path->count - WRONG(0, 1)];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: `list_remove` is given index 3, and the list has 3 items
UPDATE {
    list_remove(path, path->count - WRONG(0, 1));
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: the list `path` of instance 0 is left with a `count` of 5, and its capacity is 4
UPDATE { path->items[3] = 1, path->count += SIZE(2, 1); }
WRONG(FOR_EACH_INSTANCE(update), FOR_EACH_INSTANCE(update))

//// bad-pointer: a store of 7 bytes is at offset 0 of the local `six`
UPDATE {
    u8 six[6];
    dma_read(six, map->address_ + 3, WRONG(7, 6), self->tag);
    crab->legs = six[5];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: a load of 21 bytes is at offset 0 of the table `costs`
UPDATE {
    if (self->info->m_first + self->index == 0)
        dma_write(costs, gold->address_ + 64, WRONG(21, 20), self->tag);
}
FOR_EACH_INSTANCE(update)

//// dma-race: get
UPDATE {
    u32 four[4];
    dma_get_any(four, map->address_, sizeof four, self->tag);
    SIZE(, dma_wait_tag(self->tag));
    crab->legs = four[WRONG(1, 1)];
    dma_wait_tag(self->tag);
}
FOR_EACH_INSTANCE(update)

//// pointers to the ends of tables and lists, kept in memory
typedef struct { const u32 *next, *end; } Cursor;
__attribute__((noinline)) static u32 sum_backwards(volatile Cursor *cursor) {
    u32 sum = 0;
    while (cursor->end != cursor->next) sum += *--cursor->end;
    return sum;
}
UPDATE {
    list_push(path, 7);
    Cursor cursors[] = {{costs, costs + 5}, {empty, empty}, {path->items, path->items + path->count}};
    for (u32 i = 0; i < 3; i++) crab->legs += sum_backwards(&cursors[i]);
}
FOR_EACH_INSTANCE(update)

//// lists that are filled by a copy and by DMA
UPDATE {
    memcpy(path->items, costs + 1, 16);
    path->count = 4;
    table_get(map, path->items + 1, 2, 3, self->tag);
    dma_wait_tag(self->tag);
    self->gt->dma_get(path->items, map->address_, 16, self->tag);
    self->gt->dma_wait(self->tag);
    list_remove(path, 3);
}
FOR_EACH_INSTANCE(update)
