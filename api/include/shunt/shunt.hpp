#pragma once

#include "shunt/endpoint.hpp"
