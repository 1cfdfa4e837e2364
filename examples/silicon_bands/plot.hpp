// Drawing a band structure.
#pragma once

#include <string>

#include "bands.hpp"

namespace silicon {

/// Writes an SVG file, and says so. Throws std::runtime_error if it cannot.
void save_plot(const BandStructure& bands, const std::string& file_name);

}  // namespace silicon
