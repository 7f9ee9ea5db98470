# scripts/fuzz builds the same targets with libFuzzer, from the project in libfuzzer/.
shunt_suite(fuzz shunt_actors_headers Boost::headers)
target_sources(test_fuzz PRIVATE control.cpp rails.cpp rail_seeds.cpp text.cpp)
