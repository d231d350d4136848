/* The marks that IBM's simulator counted cycles between. Here every cycle is profiled, so they do nothing. */
#ifndef _PROFILE_H
#define _PROFILE_H

#define prof_clear() ((void)0)
#define prof_start() ((void)0)
#define prof_stop() ((void)0)
#define prof_cp0 prof_clear
#define prof_cp30 prof_start
#define prof_cp31 prof_stop

#endif
