//! SMILES as ChemNet's tokens, in the two ways that are in use.

/// In the order of the input channels. `X` stands for any other symbol, and `.` ends a string.
const SYMBOLS: [&str; 35] = [
    "C", "N", "O", "H", "F", "Cl", "P", "B", "Br", "S", "I", "Si", "#", "(", ")", "+", "-", "1",
    "2", "3", "4", "5", "6", "7", "8", "=", "[", "]", "@", "c", "n", "o", "s", "X", ".",
];
pub const CHANNELS: usize = SYMBOLS.len();
/// The number of tokens to which a string is padded.
const LENGTH: usize = 350;
const UNKNOWN: u8 = 33;
const END: u8 = 34;

/// The Python package whose reading of a string is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    /// Reads all of a string, and pads further if it is too long.
    Fcd,
    /// Stops at a dot or when the input is full. Any symbol before `r`, `i` or `l` joins it.
    FcdTorch,
}

/// What the network sees of a molecule. In this order, inputs that take equal work are neighbours.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    /// With the padding.
    pub length: usize,
    count: usize,
    pub tokens: Vec<u8>,
}

impl Input {
    pub fn new(smiles: &str, convention: Convention) -> Self {
        let (mut tokens, mut rest) = (Vec::with_capacity(smiles.len() + 1), smiles);
        while let Some(first) = rest.chars().next() {
            let mut end = first.len_utf8();
            let joined = match convention {
                Convention::Fcd => ["Cl", "Br", "Si"].iter().any(|two| rest.starts_with(two)),
                Convention::FcdTorch => rest[end..].starts_with(['r', 'i', 'l']),
            };
            end += usize::from(joined);
            let known = SYMBOLS.iter().position(|&symbol| symbol == &rest[..end]);
            tokens.push(known.map_or(UNKNOWN, |token| token as u8));
            rest = &rest[end..];
            let full = tokens.len() + 1 >= LENGTH;
            if convention == Convention::FcdTorch && (full || rest.starts_with('.')) {
                break;
            }
        }
        tokens.push(END);
        let needed = match convention {
            Convention::Fcd => smiles.chars().count() + 1,
            Convention::FcdTorch => tokens.len(),
        };
        Self {
            length: LENGTH.max(needed),
            count: tokens.len(),
            tokens,
        }
    }
}
