#pragma once

#include "comm/communicator.hpp"
#include "mallet/flags.hpp"

namespace lyre::mallet {

// Each is collective, with agreed errors.
void import_file(Communicator& world, const Flags& flags);
void import_folders(Communicator& world, const Flags& flags);
void train_topics(Communicator& world, const Flags& flags);
void infer_topics(Communicator& world, const Flags& flags);
void evaluate_topics(Communicator& world, const Flags& flags);

}  // namespace lyre::mallet
