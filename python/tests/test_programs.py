"""Textbook functions, written as they would be for NumPy alone."""

import numpy as np
import pytest
from support import assert_as_numpy

import kronwave as kw


def kalman_filter(zs, F, H):
    n = F.shape[0]
    x, P, means = np.zeros((n, 1)), np.eye(n) * 10, []
    for z in zs:
        x, P = np.dot(F, x), F.dot(P).dot(F.T) + 0.01 * np.identity(n)
        K = P @ H.T @ np.linalg.inv(H @ P @ H.T + np.diag([0.5, 0.25]))
        x += K @ (z.reshape(-1, 1) - H @ x)
        P = (np.eye(n) - K @ H) @ P
        means.append(x.flatten())
    return np.vstack(means), np.sqrt(np.diag(P))


def conjugate_gradients(M, b):
    A = M.T @ M + np.eye(len(b))
    x, r = np.zeros_like(b), b.copy()
    p, rs = r.copy(), r @ r
    for _ in range(3):
        alpha = rs / np.dot(p, A @ p)
        x += alpha * p
        r -= alpha * (A @ p)
        p, rs = r + (r @ r) / rs * p, r @ r
    return x


def gaussian_elimination(A, b):
    n, M = len(b), np.column_stack([A, b])
    for k in range(n):
        p = k + np.argmax(np.abs(M[k:, k]))
        M[k], M[p] = M[p].copy(), M[k].copy()
        M[k] /= M[k, k]
        for i in range(n):
            if i != k:
                M[i, :] -= M[i, k] * M[k, :]
    return M[:, -1]


def gram_schmidt(A):
    Q, R = A.astype(float), np.zeros_like(A)
    for j in range(A.shape[1]):
        R[j, j] = np.linalg.norm(Q[:, j])
        Q[:, j] /= R[j, j]
        R[j, j + 1 :] = Q[:, j] @ Q[:, j + 1 :]
        Q[:, j + 1 :] -= np.outer(Q[:, j], R[j, j + 1 :])
    return Q, R


def markov_chain(W):
    P = np.exp(W) / np.exp(W).sum(axis=1, keepdims=True)
    n = len(P)
    pi = np.linalg.solve(np.vstack([(P.T - np.eye(n))[:-1], np.ones(n)]), np.r_[np.zeros(n - 1), 1])
    Z = np.linalg.inv(np.eye(n) - P + pi[np.newaxis, :])
    passage = (Z.diagonal() - Z) / pi
    np.fill_diagonal(passage, 1 / pi)
    return pi, passage, np.linalg.matrix_power(P, 50), -(pi[:, None] * P * np.log2(P)).sum()


def viterbi(A, B):
    score, pointers = B[0], []
    for emission in B[1:]:
        candidates = score[:, None] + A
        pointers.append(candidates.argmax(axis=0))
        score = candidates.max(axis=0) + emission
    path = [score.argmax()]
    for pointer in reversed(pointers):
        path.append(pointer[path[-1]])
    return np.stack(path[::-1])


def k_means(X):
    centres = X[:2]
    for _ in range(3):
        labels = np.argmin(((X[:, None] - centres[None]) ** 2).sum(-1), axis=1)
        members = labels[:, None] == np.arange(2)
        centres = members.T @ X / members.sum(0)[:, None]
    return centres, labels


def heat_equation(u0):
    u = u0.copy()
    for _ in range(4):
        u[1:-1, 1:-1] += 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
        u[0] = u[-1] = 0
    return u, (np.arctan2(u, np.roll(u0, 1, axis=0)) + np.pi) % (2 * np.pi)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (kalman_filter, [(5, 2), (3, 3), (2, 3)]),
        (conjugate_gradients, [(5, 5), (5,)]),
        (gaussian_elimination, [(4, 4), (4,)]),
        (gram_schmidt, [(4, 4)]),
        (markov_chain, [(4, 4)]),
        (viterbi, [(3, 3), (6, 3)]),
        (k_means, [(9, 2)]),
        (heat_equation, [(5, 6)]),
    ],
)
def test_it_runs_unchanged_and_under_jit_is_one_submission(function, shapes, rng):
    assert_as_numpy(function, *(rng.normal(size=shape) for shape in shapes), tolerance=1e-10)
    assert kw.last_report().submissions == 1
