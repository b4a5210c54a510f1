"""NTRUEncrypt, in its original form and with padding.

Fields are rows × bytes, and polynomials rows × coefficients. ``pk`` and ``e`` have a little-endian
16-bit number for each coefficient, and a ciphertext with one of q or more is rejected. A ternary
polynomial has two bits for each, low bits first: 1 is +1 and 2 is -1. ``sk`` is F and then ``pk``;
in the original form it is f, its inverse modulo 3, and ``pk``.

Hash call i of the sampler is SHAKE256 of a label (f, g or r), the byte i and a seed. Its bytes, or
pairs of bytes for N = 401, offer positions in their low bits. The first distinct ones below N get
the ones, and the next the minus ones. The calls are capped where more would be needed less than
once in 2^64. The original form draws r from ``coins``, and e = r·h + m. A padded encryption does:

1. M is ``coins``, the salt, and then the message, with a bit in each coefficient and zeros after.
2. r is sampled from those bytes and the first 16 of ``pk``. R = r·h.
3. SHAKE256 of the label m and the low two bits of each coefficient of R gives each a 16-bit mask.
4. e = R + ((M - mask) mod p), with 2 written as -1.

Decryption recovers M, draws r again, and accepts only if M is well formed and R comes out the same.
Unlike the standards' padding, this has messages of one length and no check of the masked message's
weight.
"""

from __future__ import annotations

import numpy as np

from leaklab._runtime import Array
from leaklab.targets.lattice import cyclic
from leaklab.targets.lattice.hashing import shake256
from leaklab.targets.ntru.parameters import Parameters

#: The bytes of the public key that r depends on.
PK_PREFIX = 16


def read_poly(data: Array) -> Array:
    """The 16-bit coefficients of a public key or a ciphertext."""
    return np.ascontiguousarray(data).view("<u2").astype(np.int64)


def write_poly(ntru: Parameters, a: Array) -> Array:
    """The inverse of :func:`read_poly`, modulo q."""
    return np.ascontiguousarray(a % ntru.q, "<u2").view(np.uint8)


def sample(
    ntru: Parameters, label: bytes, seed: Array, weights: tuple[int, int], calls: int
) -> tuple[Array, Array]:
    """A polynomial with ones, then minus ones, at the first distinct positions that hashing gives.

    Also the number of hash calls that it needed.
    """
    blocks = [shake256(label, bytes([call]), seed, size=ntru.hash_bytes) for call in range(calls)]
    size = 1 << (ntru.n - 1).bit_length()
    offered = np.hstack(blocks).view("u1" if size <= 256 else "<u2") % np.int64(size)
    rows, never = np.arange(len(seed))[:, None], offered.shape[1]
    first = np.full((len(seed), size), never)
    np.minimum.at(first, (rows, offered), np.arange(never))
    chosen = first[:, : ntru.n].argsort(axis=1)[:, : sum(weights)]
    poly = np.zeros((len(seed), ntru.n), np.int64)
    poly[rows, chosen] = np.repeat([1, -1], weights) * (first[rows, chosen] < never)
    last = np.minimum(first[rows, chosen][:, -1], never - 1)
    return poly, last // (never // calls) + 1


def sample_private(ntru: Parameters, seed: Array) -> Array:
    """The ternary polynomial that a private key stores."""
    return sample(ntru, b"f", seed, ntru.f, ntru.key_calls)[0]


def expand_private(ntru: Parameters, stored: Array) -> Array:
    """f, from the polynomial that a private key stores."""
    return ntru.p * stored + (np.arange(ntru.n) == 0) if ntru.padded else stored


def pack_private(ntru: Parameters, stored: Array) -> Array:
    """What precedes the public key in ``sk``."""
    polys = [stored] if ntru.padded else [stored, cyclic.invert(stored, ntru.p)[0]]
    return np.hstack([cyclic.pack_ternary(poly) for poly in polys])


