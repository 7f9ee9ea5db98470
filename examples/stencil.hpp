// Heat spreads over a plate whose top edge is hot. Each rank owns a strip of rows, and trades its
// outer rows, the halo, with its neighbours before every step.
#pragma once

#include <algorithm>
#include <array>
#include <shunt/shunt.hpp>
#include <span>
#include <vector>

namespace stencil {

struct Problem {
    int rows = 240, columns = 160, steps = 200;
};

/// Rows `first` to `first + count` of the plate, at 1 to `count`, between two halo rows.
class Strip {
public:
    Strip(const Problem& problem, int first, int count)
        : columns_(problem.columns), count_(count), cells_((count + 2) * columns_) {
        // An uneven start, so that every halo matters from the first step.
        for (int at = 1; at <= count; ++at)
            for (std::size_t column = 0; column < columns_; ++column)
                row(at)[column] = double(((first + at) * 31 + column * 17) % 50);
        if (first == 0) std::ranges::fill(row(0), 100.0);
        next_ = cells_;
    }

    std::span<double> row(int at) { return std::span(cells_).subspan(at * columns_, columns_); }
    std::span<double> owned() { return std::span(cells_).subspan(columns_, count_ * columns_); }

    /// Computes the next values of rows `from` to `to`, inclusive.
    void relax(int from, int to) {
        for (int at = from; at <= to; ++at)
            for (std::size_t cell = at * columns_ + 1; cell < (at + 1) * columns_ - 1; ++cell)
                next_[cell] = 0.25 * (cells_[cell - columns_] + cells_[cell + columns_] +
                                      cells_[cell - 1] + cells_[cell + 1]);
    }

    void advance() { cells_.swap(next_); }

private:
    std::size_t columns_, count_;
    std::vector<double> cells_, next_;
};

inline Strip solve_serially(const Problem& problem) {
    Strip plate(problem, 0, problem.rows);
    for (int step = 0; step < problem.steps; ++step) {
        plate.relax(1, problem.rows);
        plate.advance();
    }
    return plate;
}

/// Solves this rank's strip. Returns, on every rank, how many cells of the whole plate differ from
/// the serial result.
inline long run_rank(shunt::Endpoint& self, const Problem& problem = {}) {
    if (self.size() > problem.rows)
        throw shunt::Error(shunt::Errc::invalid_argument,
                           "the plate has fewer rows than the job has ranks; start fewer");
    constexpr shunt::Tag halo_tag = 1;
    const int rank = self.rank();
    const int first = problem.rows * rank / self.size();
    const int count = problem.rows * (rank + 1) / self.size() - first;
    const auto neighbour = [&](int other) {
        return other >= 0 && other < self.size() ? shunt::Destination(other) : shunt::no_peer;
    };
    const shunt::Destination above = neighbour(rank - 1), below = neighbour(rank + 1);

    Strip strip(problem, first, count);
    for (int step = 0; step < problem.steps; ++step) {
        std::array halo{
            self.recv(above, halo_tag, shunt::bytes(strip.row(0))),
            self.recv(below, halo_tag, shunt::bytes(strip.row(count + 1))),
            self.send(above, halo_tag, shunt::bytes(strip.row(1))),
            self.send(below, halo_tag, shunt::bytes(strip.row(count))),
        };
        self.flush();
        strip.relax(2, count - 1);  // The inner rows need no halo, so they overlap the exchange.
        shunt::wait_all(halo).check();
        strip.relax(1, 1);
        strip.relax(count, count);
        strip.advance();
    }

    Strip serial = solve_serially(problem);
    const std::span expected = serial.owned().subspan(first * problem.columns);
    long wrong = 0;
    for (std::size_t cell = 0; cell < strip.owned().size(); ++cell)
        if (strip.owned()[cell] != expected[cell]) ++wrong;
    self.allreduce(wrong, shunt::sum).wait().check();
    return wrong;
}

}  // namespace stencil
