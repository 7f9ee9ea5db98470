#include "actors/selector/card.hpp"
