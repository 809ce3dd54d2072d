#include <algorithm>
#include <cmath>

#include "loopwright/support/format.hpp"
#include "statistics.hpp"

namespace loopwright::cli {
namespace {

constexpr double width = 720, height = 460;
constexpr double left = 70, right = 690, top = 60, bottom = 400;
constexpr std::string_view ink = "#333", faint = "#ddd", accent = "#c2410c";

/// Text that stays text in XML.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char each : text) {
    if (each == '&' || each == '<' || each == '>') {
      result += fmt::format("&#{};", int{each});
    } else {
      result += static_cast<unsigned char>(each) < ' ' ? ' ' : each;
    }
  }
  return result;
}

/// Whole decades that hold `low` and `high`, laid from `start` to `end`.
struct Scale {
  int first, last;
  double start, end;

  Scale(double low, double high, double start_pixel, double end_pixel)
      : first(static_cast<int>(std::floor(std::log10(low)))),
        last(static_cast<int>(std::ceil(std::log10(high)))),
        start(start_pixel),
        end(end_pixel) {}
  double operator()(double value) const {
    return start + ((std::log10(value) - first) / (last - first) * (end - start));
  }
};

std::string line(double x1, double y1, double x2, double y2, std::string_view colour, double thickness = 1) {
  return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="{}"/>)"
                     "\n",
                     x1, y1, x2, y2, colour, thickness);
}

std::string label(double x, double y, std::string_view anchor, std::string_view text, std::string_view colour = ink) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>)"
                     "\n",
                     x, y, anchor, colour, escaped(text));
}

std::string dot(double x, double y, std::string_view fill) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="5" fill="{}" stroke="{}" stroke-width="2"/>)"
                     "\n",
                     x, y, fill, accent);
}

std::string grid(const Scale& x, const Scale& y) {
  std::string svg;
  for (int decade = x.first; decade <= x.last; ++decade) {
    const double value = std::pow(10.0, decade);
    svg += line(x(value), top, x(value), bottom, faint) +
           label(x(value), bottom + 18, "middle", fmt::format("{:g}", value));
  }
  for (int decade = y.first; decade <= y.last; ++decade) {
    const double value = std::pow(10.0, decade);
    svg +=
        line(left, y(value), right, y(value), faint) + label(left - 8, y(value) + 4, "end", fmt::format("{:g}", value));
  }
  return svg + label(right, bottom + 42, "end", "operations per byte") + label(left - 8, top - 14, "end", "GFLOP/s");
}

std::string roofs(const DeviceRates& rates, const Scale& x, const Scale& y) {
  const double ridge = rates.gflops / rates.gbytes_per_second;
  const double start = std::max(std::pow(10.0, x.first), std::pow(10.0, y.first) / rates.gbytes_per_second);
  const double middle = std::sqrt(start * ridge);
  return line(x(start), y(start * rates.gbytes_per_second), x(ridge), y(rates.gflops), ink, 2) +
         line(x(ridge), y(rates.gflops), right, y(rates.gflops), ink, 2) +
         label(x(middle) - 8, y(middle * rates.gbytes_per_second) - 8, "end",
               fmt::format("{:.1f} GB/s", rates.gbytes_per_second)) +
         label(right - 6, y(rates.gflops) - 8, "end", fmt::format("{:.1f} GFLOP/s in float32", rates.gflops));
}

std::string kernel_marks(const Roofline& roofline, const Scale& x, const Scale& y) {
  const double low = x(roofline.lowest_intensity), high = x(roofline.highest_intensity), level = y(roofline.gflops);
  const double legend = bottom + 42;
  return line(low, level, high, level, accent, 2) + dot(low, level, "white") + dot(high, level, accent) +
         label((low + high) / 2, level + 22, "middle", fmt::format("{:.4g} GFLOP/s", roofline.gflops), accent) +
         dot(left, legend - 4, "white") + label(left + 12, legend, "start", "every global access") +
         dot(left + 170, legend - 4, accent) + label(left + 182, legend, "start", "each element once");
}

}  // namespace

std::string to_svg(const Roofline& roofline) {
  constexpr double margin = 2;
  const DeviceRates& rates = roofline.rates;
  const double ridge = rates.gflops / rates.gbytes_per_second;
  const Scale x(std::min(roofline.lowest_intensity, ridge / 4) / margin,
                std::max(roofline.highest_intensity, ridge) * margin, left, right);
  const Scale y(std::min(roofline.gflops, rates.gflops / 8) / margin, std::max(roofline.gflops, rates.gflops) * margin,
                bottom, top);
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
                     R"(font-family="sans-serif" font-size="13">)"
                     "\n"
                     R"(<rect width="100%" height="100%" fill="white"/>)"
                     "\n",
                     width, height) +
         label(width / 2, 24, "middle", fmt::format("{} on {}", roofline.kernel, roofline.device)) + grid(x, y) +
         roofs(rates, x, y) + kernel_marks(roofline, x, y) + "</svg>\n";
}

}  // namespace loopwright::cli
