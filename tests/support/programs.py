"""Seeded random programs, written as assembly text with no help from the emulator's decoder.

A program is a series of steps. After each it pushes r0 to r12, lr and the APSR, so the stack
ends up as a log in which no wrong value can be overwritten before it is compared.
"""

import functools
import itertools
import random
import re

import numpy as np
import unicorn
from unicorn.arm_const import UC_ARM_REG_PC

from leaklab import _native
from tests.support import oracle
from tests.support.assembly import FLASH, RAM, Program, edge_words
from tests.support.forms import ANY, LOW, NARROW, WIDE, expand, fill

#: RAM starts with each row's operands, and then the bytes that loads and stores work on.
POOL_BYTES, SCRATCH_BYTES = 1024, 3072
SCRATCH = RAM + POOL_BYTES
LOG_WORDS = 15
CONDITIONS = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]

# BASE holds an address less OFFSET or the scaled INDEX; DATA, OTHER and LIST are moved.
_NARROW_TRANSFERS = expand("""
    (ldr|str)(|b|h)? DATA, [BASE(|, #OFFSET|, INDEX)]
    (ldrsb|ldrsh)? DATA, [BASE, INDEX]
    (ldr|str)? DATA, [sp(|, #OFFSET)]
    (ldm|stm)? BASE!, {LIST}
    ldm? BASE, {BASE, LIST}
    push? {LIST(|, lr)}
    pop? {LIST}
""")
_WIDE_TRANSFERS = expand("""
    (ldr|ldrb|ldrh|ldrsb|ldrsh|str|strb|strh)?.w DATA, [(BASE|sp)(|, #OFFSET|, INDEX)]
    (ldr|ldrb|ldrh|ldrsb|ldrsh|str|strb|strh)?.w DATA, [BASE, INDEX, lsl #(1|2|3)]
    (ldr|ldrb|ldrh|ldrsb|ldrsh|str|strb|strh)? DATA, [BASE(, #-SHORT]|, #SHORT]!|], #SHORT)
    (ldr|ldrb|ldrh|ldrsb|ldrsh|str|strb|strh)? DATA, [BASE(, #-SHORT]!|], #-SHORT)
    (ldr|ldrb|ldrh|ldrsb|ldrsh|str|strb|strh)t? DATA, [BASE(|, #SHORT)]
    (ldr|ldrb|ldrh|ldrsb|ldrsh)?.w BASE, [BASE, #OFFSET]
    (ldrd|strd)? DATA, OTHER, [(BASE|sp)(]|, #OFFSET]|, #-OFFSET]|, #OFFSET]!|, #-OFFSET]!)
    (ldrd|strd)? DATA, OTHER, [BASE], #(|-)OFFSET
    ldrd? BASE, OTHER, [BASE]
    (ldm?.w|stm?.w|ldmdb?|stmdb?) BASE(|!), {DATA, OTHER, LIST}
    (ldm?.w|stm?.w|ldmdb?|stmdb?) BASE, {BASE, LIST}
    (push|pop)?.w {DATA, OTHER, LIST}
""")
_LITERALS = expand("(ldr|ldrb|ldrh|ldrsb|ldrsh|adr)?.w ANY, (1b|2f)\nldrd? PAIR, (1b|2f)")
# r0 is 0 to 3 and r1 the address of that case. The table at 8 holds the addresses of all four.
_NARROW_JUMPS = expand("""
    (bx|blx)? r1
    mov? pc, r1
    subs r1, #1; mov? pc, r1
    b 1f; .balign 4; 1: mov pc, pc; udf #0
    lsls r0, #1; add? pc, r0; nop
    push {r1}; pop {pc}
    push {r0, r1}; pop {r2, pc}
    (b|bl)? 12f
""")
_WIDE_JUMPS = expand("""
    ldr?.w pc, [r2, r0, lsl #2]
    add r2, #8; ldr? pc, [r2(, #-4]|, #4]|]|, #4]!|], #4)
    lsls r0, #2; ldr?.w pc, [r2, r0]
    ldr?.w pc, 8b
    push {r1}; ldr pc, [sp], #4
    push {r0, r1}; pop.w {r9, pc}
    add r2, #8; (ldm?.w|ldmdb?) r2(|!), {r9, pc}
    b?.w 12f
""")
# The numbers are hints that the architecture leaves unallocated, and that must do nothing.
_NARROW_HINTS = ["yield", ".inst.n 0xbf70"]
_WIDE_HINTS = ["yield.w", *expand(".inst.w 0x(f3af8007|f8b1f004|f8b1f000|f831f002|f831f012)")]


