/* The cache behind `__ea` pointers. A pointer that it gives is good until three more lines are fetched. */
#ifndef _SPU_CACHE_H
#define _SPU_CACHE_H

void *__cache_fetch(__ea void *address);
void *__cache_fetch_dirty(__ea void *address, int bytes_to_write);
void __cache_touch(__ea void *address);
void __cache_evict(__ea void *address);
void __cache_flush(void);

#define cache_fetch(address) __cache_fetch(address)
#define cache_fetch_dirty(address, bytes_to_write) __cache_fetch_dirty(address, bytes_to_write)
#define cache_touch(address) __cache_touch(address)
#define cache_evict(address) __cache_evict(address)
#define cache_flush() __cache_flush()

#endif
