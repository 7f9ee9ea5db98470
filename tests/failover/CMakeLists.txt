shunt_suite(failover shunt_sim)
