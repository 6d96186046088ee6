//! The ways in which a computation can fail.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input is wrong or past a limit. The message names the cause and the remedy.
    #[error("{0}")]
    Input(String),
    /// The work does not fit. It is no [`Error::Input`], so that no fallback hides it.
    #[error("{0}")]
    Memory(String),
    /// The caller cancelled the job.
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error::Input`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Input(format!($($message)*)).into())
    };
}
