//! The numerical work on molecules. RDKit does the chemistry.

mod bit_columns;
pub mod chemnet;
pub mod tanimoto;