def keygen(ntru: Parameters, seed: Array) -> tuple[Array, Array]:
    """``pk`` and ``sk``.

    Nothing is redrawn: the weights make f(1) a unit, and the other factors of x^n - 1 have such
    high degrees that f shares one less than once in 2^80.
    """
    stored = sample_private(ntru, seed)
    g, _ = sample(ntru, b"g", seed, ntru.g, ntru.key_calls)
    inverse, _ = cyclic.invert(expand_private(ntru, stored), ntru.q)
    pk = write_poly(ntru, ntru.p * cyclic.multiply(g, inverse))
    return pk, np.hstack([pack_private(ntru, stored), pk])


def _lift(ntru: Parameters, a: Array) -> Array:
    """The residues modulo p, as 0, 1 and -1."""
    lifted: Array = a % ntru.p - 3 * (a % ntru.p >> 1)
    return lifted


def _mask(ntru: Parameters, blinding: Array) -> Array:
    """A 16-bit number for each coefficient, from the low two bits of those of r · h."""
    low = np.pad(blinding % ntru.q % 4, [(0, 0), (0, -ntru.n % 4)])
    packed = (low.reshape(len(low), -1, 4) @ [1, 4, 16, 64]).astype(np.uint8)
    return read_poly(shake256(b"m", packed, size=2 * ntru.n))


def sample_r(ntru: Parameters, pk: Array, data: Array) -> tuple[Array, Array]:
    """r and its hash calls, from the salted message, or in the original form from the coins."""
    prefix = np.broadcast_to(pk[:, :PK_PREFIX], (len(data), PK_PREFIX))
    return sample(ntru, b"r", np.hstack([data, prefix]), ntru.r, ntru.r_calls)


def _blinding(ntru: Parameters, pk: Array, data: Array) -> Array:
    return cyclic.multiply(sample_r(ntru, pk, data)[0], read_poly(pk) % ntru.q) % ntru.q


def encrypt(ntru: Parameters, pk: Array, message: Array, coins: Array) -> Array:
    """The ciphertext."""
    if not ntru.padded:
        return write_poly(ntru, _blinding(ntru, pk, coins) + cyclic.unpack_ternary(message, ntru.n))
    data = np.hstack([coins, message])
    blinding = _blinding(ntru, pk, data)
    bits = np.unpackbits(data, axis=1, count=ntru.n, bitorder="little")
    return write_poly(ntru, blinding + _lift(ntru, bits - _mask(ntru, blinding)))


def centred_product(ntru: Parameters, stored: Array, e: Array) -> Array:
    """f · e, centred, modulo p."""
    a = cyclic.multiply(expand_private(ntru, stored), e % ntru.q)
    return _lift(ntru, (a - ntru.lowest) % ntru.q + ntru.lowest)


def unmask(ntru: Parameters, e: Array, representative: Array) -> tuple[Array, Array]:
    """The salted message under ``centred_product``, and whether encryption could have given it."""
    digits = (representative + _mask(ntru, e - representative)) % ntru.p
    used = ntru.n // 8 * 8
    data = np.packbits(digits[:, :used] & 1, axis=1, bitorder="little")
    return data, (digits < 2).all(axis=1) & ~digits[:, used:].any(axis=1)


def decrypt(ntru: Parameters, sk: Array, ciphertext: Array) -> tuple[Array, Array]:
    """The message, or zeros; and a byte that is 1 if the ciphertext is valid."""
    e, rest = read_poly(ciphertext), sk[:, ntru.packed_bytes :]
    representative = centred_product(ntru, cyclic.unpack_ternary(sk, ntru.n), e)
    valid = (e < ntru.q).all(axis=1)
    if ntru.padded:
        data, well_formed = unmask(ntru, e, representative)
        same = _blinding(ntru, rest, data) == (e - representative) % ntru.q
        valid &= well_formed & same.all(axis=1)
        message = data[:, ntru.salt_bytes :]
    else:
        inverse = cyclic.unpack_ternary(rest, ntru.n)
        message = cyclic.pack_ternary(cyclic.multiply(inverse, representative))
    flag = np.asarray(valid, np.uint8)[:, None]
    return message * flag, flag