def _inverse(condition):
    return CONDITIONS[CONDITIONS.index(condition) ^ 1]


class Writer:
    """Makes steps for one core. A ``?`` left in a step marks an instruction to put under an IT."""

    def __init__(self, core, seed, hooked):
        self.rng, self.m4 = random.Random(f"{core} {seed}"), core == "cortex-m4"
        self.hooked = hooked
        self.data_forms = NARROW + [form for form in WIDE if "smlad" not in form] * self.m4

    def steps(self):
        """One step of every form, shuffled."""
        transfers = _NARROW_TRANSFERS * 2 + _WIDE_TRANSFERS * self.m4
        steps = [self.data(form) for form in self.data_forms + NARROW]
        steps += [self.transfer(form) for form in transfers]
        steps += [self.literal(f) for f in ["ldr? LOW, 2f", "adr? LOW, 2f", *_LITERALS * self.m4]]
        steps += [self.jump(form) for form in _NARROW_JUMPS + _WIDE_JUMPS * self.m4]
        steps += [f"b{c}.n 1f; {self.any_data()}; 1:" for c in CONDITIONS]
        steps += [make() for make in (self.loop, self.recursion, self.stack) for _ in range(3)]
        steps += [f"{cps} i; mrs r0, primask" for cps in ("cpsid", "cpsie")]
        steps += [fill(self.rng, "movs LOW, LOW"), "lsls r2, #2; msr psp, r2; mrs r3, psp"]
        steps += _NARROW_HINTS + _WIDE_HINTS * self.m4
        # ARMv6-M has no Q flag, but Unicorn keeps one.
        steps += ["lsrs r0, #28; lsls r0, #28; msr apsr_nzcvq, r0"]
        if self.m4:
            steps += [f"b{c}.w 1f; {self.any_data()}; 1:" for c in CONDITIONS]
            steps += [f"{cb} {r}, 1f; {self.any_data()}; 1:" for cb in ("cbz", "cbnz") for r in LOW]
            masks = expand("cps(id|ie) (f|if); mrs r0, primask; mrs r1, faultmask")
            steps += [*masks, "msr basepri, r0; msr basepri_max, r1; mrs r2, basepri"]
            steps += [self.table(kind, base) for kind in "bh" for base in ("pc", "r2")]
            patterns = ["".join(p) for n in range(4) for p in itertools.product("te", repeat=n)]
            steps += [self.it_block(pattern) for pattern in patterns * 3]
            steps += [self.exclusive(w) for w in ["", "b", "h"] * 4 if not self.hooked]
            # Unicorn sets Q if SMLAD's two products overflow; the manual, only if the total does.
            # An odd operand keeps clear of that.
            duals = expand("orr SAME, SAME, #1; smlad(|x)? ANY, SAME, ANY, ANY")
            steps += [self.data(form) for form in duals]
        self.rng.shuffle(steps)
        return steps

    def any_data(self, condition=""):
        return fill(self.rng, self.rng.choice(self.data_forms), condition)

    def sometimes(self, text):
        """``text``, whose marked instruction is at times run by only some of the lanes."""
        parts, condition = [], self.rng.choice(CONDITIONS)
        it = self.m4 and not (self.hooked and re.search(r"\b(ld|st|push|pop)", text))
        guard = self.rng.choice(["", "", "branch", "it" * it])
        for part in text.split("; "):
            if "?" in part and guard == "it":
                part = f"it {condition}; {part.replace('?', condition).replace('$', '')}"
            elif "?" in part and guard:
                part = f"b{condition} 9f; {part}; 9:"
            parts.append(part.replace("?", "").replace("$", "s"))
        return "; ".join(parts)

    def data(self, form):
        return fill(self.rng, self.sometimes(form))

    def transfer(self, form):
        rng, name = self.rng, form.partition("?")[0]
        wide = form not in _NARROW_TRANSFERS
        several = name.startswith(("ldm", "stm", "push", "pop", "ldrd", "strd"))
        on_stack = "sp" in form or name in ("push", "pop")
        size = 4 if several else {"b": 1, "h": 2}.get(name.rstrip("t")[-1], 4)
        pool = [r for r in (ANY if wide else LOW) if r != "r11"]
        base, index, data, other, *rest = rng.sample(pool, len(pool))
        steps = 256 if several or on_stack else 32
        offset = rng.randrange(4096) if wide and not several else size * rng.randrange(steps)
        short = rng.randrange(1, 256)

        # The lanes' addresses are one and the same, or apart, or even in different memories.
        low, spare = rng.sample([r for r in LOW if r != index], 2)
        aligned = several or on_stack or not self.m4 or rng.random() < 0.5
        grain = (4 if on_stack else size).bit_length() - 1 if aligned else 0
        homes = [str(SCRATCH + 64 + 4 * rng.randrange(680)), "constants + 64"]
        kind = rng.choice(["ram", "ram", "flash", "both"]) if name.startswith("ld") else "ram"
        lines = [f"lsls {low}, #26; lsrs {low}, #26", f"movs {low}, #{rng.randrange(64)}"]
        lines = [rng.choice(lines), f"lsls {low}, #{grain}"]
        lines.append(f"ldr {spare}, ={homes[kind == 'flash']}")
        if kind == "both":
            lines.append(f"cmp {index}, {spare}; bgt 1f; ldr {spare}, ={homes[1]}; 1:")
        lines.append(f"add {low}, {spare}")
        if "INDEX" in form:
            scale = form[-2] if "lsl" in form else 0
            lines += [f"bic {index}, #3"] * on_stack
            lines.append(f"subs {low}, {low}, {index}" + f", lsl #{scale}" * wide)
        elif ", #" in form.partition("]")[0]:
            offset &= ~3 if on_stack else ~0
            distance = (short if "SHORT" in form else offset) * (1 if "#-" in form else -1)
            lines.append(f"ldr {spare}, ={distance}; add {low}, {spare}")
        lines.append(f"mov r11, sp; mov sp, {low}" if on_stack else f"mov {base}, {low}")
        lines.append("cmp r6, r7")

        listed = ", ".join(rng.sample(rest, rng.randint(1, len(rest))))
        names = {"BASE": base, "INDEX": index, "DATA": data, "OTHER": other, "LIST": listed}
        for name, value in {**names, "OFFSET": offset, "SHORT": short}.items():
            form = form.replace(name, str(value))
        lines.append(self.sometimes(form))
        return "; ".join(lines + [f"mov {base}, sp; mov sp, r11"] * on_stack)

    def literal(self, form):
        one, two = (f".balign 4; {n}: .quad {self.rng.getrandbits(64)}" for n in (1, 2))
        nops = "nop; " * self.rng.randrange(2)
        return f"b 3f; {one}; 3: {nops}{self.data(form)}; b 3f; {two}; 3:"

    def jump(self, form):
        table = "b 7f; .balign 4; 8: .word 10f + 1, 11f + 1, 12f + 1, 13f + 1; 7:"
        choose = "lsrs r0, #30; ldr r2, =8b; lsls r1, r0, #2; ldr r1, [r2, r1]; cmp r6, r7"
        cases = "10: adds r3, #1; 11: adds r3, #2; 12: adds r3, #4; 13:"
        return f"{table} {choose}; {self.sometimes(form)}; {cases}"

    def table(self, kind, base):
        entries = ", ".join(f"({label}f - 1b) / 2" for label in (12, 10, 13, 11))
        branch = f"tb{kind} [{base}, r0{', lsl #1' * (kind == 'h')}]"
        table = f"1: .{'byte' if kind == 'b' else 'short'} {entries}"
        cases = f"10: adds r3, #1; 11: b 12f; .space {300 if kind == 'b' else 600}; 12: adds r3, #4"
        return f"lsrs r0, #30; ldr r2, =1f; {branch}; {table}; {cases}; 13:"

    def loop(self):
        body = f"push {{r0}}; {self.any_data()}; {self.any_data()}; pop {{r0}}"
        return f"lsls r0, #29; lsrs r0, #29; 1: {body}; subs r0, #1; bpl 1b"

    def recursion(self):
        body = f"push {{r0, lr}}; subs r0, #1; bmi 2f; bl 1b; 2: {self.any_data()}; pop {{r0, pc}}"
        return f"lsls r0, #30; lsrs r0, #30; bl 1f; b 3f; 1: {body}; 3:"

    def stack(self):
        # Unicorn keeps the low bits of SP, which the manual says are zero, so none are set here.
        up, down = 4 * self.rng.randrange(128), 4 * self.rng.randrange(128)
        moves = f"add sp, #{up}; sub sp, #{down}; lsls r1, #2; add sp, r1; mov r2, sp"
        return f"mov r0, sp; {moves}; msr msp, r1; mov r3, sp; mov sp, r0"

    def it_block(self, pattern):
        first = self.rng.choice(CONDITIONS)
        conditions = [first if letter == "t" else _inverse(first) for letter in "t" + pattern]
        transfers = ["ldr? LOW, [sp, #4]", "str? LOW, [sp, #-4]", "cmp? LOW, LOW"]
        # Unicorn forgets the rest of an IT block after an ISB.
        forms = [form for form in self.data_forms if not form.startswith("isb")]
        kinds = [forms, NARROW[:32], transfers[2:] if self.hooked else transfers]
        lines = [fill(self.rng, self.rng.choice(self.rng.choice(kinds)), c) for c in conditions]
        if self.rng.random() < 0.3:
            lines[-1] = f"{self.rng.choice(['b', 'bl'])}{conditions[-1]} 1f"
        return f"it{pattern} {first}; {'; '.join(lines)}; adds r0, #1; 1:"

    def exclusive(self, width):
        # Only one address is used: whether a store to another succeeds is up to the implementation.
        at = "[r0, #8]" if not width and self.rng.random() < 0.5 else "[r0]"
        load, store = f"ldrex{width}? r1, {at}", f"strex{width}? r2, r3, {at}"
        between = self.rng.choice(["nop", "it cs; clrexcs"])
        start = f"clrex; and r0, #60; ldr r1, ={SCRATCH}; add r0, r1"
        pair = f"{self.sometimes(load)}; {between}; {self.sometimes(store)}"
        return f"{start}; {pair}; strex{width} r4, r5, {at}"

    def text(self, steps):
        """The program of ``steps``, which gives most of them fresh operands."""
        lines = []
        for step in steps:
            fresh = self.rng.random() < 0.8
            lines += [self.reload()] * fresh + [step, self.log(), "b 1f; .ltorg; 1:"]
        lines.append(f"push {{r0, r1}}; ldr r0, ={_native.EXIT | 1}; str r0, [sp, #4]")
        constants = ", ".join(str(self.rng.getrandbits(32)) for _ in range(128))
        return "\n".join(
            [*lines, f"pop {{r0, pc}}; .ltorg; .balign 4; constants: .word {constants}"]
        )

    def reload(self):
        start = f"ldr r0, ={RAM + 4 * self.rng.randrange(POOL_BYTES // 4 - 16)}"
        if self.m4:
            return f"{start}; ldm r0!, {{r1}}; msr apsr_nzcvqg, r1; ldm r0, {{r0-r12, lr}}"
        high = "; ".join(f"mov {to}, r{n}" for n, to in enumerate(ANY[8:], 1))
        flags = "lsrs r7, #28; lsls r7, #28; msr apsr_nzcvq, r7"
        return f"{start}; ldm r0!, {{r1-r7}}; {high}; {flags}; ldm r0, {{r0-r7}}"

    def log(self):
        if self.m4:
            return "push {r0-r12, lr}; mrs r0, apsr; push {r0}; ldr r0, [sp, #4]"
        high = "; ".join(f"mov r{n}, {source}" for n, source in enumerate(ANY[8:], 1))
        restore = "add r0, sp, #28; ldm r0, {r0-r7}"
        return f"push {{r0-r7}}; mrs r0, apsr; {high}; push {{r0-r6}}; {restore}"


