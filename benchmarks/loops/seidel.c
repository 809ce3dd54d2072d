// The Gauss-Seidel iteration: each point needs the one just before it, so no loop is parallel as written.
// sizes: steps=20 n=1000
void seidel(int steps, int n, double u[restrict n][n]) {
  for (int s = 0; s < steps; s++)
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++) u[y][x] = 0.25 * (u[y - 1][x] + u[y][x - 1] + u[y][x + 1] + u[y + 1][x]);
}
