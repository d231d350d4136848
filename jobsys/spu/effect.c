/* The update of every AsyncEffect. It is built once for each MOVEMENT, so the choice costs nothing.

   An effect is not moved on from where it was in the last frame. It is worked out afresh from its course
   and its age, so neither the length of a frame nor the SPU's truncation adds up, and it need not be fetched.
   Four effects go at a time, and a number of each has a lane of one vector. */
#include <simdmath.h>

#include "least.h"
#include "update_type.h"

/* A body that meets the floor no faster than this stays on it. */
#define REST_SPEED 0.5f
/* The share of its sliding and spinning that a body keeps in a bounce. */
#define FRICTION 0.75f
/* On the floor they fall off as exp(-DRAG * seconds), which is by FRICTION in each 1/60 s. */
#define DRAG 17.260924f
/* A body that has more bounces than this in one frame catches up in the next frames. */
#define MOST_BOUNCES 500

#define INLINE static inline __attribute__((always_inline))
#define ALL(value) spu_splats((float)(value))
#define IS_BODY (MOVEMENT == Movement_RigidBody)
#define TURNS (MOVEMENT == Movement_Angular || IS_BODY)

/* A Course as quadwords. Each of its vectors has another member in its last lane. */
typedef struct rows_t {
    vec_float4 position, orientation, velocity, acceleration, spin, colour, looks, moments;
} rows_t;
enum { Y = 1, FLOOR = 3, BOUNCE = 3, CLASS = 3, SPEED = 3, OPACITY = 3 };
enum { LIFESPAN, SCALE, GROWTH, FADE };
enum { BORN = 0, BEGUN = 2 };
_Static_assert(sizeof(rows_t) == sizeof(Course) && __builtin_offsetof(rows_t, looks) == __builtin_offsetof(Course, lifespan), "");

/* One lane of each of four vectors. */
INLINE vec_float4 across(vec_float4 a, vec_float4 b, vec_float4 c, vec_float4 d, int lane) {
    const vec_uchar16 front = {0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23};
    const vec_uchar16 back = {8, 9, 10, 11, 24, 25, 26, 27, 12, 13, 14, 15, 28, 29, 30, 31};
    const vec_uchar16 half = lane < 2 ? front : back;
    return spu_shuffle(spu_shuffle(a, c, half), spu_shuffle(b, d, half), lane % 2 ? back : front);
}
#define ACROSS(four, row, lane) across(four[0].row, four[1].row, four[2].row, four[3].row, lane)

INLINE vec_float4 three_lanes(vec_float4 v) {
    return spu_and(v, (vec_float4)(vec_uint4){~0u, ~0u, ~0u, 0});
}

INLINE u32 bits_of(vec_uint4 lanes) {
    return spu_gather(lanes)[0];
}

/* A time, as two parts that are to be added. */
typedef struct span_t {
    vec_float4 coarse, fine;
} span_t;

INLINE span_t since(const rows_t four[4], int moment, span_t now) {
    return (span_t){now.coarse - ACROSS(four, moments, moment), now.fine - ACROSS(four, moments, moment + 1)};
}

/* Subtraction truncates. A quarter of the last place is added, so that a whole number of seconds stays one. */
INLINE vec_float4 left_of(vec_float4 lifespan, span_t age) {
    const vec_float4 most = lifespan - age.coarse, lost = lifespan - most - age.coarse;
    const vec_float4 left = fmaxf4(most + (most * ALL(0x1p-25) - age.fine + lost), ALL(0));
    return spu_sel(lifespan, left, spu_cmpgt(ALL(1e30), lifespan));
}

/* A turn's quaternion is (spin * factor, cosine). */
typedef struct turn_t {
    vec_float4 factor, cosine;
} turn_t;