class RandomProgram(Program):
    """Every form at least once.

    With ``hooked`` it leaves out what Unicorn's memory hooks get wrong: accesses in IT blocks,
    after which it skips instructions, and exclusive stores, which it shows as reads too.
    """

    def __init__(self, core, seed, hooked=False, written_by=Writer):
        writer = written_by(core, seed, hooked)
        self.seed, self.steps = seed, writer.steps()
        needed = POOL_BYTES + SCRATCH_BYTES + 4 * LOG_WORDS * len(self.steps) + 1024
        super().__init__(core, writer.text(self.steps), needed + -needed % oracle.PAGE)

    def inputs(self, rows):
        rng = np.random.default_rng(self.seed)
        values = edge_words(rng, (rows, 16))
        values[:, 13] = RAM + self.ram_bytes - 16
        values[:, 15] &= oracle.APSR_BITS if self.core == "cortex-m4" else 0xF000_0000
        pool = edge_words(rng, (rows, POOL_BYTES // 4)).view(np.uint8)
        scratch = rng.integers(0, 256, (rows, SCRATCH_BYTES), np.uint8)
        return values, [(RAM, pool), (SCRATCH, scratch)]

    def unicorns(self, inputs):
        """For each row, a Unicorn that is ready to start at `FLASH`."""
        blank = bytes(self.ram_bytes)
        uc = oracle.machine(self.core, FLASH, self.flash, [(RAM, blank)])
        reset = uc.context_save()
        for row, values in enumerate(inputs[0]):
            uc.context_restore(reset)
            oracle.write_registers(uc, values)
            uc.mem_write(RAM, blank)
            for address, table in inputs[1]:
                uc.mem_write(address, table[row].tobytes())
            yield uc

    def finish(self, uc):
        """Runs Unicorn to the end. It stops with an error after `yield`, which is a no-op."""
        pc = FLASH
        while pc != _native.EXIT:
            try:
                uc.emu_start(pc | 1, _native.EXIT)
            except unicorn.UcError:
                before = self.flash[: uc.reg_read(UC_ARM_REG_PC) - FLASH]
                if not before.endswith((b"\x10\xbf", b"\xaf\xf3\x01\x80")):
                    raise
            pc = uc.reg_read(UC_ARM_REG_PC)

    def blame(self, ours, theirs):
        """Names the first step whose log differs between two images of RAM."""
        logs = [np.frombuffer(ram, "<u4")[-5::-1] for ram in (ours, theirs)]
        step = int(np.flatnonzero(logs[0] != logs[1])[0]) // LOG_WORDS
        if step >= len(self.steps):
            return "the logs agree, but a store does not"
        shown = [[f"{x:x}" for x in log[step * LOG_WORDS :][:LOG_WORDS][::-1]] for log in logs]
        return f"after {self.steps[step]}\nours:    {shown[0]}\nUnicorn: {shown[1]}"


random_program = functools.cache(RandomProgram)
