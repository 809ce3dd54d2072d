// The same on a cube, with a copy back after each sweep.
// sizes: steps=50 n=100
void jacobi_3d(int steps, int n, double u[restrict n][n][n], double next[restrict n][n][n]) {
  for (int s = 0; s < steps; s++) {
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++)
          next[z][y][x] = (1.0 / 6) * (u[z - 1][y][x] + u[z + 1][y][x] + u[z][y - 1][x] + u[z][y + 1][x] +
                                       u[z][y][x - 1] + u[z][y][x + 1]);
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++) u[z][y][x] = next[z][y][x];
  }
}
