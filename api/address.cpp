#include "shunt/address.hpp"
