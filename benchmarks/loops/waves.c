// Yee's finite differences in time for a transverse magnetic wave in a conducting box.
// sizes: steps=60 height=800 width=900
void waves(int steps, int height, int width, double electric[restrict height][width],
           double across[restrict height][width], double down[restrict height][width]) {
  for (int s = 0; s < steps; s++) {
    for (int y = 0; y < height - 1; y++)
      for (int x = 0; x < width - 1; x++) {
        across[y][x] -= 0.5 * (electric[y + 1][x] - electric[y][x]);
        down[y][x] += 0.5 * (electric[y][x + 1] - electric[y][x]);
      }
    for (int y = 1; y < height - 1; y++)
      for (int x = 1; x < width - 1; x++)
        electric[y][x] += 0.5 * (down[y][x] - down[y][x - 1] - across[y][x] + across[y - 1][x]);
  }
}
