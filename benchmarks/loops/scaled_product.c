// out = keep*out + scale*left*right, in the order of loops that a compiler vectorises.
// sizes: rows=900 columns=950 terms=1000
void scaled_product(int rows, int columns, int terms, double scale, double keep, double left[restrict rows][terms],
                    double right[restrict terms][columns], double out[restrict rows][columns]) {
  for (int r = 0; r < rows; r++) {
    for (int c = 0; c < columns; c++) out[r][c] = keep * out[r][c];
    for (int t = 0; t < terms; t++)
      for (int c = 0; c < columns; c++) out[r][c] += scale * left[r][t] * right[t][c];
  }
}
