// Heat flowing through a plate, as it might be found in a C program: `loopwright import examples/heat.c`

#include <stdio.h>
#include <stdlib.h>

#define RATE 0.2

static double spread(const double *cell, int width) {
  return cell[-1] + cell[1] + cell[-width] + cell[width] - 4 * cell[0];
}

void heat(int steps, int height, int width, double *now, double *next) {
  for (int step = 0; step < steps; step++) {
    for (int y = 1; y < height - 1; y++)
      for (int x = 1; x < width - 1; x++) {
        int at = y * width + x;
        next[at] = now[at] + RATE * spread(now + at, width);
      }
    for (int y = 1; y < height - 1; y++)
      for (int x = 1; x < width - 1; x++) now[y * width + x] = next[y * width + x];
  }
}

int main(void) {
  int height = 300, width = 400;
  double *now = calloc(height * width, sizeof *now), *next = calloc(height * width, sizeof *next);
  if (!now || !next) return 1;
  now[150 * width + 200] = 1;
  heat(20, height, width, now, next);
  printf("%.6f\n", now[150 * width + 200]);
}
