"""Optimizers as users write them from the papers, right and wrong."""

from dataclasses import dataclass

import numpy as np

import logreg_lab as lab


def update(H, s, y, join=lambda V, H: V @ H @ V.T, last=1):
    return join(np.eye(len(s)) - np.outer(s, y) / (y @ s), H) + last * np.outer(s, s) / (y @ s)


@dataclass(frozen=True)
class MyBFGS(lab.Optimizer):
    update: object = update
    apply: object = np.matmul
    line_search: object = lab.StrongWolfe()

    def steps(self, objective, theta):
        old, H = lab.Point.at(objective, theta), np.eye(theta.size)
        while True:
            direction = -self.apply(H, old.gradient)
            direction = direction if direction @ old.gradient < 0 else -old.gradient
            _, new = self.line_search.search(objective, old, direction)
            yield new.theta
            s, y, old = new.theta - old.theta, new.gradient - old.gradient, new
            H = self.update(H, s, y) if y @ s > 0 else H


BROKEN_BFGS = {
    "no update": MyBFGS(lambda H, s, y: H),
    "s and y swapped": MyBFGS(lambda H, s, y: update(H, y, s)),
    "transposed": MyBFGS(lambda H, s, y: update(H, s, y, lambda V, H: V.T @ H @ V)),
    "no transpose": MyBFGS(lambda H, s, y: update(H, s, y, lambda V, H: V @ H @ V)),
    "* for @": MyBFGS(lambda H, s, y: update(H, s, y, lambda V, H: V * H * V.T)),
    "no last term": MyBFGS(lambda H, s, y: update(H, s, y, last=0)),
    "last term subtracted": MyBFGS(lambda H, s, y: update(H, s, y, last=-1)),
    "solves with the inverse": MyBFGS(apply=np.linalg.solve),
}


@dataclass(frozen=True)
class BarzilaiBorwein(lab.Optimizer):
    step: float = 0.1

    def steps(self, objective, theta):
        step, g = self.step, objective.gradient(theta)
        while True:
            yield (theta := theta + (move := -step * g))
            old, g = g, objective.gradient(theta)
            step = move @ move / (move @ (g - old)) if move @ (g - old) > 0 else self.step


@dataclass(frozen=True)
class Descent(lab.Optimizer):
    step: float = 1.0
    decay: float = 0.0

    def steps(self, objective, theta):
        for k in range(1, 10**9):
            yield (theta := theta - self.step / k**self.decay * objective.gradient(theta))


@dataclass(frozen=True)
class MySGD(lab.Optimizer):
    share: float = 1.0

    def steps(self, objective, theta):
        random = np.random.default_rng(0)
        for k in range(10**9):
            batch = objective.subset(random.integers(int(self.share * objective.m), size=16))
            yield (theta := theta - batch.gradient(theta) / (1 + k / 20))


class SAGA(lab.Optimizer):
    def steps(self, objective, theta):
        random, table = np.random.default_rng(0), np.zeros((objective.m, theta.size))
        while True:
            g = objective.subset([i := random.integers(objective.m)]).gradient(theta)
            yield (theta := theta - 0.1 * (g - table[i] + table.mean(axis=0)))
            table[i] = g


class CoordinateDescent(lab.Optimizer):
    def steps(self, objective, theta):
        while True:
            for unit in np.eye(theta.size):
                yield (theta := theta - unit * objective.gradient(theta))


class Anderson(lab.Optimizer):
    def steps(self, objective, theta):
        points, moves = [], []
        while True:
            points, moves = [*points[-5:], theta], [*moves[-5:], -objective.gradient(theta)]
            dx, dm = np.diff(points, axis=0).T, np.diff(moves, axis=0).T
            mix = np.linalg.lstsq(dm, moves[-1])[0] if dm.size else np.zeros(0)
            yield (theta := theta + moves[-1] - (dx + dm) @ mix)


def rank_one(H, s, y):
    rest = s - H @ y
    is_safe = abs(rest @ y) > 1e-8 * np.linalg.norm(rest) * np.linalg.norm(y)
    return H + np.outer(rest, rest) / (rest @ y) if is_safe else H


@dataclass(frozen=True)
class EvolutionStrategy(lab.Optimizer):
    sigma: float = 1.0

    def steps(self, objective, theta):
        random, sigma, best = np.random.default_rng(0), self.sigma, objective.value(theta)
        while True:
            trial = theta + sigma * random.normal(size=theta.size)
            if (cost := objective.value(trial)) < best:
                theta, best, sigma = trial, cost, 1.5 * sigma
            else:
                sigma *= 1.5**-0.25
            yield theta
