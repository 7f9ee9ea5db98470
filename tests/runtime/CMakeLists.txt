shunt_suite(runtime)
