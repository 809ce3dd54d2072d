// Thomas's algorithm for one tridiagonal system in each row: a recurrence forwards, and one backwards.
// sizes: lines=1500 n=1400
void line_solves(int lines, int n, double diagonal[restrict lines][n], double x[restrict lines][n]) {
  for (int l = 0; l < lines; l++) {
    diagonal[l][0] += 3;
    for (int p = 1; p < n; p++) {
      x[l][p] += x[l][p - 1] / diagonal[l][p - 1];
      diagonal[l][p] += 3 - 1 / diagonal[l][p - 1];
    }
    x[l][n - 1] /= diagonal[l][n - 1];
    for (int p = n - 2; p >= 0; p--) x[l][p] = (x[l][p] + x[l][p + 1]) / diagonal[l][p];
  }
}