INLINE turn_t turn_in(span_t span, vec_float4 speed) {
    /* A quaternion comes round again after two turns. Whole rounds go before they can cost precision. */
    const vec_float4 rate = speed * ALL(0.25 / M_PI), product = rate * span.coarse;
    const vec_float4 rest = spu_madd(rate, span.fine, spu_msub(rate, span.coarse, product));
    vec_float4 sine, cosine;
    sincosf4(((product - truncf4(product)) + (rest - truncf4(rest))) * ALL(2 * M_PI), &sine, &cosine);
    return (turn_t){sine * spu_re(speed) * spu_nmsub(speed, spu_re(speed), ALL(2)), cosine};
}

INLINE vec_float4 turned(const rows_t *course, turn_t turn, int lane) {
    const vec_float4 spin = course->spin, q = course->orientation;
    const vec_float4 product = ALL(spin[0]) * (vec_float4){q[3], -q[2], q[1], -q[0]} +
                               ALL(spin[1]) * (vec_float4){q[2], q[3], -q[0], -q[1]} +
                               ALL(spin[2]) * (vec_float4){-q[1], q[0], q[3], -q[2]};
    return ALL(turn.cosine[lane]) * q + ALL(turn.factor[lane]) * product;
}

/* Rigid bodies. */

/* The upward part of a course. One that starts under its floor starts on it. */
typedef struct fall_t {
    vec_float4 height, rise, lift;
} fall_t;

INLINE fall_t fall_of(const rows_t four[4]) {
    const vec_float4 height = fmaxf4(ACROSS(four, position, Y) - ACROSS(four, position, FLOOR), ALL(0));
    return (fall_t){height, ACROSS(four, velocity, Y), ACROSS(four, acceleration, Y)};
}

INLINE vec_uint4 rests(fall_t fall) {
    return spu_cmpeq(fall.height, ALL(0)) & spu_cmpeq(fall.rise, ALL(0)) & ~spu_cmpgt(fall.lift, ALL(0));
}

/* Whether it meets the floor within so many seconds. */
INLINE vec_uint4 lands(fall_t fall, vec_float4 seconds) {
    const vec_float4 zero = ALL(0), height = fall.height, rise = fall.rise, lift = fall.lift;
    const vec_uint4 ends_below = spu_cmpgt(zero, height + (rise + ALL(0.5) * lift * seconds) * seconds);
    const vec_uint4 has_turned_below = spu_cmpgt(zero, rise) & spu_cmpgt(rise + lift * seconds, zero) &
                                       spu_cmpgt(rise * rise, ALL(2) * lift * height);
    return spu_cmpgt(seconds, zero) & ~rests(fall) & (ends_below | has_turned_below);
}

INLINE vec_float4 on_or_above_floor(vec_float4 position, const rows_t *course) {
    const vec_float4 floor = ALL(course->position[FLOOR]);
    return spu_sel(position, floor, spu_cmpgt(floor, position) & (vec_uint4){0, ~0u});
}

/* Starts a new course from where the body meets the floor, and gives the seconds until then. */
INLINE float land(rows_t *course, fall_t fall) {
    const float height = fall.height[0], rise = fall.rise[0], lift = fall.lift[0], bounce = course->velocity[BOUNCE];
    /* Each form of the root is the one that subtracts no like numbers. */
    const float speed = sqrtf(rise * rise - 2 * lift * height);
    const vec_float4 seconds = ALL((rise < 0 ? 2 * height : rise + speed) / (rise < 0 ? speed - rise : -lift));
    const int bounces = speed > REST_SPEED;
    const vec_float4 kept = ALL(bounces ? FRICTION : 1), gain = course->acceleration * seconds;
    const vec_float4 position = course->position + (course->velocity + gain * ALL(0.5)) * seconds;
    const vec_float4 velocity = (course->velocity + gain) * kept;
    const vec_float4 q = turned(course, turn_in((span_t){ALL(0), seconds}, ALL(course->spin[SPEED])), 0);
    vec_float4 square = q * q;
    square += spu_rlqwbyte(square, 8);
    course->orientation = q * rsqrtf4(square + spu_rlqwbyte(square, 4));
    course->position = (vec_float4){position[0], course->position[FLOOR], position[2], course->position[FLOOR]};
    course->velocity = (vec_float4){velocity[0], bounces ? speed * fmaxf(bounce, 0) : 0, velocity[2], bounce};
    course->spin *= kept;
    return seconds[0];
}

