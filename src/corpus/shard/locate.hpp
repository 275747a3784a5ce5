#pragma once

#include <string>

#include "core/types.hpp"
#include "corpus/options.hpp"
#include "corpus/text/preparation.hpp"
#include "lyre/error.hpp"

namespace lyre {

/// "FILE:LINE: cause", for a fault that was found in a document after the whole corpus had been read. It is
/// read again to find the line. A pipe cannot be, and some formats have no lines: then the document is
/// numbered.
InputError error_in_document(const CorpusOptions& options, const Preparation& preparation,
                             DocumentId document, const std::string& cause);

}  // namespace lyre
