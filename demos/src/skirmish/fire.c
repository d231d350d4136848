/* A unit that has reloaded lobs its shell at its target, and misses by a little. */
#include "update_type.h"
#include "shell.h"
#include "vectors.h"

/* The muzzle's height in metres, and the seconds that a shell takes unless a hill is in its way. */
#define MUZZLE 2
#define FLIGHT 0.8f

static void fire(const instance_t *self, const Unit *unit, const Aim *aim, Shell *shell) {
    if (shell->reload > 0) {
        shell->reload--;
    } else if (__builtin_expect(!shell->is_flying & aim->has_target & (unit->health > 0), 0)) {
        shell->dice = roll(shell->dice);
        const vec_float4 miss = spu_convtf((vec_int4){(i8)(shell->dice >> 24), 0, (i8)(shell->dice >> 16), 0}, 5);
        shell->tail = shell->position = unit->position + scaled(UP, MUZZLE);
        shell->velocity = scaled(aim->point - shell->position + miss, 1 / FLIGHT) + scaled(UP, GRAVITY * FLIGHT / 2);
        shell->is_flying = 1;
    }
}

FOR_EACH_INSTANCE(fire)
