shunt_suite(actors)