/* Takes a body through its landings until now. One that has had too many waits for the next frame. */
INLINE void bounce(rows_t *course, float coarse, float fine) {
    const vec_float4 moments = course->moments;
    float left = (coarse - moments[BEGUN]) + (fine - moments[BEGUN + 1]);
    for (int bounces = 0;; bounces++) {
        const vec_float4 height = fmaxf4(ALL(course->position[Y] - course->position[FLOOR]), ALL(0));
        const fall_t fall = {height, ALL(course->velocity[Y]), ALL(course->acceleration[Y])};
        if (!lands(fall, ALL(left))[0] || bounces == MOST_BOUNCES)
            return;
        left = fmaxf(left - land(course, fall), 0);
        course->moments = (vec_float4){moments[BORN], moments[BORN + 1], coarse, fine - left};
    }
}

/* Works out the new course of an instance, and puts it in place of the old one. */
static __attribute__((noinline)) void renew(const instance_t *self, u32 index, rows_t *course, float coarse, float fine) {
    bounce(course, coarse, fine);
    self->gt->dma_put(course, stream_ea(&self->streams[STREAM_course], self->index + index), sizeof *course, self->tag);
    self->gt->dma_wait(self->tag);
}

/* What four effects have come to. A course's velocity has carried it for `travel` seconds, of which it
   has `kept` a share, and its acceleration has acted for `flight`. */
typedef struct progress_t {
    vec_float4 left, scale, opacity, travel, kept, flight;
    turn_t turn;
} progress_t;

INLINE void move(progress_t *progress, const rows_t four[4], span_t now) {
    span_t span = since(four, IS_BODY ? BEGUN : BORN, now);
    progress->flight = progress->travel = span.coarse + span.fine;
    if (IS_BODY) {
        const fall_t fall = fall_of(four);
        const vec_uint4 slides = rests(fall), stays = slides | lands(fall, progress->flight);
        const vec_float4 kept = expf4(ALL(-DRAG) * fminf4(progress->flight, ALL(10)));
        progress->kept = spu_sel(ALL(1), kept, slides);
        const vec_float4 slid = (ALL(1) - progress->kept) * ALL(1 / DRAG);
        progress->flight = spu_sel(progress->flight, ALL(0), stays);
        progress->travel = spu_sel(progress->travel, slid, stays);
        span = (span_t){spu_sel(span.coarse, ALL(0), stays), spu_sel(span.fine, slid, stays)};
    }
    if (TURNS)
        progress->turn = turn_in(span, ACROSS(four, spin, SPEED));
}

INLINE void show(Effect *effect, const rows_t *course, const progress_t *progress, int lane) {
    vec_float4 position = course->position, velocity = course->velocity, spin = course->spin;
    if (IS_BODY)
        position = on_or_above_floor(position, course);
    if (MOVEMENT != Movement_Stationary) {
        const vec_float4 gain = course->acceleration * ALL(progress->flight[lane]);
        position += (velocity + gain * ALL(0.5)) * ALL(progress->travel[lane]);
        velocity += gain;
    }
    if (IS_BODY) {
        position = on_or_above_floor(position, course);
        velocity *= ALL(progress->kept[lane]), spin *= ALL(progress->kept[lane]);
    }
    effect->position = three_lanes(position);
    effect->orientation = TURNS ? turned(course, progress->turn, lane) : course->orientation;
    effect->velocity = three_lanes(velocity);
    effect->acceleration = three_lanes(course->acceleration);
    effect->spin = three_lanes(spin);
    effect->colour = spu_insert(progress->opacity[lane], course->colour, OPACITY);
    const vec_float4 kind = (vec_float4)spu_splats((u32)MOVEMENT), looks = course->looks;
    *(vec_float4 *)&effect->movement = (vec_float4){kind[0], course->acceleration[CLASS], progress->left[lane], progress->scale[lane]};
    *(vec_float4 *)&effect->growth = (vec_float4){looks[GROWTH], looks[FADE], course->position[FLOOR], course->velocity[BOUNCE]};
}

