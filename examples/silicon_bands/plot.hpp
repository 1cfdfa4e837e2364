// Drawing a band structure.
#pragma once

#include <ostream>

#include "bands.hpp"

namespace silicon {

void write_svg(const BandStructure& bands, std::ostream& svg);

}  // namespace silicon
