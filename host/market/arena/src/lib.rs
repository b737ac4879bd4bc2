//! The arena: it referees trading runs, keeps and signs their traces, and shows them.
//! Knows nothing of how an agent decides.

mod arena;
mod chain;
mod commands;
mod pages;
mod referee;
mod refusal;
mod registry;
mod replay;
mod tools;
mod web;

pub use arena::{Arena, data_folder};
pub use commands::{Command, PriceOptions};
pub use refusal::Refusal;
pub use web::Pages;