/* Gives a bit for each that lands by now, from the fourth lowest. */
INLINE u32 landings(const rows_t *const courses[4], span_t now) {
    const rows_t four[4] = {*courses[0], *courses[1], *courses[2], *courses[3]};
    const span_t span = since(four, BEGUN, now);
    return bits_of(lands(fall_of(four), span.coarse + span.fine));
}

/* Gives such a bit for each whose time is up. */
INLINE u32 update_four(Effect *const effects[4], const rows_t *const courses[4], span_t before, span_t now, float step) {
    const rows_t four[4] = {*courses[0], *courses[1], *courses[2], *courses[3]};
    const span_t age = since(four, BORN, now);
    const vec_float4 lifespan = ACROSS(four, looks, LIFESPAN), fade = fminf4(ACROSS(four, looks, FADE), lifespan);
    const vec_float4 opacity = ACROSS(four, colour, OPACITY);
    progress_t progress;
    progress.left = left_of(lifespan, age);
    progress.opacity = spu_sel(opacity, opacity * (progress.left / fade), spu_cmpgt(fade, progress.left));
    progress.scale = fmaxf4(ACROSS(four, looks, SCALE) + ACROSS(four, looks, GROWTH) * (age.coarse + age.fine), ALL(0));
    move(&progress, four, now);
    show(effects[0], &four[0], &progress, 0);
    show(effects[1], &four[1], &progress, 1);
    show(effects[2], &four[2], &progress, 2);
    show(effects[3], &four[3], &progress, 3);
    return bits_of(~spu_cmpgt(left_of(lifespan, since(four, BORN, before)), ALL(step)));
}

/* The last effect stands in for any that four would lack. */
INLINE void update(const instance_t *self, u32 count, const Moment *clock, Effect *const *effect, const Course *const *course) {
    const float step = self->info->m_time_step;
    const span_t before = {ALL(clock->coarse), ALL(clock->fine)}, now = {before.coarse, before.fine + ALL(step)};
    const rows_t *const *const rows = (const rows_t *const *)course;
    for (u32 i = 0, last = count - 1; i <= last; i += 4) {
        const u32 b = least(i + 1, last), c = least(i + 2, last), d = least(i + 3, last);
        Effect *const effects[4] = {effect[i], effect[b], effect[c], effect[d]};
        const rows_t *courses[4] = {rows[i], rows[b], rows[c], rows[d]};
        const u32 landed = IS_BODY ? landings(courses, now) : 0;
        rows_t renewed[4];
        if (__builtin_expect(landed, 0)) {
            for (u32 left = landed; left; left &= left - 1) {
                const u32 lane = 3 - __builtin_ctz(left), index = least(i + lane, last);
                const instance_t copy = *self;
                renewed[lane] = *rows[index];
                renew(&copy, index, &renewed[lane], now.coarse[0], now.fine[0]);
            }
            courses[0] = landed & 8 ? &renewed[0] : courses[0], courses[1] = landed & 4 ? &renewed[1] : courses[1];
            courses[2] = landed & 2 ? &renewed[2] : courses[2], courses[3] = landed & 1 ? &renewed[3] : courses[3];
        }
        u32 expired = update_four(effects, courses, before, now, step);
        for (u32 at = i; __builtin_expect(expired && at <= last, 0); at++, expired = expired << 1 & 15) {
            instance_t its = *self;
            its.index += at;
            if (expired & 8)
                send_EffectExpired(&its, (EffectExpired){effect[at]->moby_class});
        }
    }
}

#define fragment_main update_all
INLINE void update_all(FRAGMENT_PARAMETERS);
FOR_EACH_BATCH(update)
#undef fragment_main

void fragment_main(FRAGMENT_PARAMETERS) {
    /* A pause changes nothing. */
    if (__builtin_expect(info->m_time_step != 0, 1))
        update_all(gt, info, common_blocks, instance_streams, work_buffer, buf_size, tags);
}
