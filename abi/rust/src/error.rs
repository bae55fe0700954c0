//! Errors and the log.

use crate::wire::Message;
use std::fmt::{self, Display};

/// What a plugin's code returns.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Fails the run. The operator `?` makes one from any standard error.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Error {
    pub text: String,
    pub row: Option<usize>,
    pub input: Option<usize>,
    pub property: Option<String>,
}

impl Error {
    pub fn new(text: impl Display) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    /// An error for which weft shows a row of the current batch.
    pub fn row(row: usize, text: impl Display) -> Self {
        Self { row: Some(row), ..Self::new(text) }
    }

    /// An error for which weft points at a property in the pipeline file.
    pub fn property(name: &str, text: impl Display) -> Self {
        Self { property: Some(name.into()), ..Self::new(text) }
    }

    /// Says that the row is one of another keyed input.
    pub fn in_input(self, input: usize) -> Self {
        Self { input: Some(input), ..self }
    }

    pub(crate) fn encode(&self) -> Message {
        let mut message = Message::default().bytes(1, &self.text).number(3, self.input.unwrap_or(0));
        if let Some(row) = self.row {
            message = message.number(2, row);
        }
        message.each(4, &self.property, |name| name)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// How much a line of the log matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

/// Adds a line to the run's log. In a plugin, `println!` goes nowhere.
pub fn log(level: Level, text: impl Display) {
    #[cfg(target_arch = "wasm32")]
    crate::exports::send_log(Message::default().number(1, level as usize).bytes(2, text.to_string()));
    #[cfg(not(target_arch = "wasm32"))]
    eprintln!("{level:?}: {text}");
}
