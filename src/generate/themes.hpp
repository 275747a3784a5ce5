#pragma once

#include <array>
#include <string_view>

namespace lyre {

inline constexpr std::size_t kThemeWords = 24;

/// The sample's topics, each with its most common word first.
inline constexpr std::array<std::array<std::string_view, kThemeWords>, 8> kThemes{{
    {"recipe", "butter",  "flour", "oven",   "garlic", "onion",  "sauce", "bake",
     "salt",   "pepper",  "dough", "simmer", "soup",   "roast",  "herbs", "cheese",
     "pan",    "vinegar", "whisk", "lemon",  "spice",  "dinner", "slice", "kitchen"},
    {"planet", "orbit",    "telescope", "galaxy", "comet",  "moon",      "gravity",   "rocket",
     "nebula", "asteroid", "eclipse",   "solar",  "crater", "astronaut", "satellite", "cosmos",
     "lunar",  "meteor",   "probe",     "quasar", "launch", "saturn",    "venus",     "pulsar"},
    {"goal",    "match",  "team",    "coach",  "league",  "striker", "referee",  "penalty",
     "stadium", "season", "keeper",  "tackle", "trophy",  "fans",    "defender", "midfield",
     "kickoff", "corner", "captain", "derby",  "offside", "final",   "header",   "club"},
    {"melody", "piano",  "violin", "concert", "chord",    "rhythm", "orchestra", "song",
     "guitar", "tempo",  "choir",  "harmony", "composer", "drums",  "opera",     "flute",
     "sonata", "singer", "cello",  "jazz",    "lyre",     "encore", "ballad",    "trumpet"},
    {"market", "bank",      "shares", "price",  "profit",   "investor", "loan",     "interest",
     "bond",   "inflation", "trade",  "budget", "currency", "debt",     "dividend", "tax",
     "credit", "earnings",  "fund",   "merger", "savings",  "audit",    "broker",   "wages"},
    {"patient",  "doctor", "hospital",  "nurse",   "fever", "vaccine",   "surgery", "symptom",
     "clinic",   "dose",   "infection", "therapy", "blood", "diagnosis", "virus",   "wound",
     "pharmacy", "cough",  "recovery",  "pulse",   "ward",  "allergy",   "bandage", "immune"},
    {"garden", "soil",  "seeds", "roses",   "compost",    "prune",  "bloom", "roots",
     "weeds",  "hedge", "tulip", "spade",   "greenhouse", "mulch",  "lawn",  "orchard",
     "bulbs",  "petal", "shrub", "harvest", "ivy",        "sprout", "fern",  "trellis"},
    {"ship", "sail",  "harbour", "anchor", "tide",   "crew",   "mast",       "voyage",
     "deck", "waves", "compass", "hull",   "island", "rudder", "lighthouse", "cargo",
     "reef", "knots", "keel",    "ferry",  "buoy",   "gale",   "dock",       "starboard"},
}};

}  // namespace lyre
