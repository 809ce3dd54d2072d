// Calls the plain function that the build made of matvec.lpy.

#include <stdio.h>

#include "matvec.h"

int main(void) {
  const float a[] = {1, 2, 3, 4, 5, 6}, x[] = {1, 10, 100};
  float y[2];
  if (matvec(a, x, 3, 2, y) != 0) return 1;  // a and x, then by name: m, n, y
  printf("%g %g\n", y[0], y[1]);
}
