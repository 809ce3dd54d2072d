// Adds factor*factor^T to the lower triangle of a symmetric matrix.
// sizes: n=900 rank=800
void rank_update(int n, int rank, double factor[restrict n][rank], double gram[restrict n][n]) {
  for (int r = 0; r < n; r++)
    for (int c = 0; c <= r; c++)
      for (int t = 0; t < rank; t++) gram[r][c] += factor[r][t] * factor[c][t];
}
