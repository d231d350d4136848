/* The job manager's services: collision queries, SPU APIs, and the common fields that go back. */
#include <spu_fragment.h>
#include <spu_mfcio.h>

#include "job_system.h"

#define job ((SystemInfo *)SYSTEM_INFO)

/* From job_manager.s. */
extern vec_uint4 filled;
void flush(void);
void send_command(u32 command, u32 instance, const void *payload, u32 size);

/* Sends the combining fields, unless those have gone already, and what is left of the commands. */
__UNCHECKED void end_commands(void) {
    const ReturnInfo *fields = (const ReturnInfo *)job->returns;
    job->returns = 0;
    for (u32 index = 0; fields && fields[index].length; index++)
        send_command(CMD_COMBINE, index, (const void *)fields[index].address, fields[index].length);
    flush();
}

/* Whether the PPU would read any of a query's seven numbers as a NaN. */
static inline int has_nan(qword p0, qword p1) {
    const vec_float4 infinity = (vec_float4)spu_splats(0x7F800000u);
    const vec_uint4 first = spu_cmpabsgt((vec_float4)p0, infinity), second = spu_cmpabsgt((vec_float4)p1, infinity);
    return spu_extract(spu_gather(first | spu_rlmaskqwbyte(second, -4)), 0) != 0;
}

__UNCHECKED u32 coll_swept_sphere(qword p0, qword p1, u32 flags) {
    const u32 handle = job->next_query;
    if (__builtin_expect(handle == job->query_limit, 0))
        __job_call(JobCall_TooManyQueries, 0);
    if (__builtin_expect(spu_extract((vec_float4)p0, 3) < 0, 0))
        __job_call(JobCall_NegativeRadius, spu_extract((vec_uint4)p0, 3));
    if (__builtin_expect(has_nan(p0, p1), 0))
        __job_call(JobCall_QueryOutOfRange, 0);
    if (__builtin_expect(spu_extract(filled, 0) > COMMAND_BUFFER_SIZE - 3 * sizeof(qword), 0))
        flush();
    const vec_uint4 before = filled;
    qword *command = (qword *)(COMMAND_BUFFER + spu_extract(before, 0));
    job->next_query = handle + 1;
    filled = before + spu_splats((u32)(3 * sizeof(qword)));
    command[0] = (qword)(vec_uint4){CMD_SWEPT_SPHERE, flags, handle, 0};
    command[1] = p0;
    command[2] = p1;
    return handle;
}

/* Finds the entry of the offset table that has a handle's answer, or gives null. The table has a tree
   for each top byte. A job's instances mostly come from one or two of the last frame's jobs, so the
   entries that were found stay here. */
static TableEntry found[32];

static __UNCHECKED __attribute__((noinline)) const TableEntry *search(u32 handle) {
    TableEntry *entry = &found[handle >> 24 & 31];
    const u32 mask = mfc_read_tag_mask();
    u32 ea = job->offset_table ? job->offset_table + (handle >> 24) * sizeof *entry : 0;
    mfc_write_tag_mask(1u << SYSTEM_TAG);
    while (ea) {
        mfc_get(entry, ea, sizeof *entry, SYSTEM_TAG, 0, 0);
        mfc_read_tag_status_all();
        const u32 place = handle - entry->first;
        if (place < entry->count)
            break;
        /* Request numbers go round, so bit 23 is the sign of a difference. */
        ea = entry->children ? entry->children + (place & 1 << 23 ? 0 : sizeof *entry) : 0;
    }
    mfc_write_tag_mask(mask);
    return ea ? entry : 0;
}

static inline const TableEntry *find(u32 handle) {
    const TableEntry *entry = &found[handle >> 24 & 31];
    return __builtin_expect(handle - entry->first < entry->count, 1) ? entry : search(handle);
}

__UNCHECKED u32 coll_status(u32 handle) {
    return !handle ? COLL_NONE : find(handle) ? COLL_READY : __job_call(JobCall_QueryStatus, handle);
}

__UNCHECKED __attribute__((noinline)) void coll_get_results(coll_result_t *dest, const u32 *handles, u32 count, u32 tag) {
    for (u32 run; count; dest += run, handles += run, count -= run) {
        const u32 handle = *handles;
        run = 1;
        if (!handle) {
            *dest = (coll_result_t){.m_fraction = 1};
            continue;
        }
        const TableEntry *entry = find(handle);
        if (__builtin_expect(!entry, 0))
            __job_call(JobCall_NoAnswer, handle);
        const u32 place = handle - entry->first;
        u32 most = entry->count - place < count ? entry->count - place : count;
        most = most < MFC_MAX_DMA_SIZE / sizeof *dest ? most : MFC_MAX_DMA_SIZE / sizeof *dest;
        while (run < most && handles[run] == handle + run)
            run++;
        mfc_get(dest, entry->answers + place * sizeof *dest, run * sizeof *dest, tag, 0, 0);
    }
}

__UNCHECKED void coll_get_result(coll_result_t *dest, u32 handle, u32 tag) {
    coll_get_results(dest, &handle, 1, tag);
}

/* A library's fixup tells it where its common data is, and gives its function table. */
__UNCHECKED void *get_spu_api(const char *name) {
    extern global_funcs_t global_funcs;
    for (const ApiInfo *api = (const ApiInfo *)job->apis; api && api->name; api++) {
        const char *ours = (const char *)api->name, *theirs = name;
        while (*ours && *ours == *theirs)
            ours++, theirs++;
        if (*ours == *theirs)
            return ((void *(*)(global_funcs_t *, u32))api->fixup)(&global_funcs, api->commons);
    }
    return (void *)__job_call(JobCall_UnknownApi, (u32)name);
}
