#include "plot.hpp"

#include <cstdio>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>

namespace silicon {
namespace {

// In pixels from the top left corner.
constexpr double width = 640;
constexpr double height = 560;
constexpr double left = 70;
constexpr double right = width - 24;
constexpr double top = 48;
constexpr double bottom = height - 62;

// In eV.
constexpr int lowest_energy = -14;
constexpr int highest_energy = 14;
constexpr int energy_step = 2;

class Plot {
 public:
  Plot(const BandStructure& bands, std::ostream& svg) : bands_(bands), svg_(svg) {}

  void draw() {
    svg_ << R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 )" << width << ' ' << height
         << R"(" font-family="sans-serif" font-size="15">)" << '\n';
    rectangle(0, 0, width, height, R"(fill="white")");
    text((left + right) / 2, top - 18, "Band structure of silicon", R"(text-anchor="middle" font-size="18")");
    draw_energy_axis();
    draw_path_axis();
    draw_gap();
    for (std::size_t band = 0; band < bands_.path.front().energies.size(); ++band) draw_band(band);
    rectangle(left, top, right, bottom, R"(fill="none" stroke="black")");
    svg_ << "</svg>\n";
  }

 private:
  [[nodiscard]] double x_of(const PathPoint& point) const {
    return left + (right - left) * point.distance / bands_.path.back().distance;
  }

  static double y_of(double energy) {
    return bottom - (bottom - top) * (energy - lowest_energy) / (highest_energy - lowest_energy);
  }

  void draw_energy_axis() {
    for (int energy = lowest_energy; energy <= highest_energy; energy += energy_step) {
      line(left, y_of(energy), right, y_of(energy), R"(stroke="#eee")");
      text(left - 8, y_of(energy) + 5, std::to_string(energy), R"(text-anchor="end")");
    }
    text(-(top + bottom) / 2, 24, "Energy from the top of the valence band (eV)",
         R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  }

  void draw_path_axis() {
    for (const PathPoint& point : bands_.path) {
      if (point.label.empty()) continue;
      line(x_of(point), top, x_of(point), bottom, R"(stroke="#999")");
      text(x_of(point), bottom + 22, point.label, R"(text-anchor="middle" font-size="17")");
    }
    text((left + right) / 2, bottom + 46, "Wave vector k", R"(text-anchor="middle")");
  }

  void draw_gap() {
    std::ostringstream label;
    label << "indirect gap " << std::fixed << std::setprecision(2) << bands_.gap() << " eV";
    rectangle(left, y_of(bands_.gap()), right, y_of(0), R"(fill="#f2c14e" fill-opacity="0.35")");
    text(x_of(bands_.conduction_bottom()), y_of(0) + 17, label.str(), R"(text-anchor="end" fill="#7a5c00")");
  }

  void draw_band(std::size_t band) {
    const char* colour = band < valence_bands ? "#1f5fa8" : "#c4432b";
    svg_ << R"(<polyline fill="none" stroke-width="2" stroke=")" << colour << R"(" points=")";
    for (const PathPoint& point : bands_.path) svg_ << x_of(point) << ',' << y_of(point.energies[band]) << ' ';
    svg_ << "\"/>\n";
  }

  void line(double x1, double y1, double x2, double y2, const char* style) {
    svg_ << "<path d=\"M" << x1 << ' ' << y1 << 'L' << x2 << ' ' << y2 << "\" " << style << "/>\n";
  }

  void rectangle(double x1, double y1, double x2, double y2, const char* style) {
    svg_ << "<path d=\"M" << x1 << ' ' << y1 << 'H' << x2 << 'V' << y2 << 'H' << x1 << "Z\" " << style << "/>\n";
  }

  void text(double x, double y, const std::string& words, const char* style) {
    svg_ << "<text x=\"" << x << "\" y=\"" << y << "\" " << style << '>' << words << "</text>\n";
  }

  const BandStructure& bands_;
  std::ostream& svg_;
};

}  // namespace

void save_plot(const BandStructure& bands, const std::string& file_name) {
  std::ofstream file(file_name);
  Plot(bands, file).draw();
  if (!file.flush()) throw std::runtime_error("cannot write " + file_name);
  std::printf("wrote %s\n", file_name.c_str());
}

}  // namespace silicon
