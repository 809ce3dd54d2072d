// Crout's factorisation with no pivoting: each element is finished by one inner product.
// sizes: n=900
void lu(int n, double m[restrict n][n]) {
  for (int p = 0; p < n; p++) {
    for (int r = p; r < n; r++)
      for (int t = 0; t < p; t++) m[r][p] -= m[r][t] * m[t][p];
    for (int c = p + 1; c < n; c++) {
      for (int t = 0; t < p; t++) m[p][c] -= m[p][t] * m[t][c];
      m[p][c] /= m[p][p];
    }
  }
}
