// The gradient of a least-squares fit: a matrix times a vector, and its transpose times the result.
// sizes: samples=2000 features=1800
void normal_equations(int samples, int features, double design[restrict samples][features],
                      double weights[restrict features], double residual[restrict samples],
                      double gradient[restrict features]) {
  for (int s = 0; s < samples; s++)
    for (int f = 0; f < features; f++) residual[s] -= design[s][f] * weights[f];
  for (int f = 0; f < features; f++) {
    gradient[f] = 0;
    for (int s = 0; s < samples; s++) gradient[f] += design[s][f] * residual[s];
  }
}
