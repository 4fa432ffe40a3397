"""Time the tabular learners on environments with no table, against stepping with no learner."""

from functools import partial

import gymnasium as gym

import mfrl_utils as mfrl
from benchmarks.measure import race, ratio, spread, table
from benchmarks.peers import textbook
from mfrl_utils.envs import TAXI

SETTINGS = {"alpha": 0.1, "gamma": 0.99, "epsilon": 0.1, "seed": 0}
LEARNERS = {"q_learning": "Q-learning", "sarsa_lambda": "Sarsa(0.9)"}


class Recorder(gym.Wrapper):
    """Notes each call, so that the same ones can be made again with no learner."""

    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    def reset(self, *, seed=None, options=None):
        self.episodes.append((seed, []))
        return self.env.reset(seed=seed)

    def step(self, action):
        self.episodes[-1][1].append(action)
        return self.env.step(action)

    def replay(self):
        reset, step = self.env.reset, self.env.step
        for seed, actions in self.episodes:
            reset(seed=seed)
            for action in actions:
                step(action)
        return sum(len(actions) for _, actions in self.episodes)


class Room(gym.Env):
    """An environment as a reader would write one: cross 8 × 8 squares from corner to corner."""

    observation_space, action_space = gym.spaces.Discrete(64), gym.spaces.Discrete(4)
    moves = ((-1, 0), (0, 1), (1, 0), (0, -1))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row = self.column = 0
        return 0, {}

    def step(self, action):
        down, right = self.moves[action]
        self.row = min(max(self.row + down, 0), 7)
        self.column = min(max(self.column + right, 0), 7)
        state = 8 * self.row + self.column
        return state, -1.0, state == 63, False, {}


def scaled(name):
    return gym.wrappers.TransformReward(gym.make(name), lambda reward: reward / 10)


def row(method, task, env, episodes, target):
    learn, recorder = partial(getattr(mfrl, method), episodes=episodes, **SETTINGS), Recorder(env)
    learn(recorder)  # This call also compiles.
    loop = partial(textbook.learn, method, env, episodes=episodes // 4, **SETTINGS)
    speed, alone, theirs = race(lambda: learn(env).lengths.sum(), recorder.replay, loop)
    shares = ratio(speed, alone, target), ratio(speed, theirs)
    return LEARNERS[method], task, spread(speed), spread(alone), *shares


def main():
    tasks = [
        ("Wrapped cliff", scaled("CliffWalking-v1"), 400, 0.85),
        ("Wrapped lake", scaled("FrozenLake8x8-v1"), 500, 0.85),
        ("Taxi, fickle passenger", gym.make(TAXI, fickle_passenger=True), 80, 0.85),
        ("Blackjack-v1", gym.make("Blackjack-v1"), 2000, 0.85),
        ("A plain `gym.Env` grid", Room(), 1000, None),
    ]
    print("Steps a second on environments with no table:\n")
    columns = ["Learner", "Task", "Ours", "No learner", "Share of that", "Lead over the textbook"]
    table(columns, (row(method, *task) for task in tasks for method in LEARNERS))
