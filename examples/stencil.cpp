// A halo-exchange stencil, checked against its serial result. The work is in stencil.hpp.
//   shunt run -n 4 example_stencil
#include "stencil.hpp"

#include <cstdio>

int main() try {
    shunt::Endpoint self = shunt::join();
    const stencil::Problem problem;
    const long wrong = stencil::run_rank(self, problem);
    if (self.rank() != 0) return 0;
    std::printf("%d x %d cells, %d steps, %d ranks: %ld cells differ from the serial result\n",
                problem.rows, problem.columns, problem.steps, self.size(), wrong);
    return wrong == 0 ? 0 : 1;
} catch (const shunt::Error& error) {
    std::fprintf(stderr, "stencil: %s\n", error.what());
    return 1;
}
