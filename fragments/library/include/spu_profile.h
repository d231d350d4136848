/* Zones and counters, for the profile, the trace and the report. They make no instructions. */
#ifndef _SPU_PROFILE_H
#define _SPU_PROFILE_H

#if (defined __SPU_CC__ || defined __SPU_CLANG__) && !defined SPU_NO_MARKS
/* Names the code from here to the end of the block, with all that it calls. */
#define SPU_ZONE(name) __builtin_zone(name)
/* Adds `amount` to the counter of this name. */
#define SPU_COUNT(name, amount) __builtin_count(name, amount)
/* Records `value` in the plot of this name. */
#define SPU_PLOT(name, value) __builtin_plot(name, value)
#else
#define SPU_ZONE(name) ((void)0)
#define SPU_COUNT(name, amount) ((void)(amount))
#define SPU_PLOT(name, value) ((void)(value))
#endif

#endif
