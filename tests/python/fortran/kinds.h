#ifndef FLOAT
#define FLOAT \
  real*8
#endif
