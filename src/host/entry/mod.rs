//! The server calls in here: to load the module, to run a command, and to ask for `INFO`.
//!
//! `load` checks the server, and has `register` describe each command to it.
//! From then on `dispatch` turns each call into a `Request`.

mod dispatch;
mod info;
mod load;
mod register;
