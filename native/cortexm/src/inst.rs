//! Decoded instructions. Anything that depends on an instruction's own address is resolved here.

/// A register number. The program counter is never an operand after decoding.
pub type Reg = u8;
pub const SP: Reg = 13;
pub const LR: Reg = 14;
pub const PC: Reg = 15;
/// No register: reads as zero, and is not written.
pub const NONE: Reg = 16;

/// The condition code that always holds.
pub const ALWAYS: u8 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Core {
    /// ARMv6-M.
    M0,
    /// ARMv7E-M, without the floating-point unit.
    M4,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    /// Two or four bytes.
    pub size: u8,
    /// Whether this is a load that the next instruction's address phase can overlap.
    pub overlaps_next: bool,
    /// Whether the next instruction waits a cycle, as its address comes from this one's result.
    pub stalls_next: bool,
    /// Whether it may act on only some of the lanes that reach it, as an exclusive store does.
    pub selective: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Alu {
        alu: Alu,
        d: Reg,
        n: Reg,
        operand: Operand,
        flags: SetFlags,
    },
    /// Multiplication, division, bit fields and the DSP extension. `a` is an accumulator, and
    /// `high` holds the upper half of a 64-bit accumulator or result.
    Compute {
        function: Function,
        d: Reg,
        high: Reg,
        n: Reg,
        m: Reg,
        a: Reg,
        flags: SetFlags,
    },
    Load {
        width: Width,
        signed: bool,
        t: Reg,
        address: Address,
        exclusive: bool,
    },
    /// An exclusive store writes its outcome to `status`.
    Store {
        width: Width,
        t: Reg,
        address: Address,
        status: Reg,
    },
    Dual {
        load: bool,
        t: Reg,
        t2: Reg,
        address: Address,
    },
    Multiple {
        load: bool,
        n: Reg,
        list: u16,
        descending: bool,
        writeback: bool,
    },
    Branch {
        condition: u8,
        target: u32,
    },
    CompareBranch {
        n: Reg,
        if_zero: bool,
        target: u32,
    },
    Call {
        target: u32,
    },
    /// Goes to `m + offset`. With `exchange`, bit 0 of that must be set.
    Jump {
        m: Reg,
        offset: u32,
        link: bool,
        exchange: bool,
    },
    TableBranch {
        width: Width,
        address: Address,
    },
    It {
        state: u8,
    },
    ReadSpecial {
        d: Reg,
        special: Special,
    },
    WriteSpecial {
        n: Reg,
        special: Special,
    },
    /// `cpsid` and `cpsie`.
    MaskInterrupts {
        disable: bool,
        primask: bool,
        faultmask: bool,
    },
    ClearExclusive,
    Barrier {
        refill: bool,
    },
    Nop,
    /// `bkpt`, `svc` and `udf`.
    Trap,
    /// Undefined, unpredictable, or outside what is emulated.
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alu {
    And,
    Bic,
    Orr,
    Orn,
    Eor,
    Add,
    Adc,
    Sub,
    Sbc,
    Rsb,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SetFlags {
    No,
    Yes,
    /// Most 16-bit instructions set the flags only outside an IT block.
    OutsideIt,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// With `rotated`, a logical operation copies bit 31 to the carry flag.
    Imm {
        value: u32,
        rotated: bool,
    },
    /// `amount` is 0 to 32; zero leaves the value and the carry alone.
    Shifted {
        m: Reg,
        shift: Shift,
        amount: u8,
    },
    ShiftedBy {
        m: Reg,
        shift: Shift,
        by: Reg,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shift {
    Lsl,
    Lsr,
    Asr,
    Ror,
    Rrx,
}

/// Compiles `$body` for each kind of shift as the constant `$kind`, so that its loops vectorise.
macro_rules! with_shift {
    ($shift:expr, $kind:ident => $body:expr) => {
        with_shift!($shift, $kind => $body, Lsl Lsr Asr Ror Rrx)
    };
    ($shift:expr, $kind:ident => $body:expr, $($each:ident)*) => {
        match $shift {
            $(Shift::$each => {
                const $kind: Shift = Shift::$each;
                $body
            })*
        }
    };
}
pub(crate) use with_shift;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
}

impl Width {
    #[inline(always)]
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self as u32)
    }
}

/// `n + (m << shift) + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub n: Reg,
    pub m: Reg,
    pub shift: u8,
    pub indexing: Indexing,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Indexing {
    Offset,
    Pre,
    Post,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Special {
    /// The parts of the APSR that are read or written.
    Status {
        nzcvq: bool,
        ge: bool,
    },
    Stack,
    /// PSP, which is kept but never becomes the stack pointer.
    ProcessStack,
    /// BASEPRI_MAX: BASEPRI, written only where that masks more.
    RaisePriority,
    /// PRIMASK, BASEPRI or FAULTMASK, with the bits that exist.
    Mask {
        index: u8,
        bits: u8,
    },
    /// CONTROL, which is zero in the only mode that is emulated.
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    /// `a + n × m` or `a − n × m`.
    Multiply {
        subtract: bool,
    },
    MultiplyLong {
        signed: bool,
    },
    Umaal,
    /// SMULxy, SMLAxy and SMLALxy.
    MultiplyHalves {
        n_top: bool,
        m_top: bool,
    },
    /// SMULWy and SMLAWy.
    MultiplyWordHalf {
        m_top: bool,
    },
    /// SMUAD, SMUSD, SMLAD, SMLSD, SMLALD and SMLSLD.
    MultiplyDual {
        subtract: bool,
        swap: bool,
    },
    /// SMMUL, SMMLA and SMMLS.
    MultiplyTop {
        subtract: bool,
        round: bool,
    },
    Divide {
        signed: bool,
    },
    SumOfDifferences,
    Extend {
        width: Width,
        signed: bool,
        rotate: u8,
    },
    ExtendPair {
        signed: bool,
        rotate: u8,
    },
    Extract {
        signed: bool,
        low: u8,
        bits: u8,
    },
    Insert {
        low: u8,
        bits: u8,
    },
    MoveTop {
        value: u16,
    },
    Pack {
        top: bool,
        amount: u8,
    },
    Saturate {
        signed: bool,
        bits: u8,
        right: bool,
        amount: u8,
    },
    SaturatePair {
        signed: bool,
        bits: u8,
    },
    /// QADD, QSUB, QDADD and QDSUB.
    SaturatingAdd {
        subtract: bool,
        double: bool,
    },
    Parallel {
        parts: Parts,
        signed: bool,
        overflow: Overflow,
    },
    Select,
    Rev,
    Rev16,
    Revsh,
    Rbit,
    Clz,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parts {
    Add8,
    Sub8,
    Add16,
    Sub16,
    Asx,
    Sax,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overflow {
    /// Also sets the GE flags.
    Wrap,
    Saturate,
    Halve,
}
