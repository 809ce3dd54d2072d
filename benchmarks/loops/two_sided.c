// A matrix and its transpose times a vector each, in one pass over the matrix.
// sizes: rows=2000 columns=1800
void two_sided(int rows, int columns, double m[restrict rows][columns], double right[restrict columns],
               double left[restrict rows], double by_right[restrict rows], double by_left[restrict columns]) {
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < columns; c++) {
      by_right[r] += m[r][c] * right[c];
      by_left[c] += m[r][c] * left[r];
    }
}
