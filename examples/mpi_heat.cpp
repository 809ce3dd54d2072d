// The heat equation on a plate, whose rows are dealt out to MPI ranks with one device each:
//
//     mpirun -n 2 build/bin/example_mpi_heat [c|opencl|cuda]
//
// Rank 0 then solves the whole plate alone, and compares.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

#include <loopwright/loopwright.hpp>
#include <mpi.h>

namespace lw = loopwright;

namespace {

constexpr int rows = 101, columns = 64, steps = 50;
constexpr int width = columns + 2;  // with the cold edges

/// One process among several, and its share of the rows.
struct Rank {
  explicit Rank(MPI_Comm communicator) : team(communicator) {
    MPI_Comm_rank(team, &number);
    MPI_Comm_size(team, &count);
  }
  int first_row(int rank) const { return rank * rows / count; }
  int own_rows() const { return first_row(number + 1) - first_row(number); }
  int above() const { return number > 0 ? number - 1 : MPI_PROC_NULL; }
  int below() const { return number + 1 < count ? number + 1 : MPI_PROC_NULL; }

  MPI_Comm team;
  int number = 0, count = 1;
};

/// The ranks of one machine take its devices in turn.
lw::Device device_for_this_rank(const lw::Device& model) {
  std::vector<lw::Device> devices = lw::Device::list();
  std::erase_if(devices, [&](const lw::Device& each) {
    return each.info().name != model.info().name || each.target() != model.target();
  });
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  const auto place = static_cast<std::size_t>(Rank(machine).number);
  MPI_Comm_free(&machine);
  return devices.empty() ? model : devices[place % devices.size()];
}

lw::Kernel heat_step() {
  const lw::Kernel kernel =
      lw::make_kernel("{[i, j]: 1<=i<=n and 1<=j<=m}",
                      "next[i, j] = u[i, j] + 0.2*(u[i-1, j] + u[i+1, j] + u[i, j-1] + u[i, j+1] - 4*u[i, j])",
                      {.kernel_data = {lw::GlobalArg("u, next", "float64", "n + 2, m + 2"), "..."}});
  return lw::tag_inames(lw::split_iname(kernel, "j", 32, {.outer_tag = "g.0", .inner_tag = "l.0"}), "i:g.1");
}

/// The rank's rows between two rows of halo. The plate starts with a hot spot off its centre.
std::vector<double> initial_heat(const Rank& rank) {
  std::vector<double> heat(static_cast<std::size_t>(rank.own_rows() + 2) * width);
  for (int row = 1; row <= rank.own_rows(); ++row) {
    for (int column = 1; column <= columns; ++column) {
      const double distance = std::hypot(rank.first_row(rank.number) + row - 0.45 * rows, column - 0.3 * columns);
      heat[static_cast<std::size_t>(row) * width + column] = std::exp(-distance / 10);
    }
  }
  return heat;
}

/// Sends one row to `receiver`, and takes what `sender` sends as another. The rows pass through the host, which any MPI
/// can reach.
void pass_row(const Rank& rank, const lw::Array& u, int sent, int receiver, int received, int sender) {
  std::vector<double> row = lw::slice(u, {sent}).get<double>();
  MPI_Sendrecv_replace(row.data(), width, MPI_DOUBLE, receiver, 0, sender, 0, rank.team, MPI_STATUS_IGNORE);
  if (sender != MPI_PROC_NULL) lw::slice(u, {received}).set(row);
}

/// The whole plate on rank 0, and nothing on the others.
std::vector<double> gather(const Rank& rank, const std::vector<double>& own) {
  std::vector<int> starts, lengths;
  for (int each = 0; each < rank.count; ++each) {
    starts.push_back(rank.first_row(each) * width);
    lengths.push_back(rank.first_row(each + 1) * width - starts.back());
  }
  std::vector<double> plate(rank.number == 0 ? rows * width : 0);
  MPI_Gatherv(own.data(), static_cast<int>(own.size()), MPI_DOUBLE, plate.data(), lengths.data(), starts.data(),
              MPI_DOUBLE, 0, rank.team);
  return plate;
}

std::vector<double> solve(const Rank& rank, const lw::Device& device, const lw::Executor& step) {
  const int last = rank.own_rows();
  lw::Array u = lw::to_device(device, initial_heat(rank), {last + 2, width});
  lw::Array next = lw::zeros(device, u.shape(), u.dtype());
  for (int count = 0; count < steps; ++count) {
    pass_row(rank, u, 1, rank.above(), last + 1, rank.below());
    pass_row(rank, u, last, rank.below(), 0, rank.above());
    step({{"u", u}, {"next", next}});
    std::swap(u, next);
  }
  return gather(rank, lw::slice(u, {lw::Slice{1, -1}}).get<double>());
}

bool agrees_with_one_rank(const lw::Device& model) {
  const Rank rank(MPI_COMM_WORLD);
  if (rank.count > rows) throw lw::Error({}, "there are more ranks than rows");
  const lw::Device device = device_for_this_rank(model);
  const lw::Executor step(heat_step(), device);
  const std::vector<double> together = solve(rank, device, step);
  if (rank.number != 0) return true;

  const std::vector<double> alone = solve(Rank(MPI_COMM_SELF), device, step);
  const double peak = *std::max_element(alone.begin(), alone.end());
  std::printf("%d ranks on %s: the peak has cooled to %.4f, and the plate %s that of one rank\n", rank.count,
              device.id().c_str(), peak, together == alone ? "equals" : "DIFFERS FROM");
  return together == alone && peak > 0.1 && peak < 0.9;
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const bool agrees = agrees_with_one_rank(argc > 1 ? lw::Device::open(argv[1]) : lw::Device::best());
  MPI_Finalize();
  return agrees ? 0 : 1;
} catch (const lw::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
