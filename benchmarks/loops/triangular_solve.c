// Forward substitution, in place, for many right-hand sides.
// sizes: n=800 sides=900
void triangular_solve(int n, int sides, double lower[restrict n][n], double x[restrict n][sides]) {
  for (int r = 0; r < n; r++)
    for (int s = 0; s < sides; s++) {
      for (int t = 0; t < r; t++) x[r][s] -= lower[r][t] * x[t][s];
      x[r][s] /= lower[r][r];
    }
}
