/* The guppys of spu_guppy.h. */
#include <spu_guppy.h>
#include <spu_mfcio.h>

__UNCHECKED void guppy_get_joints(const Guppy *guppy, Joint *dest, u32 tag) {
    const u32 count = guppy->joint_count < GUPPY_JOINTS_MAX ? guppy->joint_count : GUPPY_JOINTS_MAX;
    for (u32 i = 0; i < count; i++)
        mfc_get(&dest[i], guppy->joints + guppy->remap[i] * sizeof(Joint), sizeof(Joint), tag, 0, 0);
}

/* A draw is a guppy's first half, with one word replaced. */
_Static_assert(__builtin_offsetof(GuppyDraw, user) == __builtin_offsetof(Guppy, body), "");
_Static_assert(sizeof(GuppyDraw) == __builtin_offsetof(Guppy, misc), "");

__UNCHECKED void guppys_keep(pool_writer_t *school, pool_writer_t *draws, Guppy *const *guppys, u32 count) {
    /* These have a place of their own, so that new guppys cannot take their room. */
    const atomic_pool_t *newborn = school->pool;
    atomic_pool_t kept = *newborn;
    kept.m_header = kept.m_kept_header;
    kept.m_slots = kept.m_kept_slots;
    pool_flush(school);
    school->pool = &kept;
    for (u32 i = 0; i < count; i++) {
        const Guppy guppy = *guppys[i];
        if (__builtin_expect(guppy.flags & GUPPY_RETIRED, 0))
            continue;
        *(Guppy *)pool_add(school) = guppy;
        if (__builtin_expect(guppy.flags & GUPPY_HIDDEN, 0))
            continue;
        GuppyDraw draw = *(const GuppyDraw *)&guppy;
        draw.user = guppy.misc[0];
        *(GuppyDraw *)pool_add(draws) = draw;
    }
    pool_flush(school);
    school->pool = newborn;
}
