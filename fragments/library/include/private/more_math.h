/* What newlib's math.h has beyond C11. */
#ifndef _PRIVATE_MORE_MATH_H
#define _PRIVATE_MORE_MATH_H

#define MAXFLOAT 0x1.fffffep127F
#define M_TWOPI (M_PI * 2.0)
#define M_3PI_4 2.35619449019234492885
#define M_SQRTPI 1.77245385090551602730
#define M_SQRT3 1.73205080756887729353
#define M_IVLN10 M_LOG10E
#define M_INVLN2 M_LOG2E

extern int signgam;
double lgamma_r(double, int *);
float lgammaf_r(float, int *);
double exp10(double);
float exp10f(float);
void sincos(double, double *, double *);
void sincosf(float, float *, float *);

#define finite(x) isfinite(x)
#define finitef(x) isfinite(x)
#define isnanf(x) isnan(x)
#define isinff(x) isinf(x)

#endif
