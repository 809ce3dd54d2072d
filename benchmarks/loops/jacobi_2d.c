// Jacobi's iteration for Laplace's equation on a square, between two grids.
// sizes: steps=50 n=1000
void jacobi_2d(int steps, int n, double even[restrict n][n], double odd[restrict n][n]) {
  for (int s = 0; s < steps; s++) {
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++)
        odd[y][x] = 0.25 * (even[y - 1][x] + even[y + 1][x] + even[y][x - 1] + even[y][x + 1]);
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++)
        even[y][x] = 0.25 * (odd[y - 1][x] + odd[y + 1][x] + odd[y][x - 1] + odd[y][x + 1]);
  }
}
