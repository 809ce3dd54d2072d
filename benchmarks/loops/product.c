// A matrix product by its definition, with a scalar for each sum.
// sizes: rows=700 columns=750 terms=800
void product(int rows, int columns, int terms, double left[restrict rows][terms],
             double right[restrict terms][columns], double out[restrict rows][columns]) {
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < columns; c++) {
      double sum = 0;
      for (int t = 0; t < terms; t++) sum += left[r][t] * right[t][c];
      out[r][c] = sum;
    }
}
